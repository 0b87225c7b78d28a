// Says where a function's code comes from: a library or the user, and which package and file.
#pragma once

#include "profile/profile.hpp"

#include <string>
#include <vector>

namespace opscope::reports {

/// For each function, whether its file lies where a language keeps its libraries.
std::vector<bool> library_functions(const profile::Profile& profile);

/// For each function: the package in its name, or else the library or the folder of its file.
std::vector<std::string> packages_of_functions(const profile::Profile& profile);

/// Its printable name, with `#2` after that of the second one on its line.
std::string numbered_name(const profile::Function& function);

/// The same, with ` [native]` after that of a native.
std::string marked_name(const profile::Function& function);

/// The end of the function's path, if every file has a function of that name, as with `<module>`.
/// Otherwise empty.
std::string telling_file(const profile::Profile& profile, const profile::Function& function);

} // namespace opscope::reports
