/* What `ptxfft_enqueue` checks and passes on, shown with the stand-in for the driver in
 * host/tests/fake. Its kernels do nothing, so the addresses need no memory behind them. */

#include <stdint.h>
#include "check.h"

const char *fakeTakeCalls(void);
const char *fakeParameters(void);
void *fakeStream(void);

enum { INPUT = 100000000, OUTPUT = 200000000, SCRATCH = 300000000, BATCH = 3 };

static ptxfft_plan *plan;
static void *stream = (void *)0x5000;

static ptxfft_status enqueue(uintptr_t input, uintptr_t output, uintptr_t scratch, size_t bytes) {
    return ptxfft_enqueue(plan, (void *)input, (void *)output, BATCH, (void *)scratch, bytes,
                          stream);
}

int main(void) {
    const size_t shape[] = {65537};
    const ptxfft_transform fft = {.precision = PTXFFT_F32, .rank = 1, .shape = shape};
    ptxfft_device *device;
    size_t data = 0, scratch = 0;
    SUCCEEDS(ptxfft_device_open(&device, "gpu"));
    CHECK(!strcmp(ptxfft_device_name(device), "gpu:0 (Fake card)"));
    SUCCEEDS(ptxfft_plan_create(&plan, device, &fft));
    SUCCEEDS(ptxfft_plan_bytes(plan, BATCH, NULL, &data, &scratch));
    CHECK(data == BATCH * 65537 * 8 && scratch > data);
    /* Planning has computed the prime's tables on the card. */
    CHECK(strstr(fakeTakeCalls(), "cuLaunchKernel") != NULL);

    INVALID(enqueue(0, OUTPUT, 0, 0), "`input` is NULL");
    INVALID(enqueue(INPUT, OUTPUT, 0, scratch), "`scratch` is NULL");
    INVALID(enqueue(INPUT + 4, OUTPUT, 0, 0), "multiple of 8");
    INVALID(enqueue(INPUT, OUTPUT, SCRATCH + 4, scratch), "multiple of 8");
    INVALID(enqueue(INPUT, OUTPUT, SCRATCH, scratch - 1), "this batch needs");
    INVALID(enqueue(INPUT, INPUT + data - 8, 0, 0), "`input` and `output` overlap by 8");
    INVALID(enqueue(INPUT, OUTPUT, INPUT, scratch), "`input` and `scratch` overlap");
    INVALID(enqueue(INPUT, OUTPUT, OUTPUT - scratch + 8, scratch),
            "`output` and `scratch` overlap by 8");
    INVALID(enqueue(INPUT, OUTPUT, UINTPTR_MAX - 7, scratch), "end of memory");
    INVALID(ptxfft_enqueue(plan, &data, &data, SIZE_MAX, NULL, 0, NULL), "more bytes");
    FAILS(ptxfft_enqueue(plan, &data, &data, 1 << 20, NULL, 0, NULL), PTXFFT_NO_MEMORY, "scratch");
    SUCCEEDS(ptxfft_enqueue(plan, NULL, NULL, 0, NULL, 0, NULL));
    CHECK(!strstr(fakeTakeCalls(), "cuLaunchKernel"));

    SUCCEEDS(enqueue(INPUT, OUTPUT, SCRATCH, scratch));
    const char *calls = fakeTakeCalls();
    CHECK(strstr(calls, "cuLaunchKernel") && !strstr(calls, "cuMem") &&
          !strstr(calls, "Synchronize"));
    CHECK(strstr(fakeParameters(), "200000000") && strstr(fakeParameters(), "300000000"));
    CHECK(fakeStream() == stream);

    stream = NULL;
    SUCCEEDS(enqueue(INPUT, INPUT, 0, 0));
    calls = fakeTakeCalls();
    CHECK(strstr(calls, "cuMemAllocFromPoolAsync") && strstr(calls, "cuMemFreeAsync") &&
          !strstr(calls, "Synchronize"));
    CHECK(strstr(fakeParameters(), "100000000") && fakeStream() == NULL);

    SUCCEEDS(ptxfft_plan_destroy(plan));
    SUCCEEDS(ptxfft_device_close(device));
    calls = fakeTakeCalls();
    CHECK(strstr(calls, "cuModuleUnload") && strstr(calls, "cuDevicePrimaryCtxRelease"));
    return verdict("enqueue");
}
