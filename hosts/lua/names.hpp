// Lua's functions have no names, so this reads them from the line that defines each one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opscope::lua {

struct Definition {
    std::string name;       ///< `f`, `M.f` or `Class:method`; empty if it is anonymous.
    std::string parameters; ///< The named ones, `self` included, each followed by a comma.
};

/// The functions that begin in one line of source.
std::vector<Definition> definitions_in(std::string_view line);

/// For a function that has no name, by the place where it is defined.
std::string anonymous_name(std::string_view file, std::uint32_t line);
/// For a C function that has no name, by the place where it is called.
std::string anonymous_native_name(std::string_view file, std::uint32_t line);

} // namespace opscope::lua
