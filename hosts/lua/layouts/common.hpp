// What the private structures of all versions of Lua share.
#pragma once

#include "hosts/lua/api.hpp"

#include <csignal>
#include <cstdint>

namespace opscope::lua {

using Instruction = std::uint32_t;

// vm.hpp defines these, the first three from the fields that each version's header declares.
struct Call;
struct Fiber;
struct Proto;
struct String;
struct Value;

#define OPSCOPE_LUA_HEADER                                                                         \
    const struct Object* next_object;                                                              \
    std::uint8_t type;                                                                             \
    std::uint8_t marked

/// Anything that is collected. All are on a list, the newest first.
struct Object {
    OPSCOPE_LUA_HEADER;
};

struct Local {
    const String* name;
    int first_offset;
    int end_offset;
};

/// From 5.4, most ops keep their line as a step from the op before. A few have one of these.
struct AbsoluteLine {
    int offset;
    int line;
};

} // namespace opscope::lua
