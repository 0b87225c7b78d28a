// A command line to start, and the changes to make to its environment.
#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace opscope::cli {

using Variables = std::map<std::string, std::string>;

struct Launch {
    std::vector<std::string> argv;
    Variables environment; ///< Laid over our own.

    /// The value that the program will see; empty if there is none.
    [[nodiscard]] std::string variable(const std::string& name) const {
        if (const auto changed = environment.find(name); changed != environment.end()) {
            return changed->second;
        }
        const char* inherited = std::getenv(name.c_str());
        return inherited == nullptr ? "" : inherited;
    }

    /// Adds to the end of a list such as `PERL5OPT`, unless an outer run already has.
    void extend(const std::string& name, const std::string& item, char separator) {
        const std::string list = variable(name);
        if (list.find(item) == std::string::npos) {
            environment[name] = list.empty() ? item : list + separator + item;
        }
    }
};

} // namespace opscope::cli
