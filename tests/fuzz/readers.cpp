// The libFuzzer target for every reader: the seeds decide which one it explores.
#include "profile/read/container/replay.hpp"
#include "profile/read/read.hpp"
#include "profile/window/window.hpp"
#include "reports/exports/callgrind.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace {

using namespace opscope;

/// Low, so that small inputs reach them.
const profile::ReadOptions options{.thread{},
                                   .progress{},
                                   .limits{.record_bytes = 1024,
                                           .chunk_bytes = 1 << 20,
                                           .skipped_bytes = 1 << 16,
                                           .decompressed_bytes = 1 << 20,
                                           .stack_depth = 64,
                                           .sites = 128,
                                           .traced_threads = 4}};

/// Refusing an input is fine. Making an invalid profile of it is a fault.
template <class Work>
void attempt(Work work) {
    try {
        work();
    } catch (const std::runtime_error& error) {
        if (std::string_view(error.what()).starts_with("the profile breaks the rule")) {
            throw;
        }
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    std::ostringstream out;
    attempt([&] {
        reports::write_callgrind(profile::read_bytes({data, size}, "in", options), out);
    });

    // `opscope attach` cuts a window from two snapshots of a file that another process writes.
    attempt([&] {
        profile::Input half = profile::open_memory({data, size / 2});
        profile::Input whole = profile::open_memory({data, size});
        const auto after = profile::Snapshot::read(whole);
        static_cast<void>(window({}, after, 0, 1).bytes());
        static_cast<void>(window(profile::Snapshot::read(half), after, 0, 1).bytes());
    });

    static const int file = memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) {
        std::abort();
    }
    const std::string path = "/proc/self/fd/" + std::to_string(file);
    attempt([&] { profile::replay_as_pprof({&path, 1}, out, options); });
    return 0;
}
