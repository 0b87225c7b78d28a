#include "runcore/session/refuse.hpp"

#include "runcore/session/destination.hpp"

#include <cstdlib>

namespace opscope {

void tell_not_profiled(std::string_view cause) {
    tell_user({"opscope: ", cause, ". The program goes on, unprofiled.\n"});
}

// It reads the variable itself, since the settings may be what failed.
bool explain_refusal(const std::exception& error) {
    const char* run = std::getenv("OPSCOPE_RUN");
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    if (lacks_memory || !is_first_process(run ? run : "")) {
        tell_not_profiled(lacks_memory ? "out of memory" : error.what());
        return false;
    }
    tell_user({"opscope: ", error.what(), "\n"});
    return true;
}

} // namespace opscope
