// The same five algorithms in CUDA C, with the same names and parameters. src/bin/race.rs times both.

#define FULL_MASK 0xffffffffu
#define GRID_STRIDE(i, len) \
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < len; i += (size_t)gridDim.x * blockDim.x)

extern "C" __global__ void add(const float *__restrict__ a, size_t len, const float *__restrict__ b, size_t,
                               float *__restrict__ sums) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) sums[i] = a[i] + b[i];
}

static __device__ float warp_sum(float sum) {
    for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_down_sync(FULL_MASK, sum, delta);
    return sum;
}

extern "C" __global__ void sum(const float *__restrict__ data, size_t len, float *total) {
    __shared__ float sums_of_warps[32];
    float sum = 0;
    GRID_STRIDE(i, len) sum += data[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) sums_of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warp_sum(threadIdx.x < blockDim.x / 32 ? sums_of_warps[threadIdx.x] : 0);
        if (threadIdx.x == 0) atomicAdd(total, sum);
    }
}

extern "C" __global__ void histogram(const unsigned char *__restrict__ bytes, size_t len, unsigned *bins) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    GRID_STRIDE(i, len) atomicAdd(&counts[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

constexpr unsigned TILE = 16;

extern "C" __global__ void matrix_product(const float *__restrict__ a, const float *__restrict__ b,
                                          float *__restrict__ c, unsigned m, unsigned k, unsigned n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (unsigned start = 0; start < k; start += TILE) {
        tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        tile_b[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (unsigned i = 0; i < TILE; i++) sum += tile_a[y][i] * tile_b[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

extern "C" __global__ void warp_fft(const float2 *__restrict__ signals, float2 *__restrict__ spectra, size_t len) {
    unsigned lane = threadIdx.x % 32;
    float signs[5];
    float2 twiddles[5];
#pragma unroll
    for (int level = 0; level < 5; level++) {
        unsigned half = 16 >> level;
        float sin, cos;
        sincospif(-(float)(lane % half) / half, &sin, &cos);
        signs[level] = lane & half ? -1 : 1;
        twiddles[level] = lane & half ? make_float2(cos, sin) : make_float2(1, 0);
    }
    GRID_STRIDE(i, len) {
        float2 point = signals[i];
#pragma unroll
        for (int level = 0; level < 5; level++) {
            float re = point.x * signs[level] + __shfl_xor_sync(FULL_MASK, point.x, 16 >> level);
            float im = point.y * signs[level] + __shfl_xor_sync(FULL_MASK, point.y, 16 >> level);
            float2 twiddle = twiddles[level];
            point = make_float2(re * twiddle.x - im * twiddle.y, re * twiddle.y + im * twiddle.x);
        }
        unsigned source = __brev(lane) >> 27;
        spectra[i] = make_float2(__shfl_sync(FULL_MASK, point.x, source), __shfl_sync(FULL_MASK, point.y, source));
    }
}
