#include "runcore/session/refuse.hpp"

#include "runcore/session/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>

namespace opscope {
namespace {

/// Dates the empty file that `opscope run` has reserved back to the epoch. From that date the
/// command knows that the user has been told the cause, and so it suggests none.
void mark_run_as_refused() {
    const char* output = output_of_run();
    if (struct stat file{};
        output && stat(output, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0) {
        utimensat(AT_FDCWD, output, std::array<timespec, 2>{}.data(), 0);
    }
}

} // namespace

void tell_not_profiled(std::string_view cause) {
    mark_run_as_refused();
    tell_user({"opscope: ", cause, ". The program goes on, unprofiled.\n"});
}

// This reads OPSCOPE_RUN itself, since the settings may be what failed.
bool explain_refusal(const std::exception& error) {
    const char* run = std::getenv("OPSCOPE_RUN");
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    if (lacks_memory || !is_first_process(run ? run : "")) {
        tell_not_profiled(lacks_memory ? "out of memory" : error.what());
        return false;
    }
    mark_run_as_refused();
    tell_user({"opscope: ", error.what(), "\n"});
    return true;
}

} // namespace opscope
