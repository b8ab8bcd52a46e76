#include "plans.hpp"

#include <algorithm>
#include <list>

namespace {

// Enough for both directions and precisions of several sizes. Each plan keeps its tables.
const std::size_t MOST_PLANS = 16;

struct Entry {
    Work work;
    Pages pages;
    ptxfft_plan *plan;
};

ptxfft_device *device;
std::list<Entry> recent;  // The most recent is first.

bool fits(const Entry &entry, const Work &work, const Pages &pages) {
    return entry.work.precision == work.precision && entry.work.kind == work.kind &&
           entry.work.direction == work.direction && entry.work.norm == work.norm &&
           entry.work.halved == work.halved && entry.pages.given == pages.given &&
           entry.pages.size == pages.size && entry.pages.transformed == pages.transformed;
}

void check(ptxfft_status status) {
    if (status != PTXFFT_OK) mexErrMsgIdAndTxt("ptxfft:library", "%s", ptxfft_last_error());
}

void keep_at_most(std::size_t plans) {
    for (; recent.size() > plans; recent.pop_back()) ptxfft_plan_destroy(recent.back().plan);
}

void close_device() {
    keep_at_most(0);
    ptxfft_device_close(device);
    device = nullptr;
}

// A column-major matrix is its own transpose in C order, so dimension d is the library's axis 1 -
// d.
ptxfft_status create(ptxfft_plan **plan, const Work &work, const Pages &pages) {
    const std::size_t shape[] = {pages.size[1], pages.size[0]};
    const std::size_t given[] = {pages.given[1], pages.given[0]};
    const std::size_t axes[] = {work.halved, 1 - work.halved};
    ptxfft_transform transform{};
    transform.precision = work.precision;
    transform.rank = 2;
    transform.shape = shape;
    transform.kind = work.kind;
    transform.direction = work.direction;
    transform.norm = work.norm;
    transform.axis_count = pages.transformed[1 - work.halved] ? 2 : 1;
    transform.axes = axes + 2 - transform.axis_count;
    transform.input_shape = given;
    return ptxfft_plan_create(plan, device, &transform);
}

ptxfft_status attempt(const Work &work, const Pages &pages, const void *input, void *output) {
    const auto matches = [&](const Entry &entry) { return fits(entry, work, pages); };
    const auto known = std::find_if(recent.begin(), recent.end(), matches);
    if (known != recent.end()) {
        recent.splice(recent.begin(), recent, known);
    } else {
        ptxfft_plan *plan;
        if (const ptxfft_status failure = create(&plan, work, pages)) return failure;
        recent.push_front({work, pages, plan});
        keep_at_most(MOST_PLANS);
    }
    return ptxfft_run(recent.front().plan, input, output, pages.count);
}

}  // namespace

std::size_t run(const Work &work, const Pages &pages, const void *input, void *output) {
    if (!device) choose_device(nullptr);
    ptxfft_status status = attempt(work, pages, input, output);
    if (status == PTXFFT_NO_MEMORY) {
        keep_at_most(0);
        status = attempt(work, pages, input, output);
    }
    check(status);
    std::size_t bytes;
    check(ptxfft_plan_bytes(recent.front().plan, pages.count, nullptr, &bytes, nullptr));
    return bytes;
}

const char *device_name() {
    if (!device) choose_device(nullptr);
    return ptxfft_device_name(device);
}

void choose_device(const char *choice) {
    ptxfft_device *chosen;
    check(ptxfft_device_open(&chosen, choice));
    close_device();
    device = chosen;
    mexAtExit(close_device);
}
