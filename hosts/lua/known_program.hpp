// The program with which the dispatch wrapper checks itself on Lua.
#pragma once

#include "runcore/dispatch/self_check.hpp"

#include <memory>

namespace opscope::lua {

/// It runs in states of its own, so the program's heap, collector and hooks see nothing of it.
std::unique_ptr<KnownProgram> make_known_program();

} // namespace opscope::lua
