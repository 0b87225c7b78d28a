// Redirects the calls that a program's C code makes to a function of another library.
#pragma once

#include <span>
#include <string_view>

namespace opscope::lua {

struct Redirection {
    std::string_view name;
    void* original;
    void* replacement;
};

/// Rewrites the import tables of all that is loaded, but for our own module. A call from within the
/// file that defines the function goes through no such table, and stays as it is. It returns at
/// once if nothing has been loaded since the last time, so pass the same list each time.
void redirect_imports(std::span<const Redirection> redirections);

} // namespace opscope::lua
