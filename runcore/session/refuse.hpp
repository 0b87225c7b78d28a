// What every host does when it cannot profile a program: says why, and ends it or lets it run.
#pragma once

#include <unistd.h>

#include <exception>
#include <string_view>

namespace opscope {

void tell_not_profiled(std::string_view cause);

/// Says why, and returns whether the program must end. Only the one that the user started does: a
/// child is part of that program's behaviour, and goes on. Lack of memory ends no program.
bool explain_refusal(const std::exception& error);

/// Runs `open`, which throws with a message for the user, and returns whether it succeeded.
/// `end_program` is given the exit status, and may longjmp.
template <class Open, class End = void (*)(int)>
bool open_or_refuse(Open open, End end_program = _exit) {
    bool must_end = false;
    try {
        open();
        return true;
    } catch (const std::exception& error) {
        must_end = explain_refusal(error);
    }
    if (must_end) {
        end_program(1);
    }
    return false;
}

} // namespace opscope
