/* ptxfft: Fourier, cosine and sine transforms on NVIDIA GPUs. For C99 and C++.
 * Licensed under MIT or Apache-2.0, as you choose.
 *
 * Open a device, make a plan, and run it on any number of items. Any thread may call any function,
 * and several may use one device or plan at once.
 *
 * Once the library has used a card or started its threads, it stays in the process after dlclose or
 * FreeLibrary. Destroy plans and close devices before cudaDeviceReset. */

#ifndef PTXFFT_H
#define PTXFFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ptxfft_status {
    PTXFFT_OK = 0,
    PTXFFT_INVALID = 1,   /* An argument is wrong. Nothing was run. */
    PTXFFT_NO_MEMORY = 2, /* The card or the host has too little. */
    PTXFFT_GPU_ERROR = 3, /* There is no such GPU, or it or its driver failed. */
    PTXFFT_INTERNAL = 4   /* A fault in ptxfft. A panic never reaches your code. */
} ptxfft_status;

/* Why this thread's last failed call failed, or "". It lasts until the thread's next failure. */
const char *ptxfft_last_error(void);

/* ---- Devices ---- */

typedef struct ptxfft_device ptxfft_device;

/* `choice` is "auto", "gpu", "gpu:N", "cpu", "sim" or a list such as "gpu:0,gpu:1". NULL takes the
 * environment's PTXFFT_DEVICE, or else "auto": the first GPU, or the CPU if there is none.
 * After a failure, *device is NULL. */
ptxfft_status ptxfft_device_open(ptxfft_device **device, const char *choice);

/* Such as "gpu:0 (NVIDIA H100)", or "" for NULL. It lasts until the device is closed. */
const char *ptxfft_device_name(const ptxfft_device *device);

/* Its plans stay usable. When the last device and plan of a card are gone, so are its cached plans
 * and the scratch that it keeps. NULL does nothing. */
ptxfft_status ptxfft_device_close(ptxfft_device *device);

/* ---- Plans ---- */

/* float or double. A complex value is two of them, with the real part first, as in float complex,
 * std::complex and cufftComplex. */
enum ptxfft_precision { PTXFFT_F32 = 32, PTXFFT_F64 = 64 };

enum ptxfft_kind {
    PTXFFT_COMPLEX = 0,
    /* Real to complex, and back if inverse. `shape` is the real array's. The complex one has
     * n / 2 + 1 values along the last of the axes. */
    PTXFFT_REAL = 1,
    /* Real to real, as SciPy defines and scales them. */
    PTXFFT_DCT1 = 11,
    PTXFFT_DCT2 = 12,
    PTXFFT_DCT3 = 13,
    PTXFFT_DCT4 = 14,
    PTXFFT_DST1 = 21,
    PTXFFT_DST2 = 22,
    PTXFFT_DST3 = 23,
    PTXFFT_DST4 = 24
};

enum ptxfft_direction { PTXFFT_FORWARD = 0, PTXFFT_INVERSE = 1 };

enum ptxfft_norm {
    PTXFFT_NORM_BACKWARD = 0, /* The inverse is divided by N. */
    PTXFFT_NORM_ORTHO = 1,    /* Both directions are divided by the square root of N. */
    PTXFFT_NORM_FORWARD = 2   /* The forward transform is divided by N. */
};

/* The transform of one item. Start from all zeros, and set at least the first three fields. */
typedef struct ptxfft_transform {
    int precision;       /* A ptxfft_precision. */
    size_t rank;         /* From 1 to 64. */
    const size_t *shape; /* `rank` lengths. In C order, the last axis is the contiguous one. */
    int kind;            /* A ptxfft_kind. */
    int direction;       /* A ptxfft_direction. */
    int norm;            /* A ptxfft_norm. */
    size_t axis_count;
    const size_t *axes;              /* The `axis_count` transformed axes, or NULL for all. */
    const size_t *input_shape;       /* Or NULL. A transformed axis is padded with zeros, or cut. */
    const ptrdiff_t *input_strides;  /* In elements, or NULL for C order. */
    const ptrdiff_t *output_strides; /* The same. */
} ptxfft_transform;

typedef struct ptxfft_plan ptxfft_plan;

/* It keeps no pointer to the transform or its arrays. After a failure, *plan is NULL. */
ptxfft_status ptxfft_plan_create(ptxfft_plan **plan, const ptxfft_device *device,
                                 const ptxfft_transform *transform);

/* The bytes that a run of `batch` items takes. Any of the three may be NULL. Asking for the
 * scratch of a batch that is larger than the card's L2 cache may compile a faster kernel for it. */
ptxfft_status ptxfft_plan_bytes(const ptxfft_plan *plan, size_t batch, size_t *input,
                                size_t *output, size_t *scratch);

/* Work that is already queued still finishes. NULL does nothing. */
ptxfft_status ptxfft_plan_destroy(ptxfft_plan *plan);

/* ---- Runs ----
 *
 * A run takes `batch` items, end to end. A pointer is the lowest address of its data, also when a
 * stride is negative. With equal pointers the run is in place, which needs the same elements, shape
 * and strides on both sides. Otherwise the two must not overlap, and the input is never changed.
 *
 * With strides, the distance between items is the largest of any axis's length times its stride, or
 * more if one item would reach into the next. What lies between the elements of an output keeps its
 * value. ptxfft_run may write that value back, so no other thread may use it meanwhile.
 *
 * Pointers that are null, misaligned or overlapping give PTXFFT_INVALID. The library cannot tell
 * that memory is too short or freed, or that it is the host's where the card's is needed. */

/* Runs on the host's memory, and waits for the result. The pointers need a real's alignment. */
ptxfft_status ptxfft_run(const ptxfft_plan *plan, const void *input, void *output, size_t batch);

/* Queues a run on memory of the plan's card, and returns at once. `stream` is a cudaStream_t, a
 * CUstream of the card's primary context, or NULL for the legacy default stream. Each pointer is a
 * multiple of the size of its elements, and those of the scratch are complex. With NULL and 0 for
 * the scratch, it takes its own in stream order. Given yours, it neither allocates nor waits.
 * For the per-thread default stream, pass cudaStreamPerThread. The thread's current context is left
 * as it was. */
ptxfft_status ptxfft_enqueue(const ptxfft_plan *plan, const void *input, void *output, size_t batch,
                             void *scratch, size_t scratch_bytes, void *stream);

#ifdef __cplusplus
}
#endif

#endif
