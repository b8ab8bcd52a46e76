/* Times the kinds of call that programs make, beside cuFFT, and checks each result against cuFFT's.
 * docs/measuring.md says how to build it. Start it with CUDA_CACHE_PATH at an empty folder. */

#define _POSIX_C_SOURCE 199309L

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <math.h>
#include <ptxfft.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TURNS = 5, MOST_CALLS = 100, NEW_LENGTHS = 100 };
static const double TURN_MICROSECONDS = 5000, ERROR_LIMIT = 2e-6;

typedef enum { ON_CARD, ON_HOST } Place;

/* A batch of transforms in f32. A line with a stride or a distance is read from a view. */
typedef struct {
    const char *name;
    Place place;
    cufftType type;
    int batch, shape[3], stride, distance;
} Case;

static const Case CASES[] = {
    {"single: 256 x 256", ON_CARD, CUFFT_C2C, 1, {256, 256}, 0, 0},
    {"single: 65,536", ON_CARD, CUFFT_C2C, 1, {65536}, 0, 0},
    {"single: 64 of 2048", ON_CARD, CUFFT_C2C, 64, {2048}, 0, 0},
    {"single: real 1024 x 1024", ON_CARD, CUFFT_R2C, 1, {1024, 1024}, 0, 0},
    {"layout: transposed 8192 of 4096", ON_CARD, CUFFT_C2C, 8192, {4096}, 8192, 1},
    {"layout: sliced 8192 of 4096", ON_CARD, CUFFT_C2C, 8192, {4096}, 1, 4100},
    {"kind: inverse real 32,768 of 2048", ON_CARD, CUFFT_C2R, 32768, {2048}, 0, 0},
    {"kind: real 384 x 384 x 384", ON_CARD, CUFFT_R2C, 1, {384, 384, 384}, 0, 0},
    {"host: 1024", ON_HOST, CUFFT_C2C, 1, {1024}, 0, 0},
    {"host: 512 x 512", ON_HOST, CUFFT_C2C, 1, {512, 512}, 0, 0},
    {"host: 2048 x 2048", ON_HOST, CUFFT_C2C, 1, {2048, 2048}, 0, 0},
    {"host: 32,768 of 1024", ON_HOST, CUFFT_C2C, 32768, {1024}, 0, 0},
};

typedef struct {
    const Case *of;
    ptxfft_plan *ours;
    cufftHandle theirs;
    size_t input_bytes, output_bytes;
    float *input, *output;
    void *source, *target;
} Run;

static void stop(const char *call, const char *reason) {
    fprintf(stderr, "%s: %s\n", call, reason);
    exit(1);
}

#define FFT(call) ((call) ? stop(#call, ptxfft_last_error()) : (void)0)
#define CUDA(call) ((call) ? stop(#call, cudaGetErrorString(cudaGetLastError())) : (void)0)
#define CUFFT(call) ((call) ? stop(#call, "it failed") : (void)0)

static float *floats(size_t bytes) {
    float *memory = calloc(bytes, 1);
    if (!memory) stop("calloc", "there is no room");
    return memory;
}

static double microseconds_when_idle(void) {
    struct timespec now;
    CUDA(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int rank_of(const Case *of) { return 1 + (of->shape[1] > 0) + (of->shape[2] > 0); }

/* The batch is the item's first axis. */
static void plan_ours(Run *run, const ptxfft_device *device) {
    const Case *of = run->of;
    const size_t shape[] = {of->batch, of->shape[0], of->shape[1], of->shape[2]}, axes[] = {1, 2, 3};
    const ptrdiff_t strides[] = {of->distance, of->stride};
    const ptxfft_transform transform = {
        .precision = PTXFFT_F32,
        .rank = 1 + rank_of(of),
        .shape = shape,
        .kind = of->type == CUFFT_C2C ? PTXFFT_COMPLEX : PTXFFT_REAL,
        .direction = of->type == CUFFT_C2R ? PTXFFT_INVERSE : PTXFFT_FORWARD,
        .norm = of->type == CUFFT_C2R ? PTXFFT_NORM_FORWARD : PTXFFT_NORM_BACKWARD,
        .axis_count = rank_of(of),
        .axes = axes,
        .input_strides = of->stride ? strides : NULL,
    };
    FFT(ptxfft_plan_create(&run->ours, device, &transform));
}

static void plan_theirs(Run *run) {
    Case of = *run->of;
    int *embedding = of.stride ? of.shape : NULL;
    CUFFT(cufftPlanMany(&run->theirs, rank_of(&of), of.shape, embedding, of.stride, of.distance,
                        embedding, 1, of.shape[0], of.type, of.batch));
}

static void call_ours(const Run *run) {
    if (run->of->place == ON_HOST)
        FFT(ptxfft_run(run->ours, run->input, run->output, 1));
    else
        FFT(ptxfft_enqueue(run->ours, run->source, run->target, 1, NULL, 0, NULL));
}

static void upload(const Run *run) {
    CUDA(cudaMemcpy(run->source, run->input, run->input_bytes, cudaMemcpyHostToDevice));
}

static void download(const Run *run) {
    CUDA(cudaMemcpy(run->output, run->target, run->output_bytes, cudaMemcpyDeviceToHost));
}

static void call_theirs(const Run *run) {
    const cufftType type = run->of->type;
    if (run->of->place == ON_HOST) upload(run);
    if (type == CUFFT_C2C) CUFFT(cufftExecC2C(run->theirs, run->source, run->target, CUFFT_FORWARD));
    if (type == CUFFT_R2C) CUFFT(cufftExecR2C(run->theirs, run->source, run->target));
    if (type == CUFFT_C2R) CUFFT(cufftExecC2R(run->theirs, run->source, run->target));
    if (run->of->place == ON_HOST) download(run);
}

/* Leaves the result on the host. */
static void call_once(void (*call)(const Run *), const Run *run) {
    upload(run);
    call(run);
    if (run->of->place == ON_CARD) download(run);
}

static void check(const Run *run) {
    Run peer = *run;
    peer.output = floats(run->output_bytes);
    call_once(call_ours, run);
    call_once(call_theirs, &peer);
    double wrong = 0, whole = 0;
    for (size_t i = 0; i < run->output_bytes / sizeof(float); i++) {
        wrong += pow(run->output[i] - peer.output[i], 2);
        whole += pow(peer.output[i], 2);
    }
    if (!(sqrt(wrong / whole) < ERROR_LIMIT)) stop(run->of->name, "it differs from cuFFT");
    free(peer.output);
}

static double turn(void (*call)(const Run *), const Run *run, int calls) {
    const double start = microseconds_when_idle();
    for (int i = 0; i < calls; i++) call(run);
    return (microseconds_when_idle() - start) / calls;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_microseconds(void (*call)(const Run *), const Run *run) {
    const int calls = (int)fmin(MOST_CALLS, ceil(TURN_MICROSECONDS / turn(call, run, 1)));
    double times[TURNS];
    for (int i = 0; i < TURNS; i++) times[i] = turn(call, run, calls);
    qsort(times, TURNS, sizeof *times, compare);
    return times[TURNS / 2];
}

static void report(const char *name, double ours, double theirs) {
    printf("%-36s%10.1f%10.1f%9.2f\n", name, ours, theirs, theirs / ours);
}

static void time_case(const Case *of, const ptxfft_device *device) {
    Run run = {.of = of};
    plan_ours(&run, device);
    plan_theirs(&run);
    FFT(ptxfft_plan_bytes(run.ours, 1, &run.input_bytes, &run.output_bytes, NULL));
    CUDA(cudaMalloc(&run.source, run.input_bytes));
    CUDA(cudaMalloc(&run.target, run.output_bytes));
    run.input = floats(run.input_bytes);
    run.output = floats(run.output_bytes);
    /* cuFFT's inverse is defined only if the ends of a half spectrum are real. */
    const size_t step = of->type == CUFFT_C2R ? 2 : 1;
    for (size_t i = 0; i < run.input_bytes / sizeof(float); i += step)
        run.input[i] = (float)rand() / (float)RAND_MAX - 0.5f;

    check(&run);
    const double ours = median_microseconds(call_ours, &run);
    report(of->name, ours, median_microseconds(call_theirs, &run));

    free(run.input);
    free(run.output);
    CUDA(cudaFree(run.source));
    CUDA(cudaFree(run.target));
    CUFFT(cufftDestroy(run.theirs));
    FFT(ptxfft_plan_destroy(run.ours));
}

/* Plans and runs a real transform for each of some clips. */
static void time_new_lengths(const char *name, const ptxfft_device *device) {
    enum { SHORTEST = 16000, LONGEST = 200000 };
    Case clip = {name, ON_CARD, CUFFT_R2C, 1, {0}, 0, 0};
    Run run = {.of = &clip};
    CUDA(cudaMalloc(&run.source, LONGEST * sizeof(cufftComplex)));
    CUDA(cudaMalloc(&run.target, LONGEST * sizeof(cufftComplex)));
    double ours = 0, theirs = 0;
    for (int i = 0; i < NEW_LENGTHS; i++) {
        clip.shape[0] = SHORTEST + rand() % (LONGEST - SHORTEST);
        const double start = microseconds_when_idle();
        plan_ours(&run, device);
        call_ours(&run);
        FFT(ptxfft_plan_destroy(run.ours));
        const double between = microseconds_when_idle();
        plan_theirs(&run);
        call_theirs(&run);
        CUFFT(cufftDestroy(run.theirs));
        ours += between - start;
        theirs += microseconds_when_idle() - between;
    }
    report(name, ours / NEW_LENGTHS, theirs / NEW_LENGTHS);
    CUDA(cudaFree(run.source));
    CUDA(cudaFree(run.target));
}

int main(void) {
    ptxfft_device *device;
    FFT(ptxfft_device_open(&device, NULL));
    printf("%s\n%-36s%10s%10s%9s\n", ptxfft_device_name(device), "microseconds", "ptxfft", "cuFFT",
           "speed-up");
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) time_case(&CASES[i], device);
    time_new_lengths("cold: the first 100 lengths", device);
    time_new_lengths("cold: the next 100", device);
    FFT(ptxfft_device_close(device));
    return 0;
}
