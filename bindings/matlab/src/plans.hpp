// The open device, and its most recent plans.

#pragma once

#include "request.hpp"

#include <ptxfft.h>

// What a plan does to each page. A real one keeps half of the dimension `halved`.
struct Work {
    ptxfft_precision precision;
    ptxfft_kind kind;
    ptxfft_direction direction;
    ptxfft_norm norm;
    std::size_t halved;
};

// Each of these raises the library's errors in the interpreter.

// Returns the bytes of the output.
std::size_t run(const Work &work, const Pages &pages, const void *input, void *output);

// The device is opened at its first use, as PTXFFT_DEVICE says.
const char *device_name();

// If `choice` cannot be opened, the device stays as it was.
void choose_device(const char *choice);
