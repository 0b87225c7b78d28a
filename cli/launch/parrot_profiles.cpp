#include "cli/launch/parrot_profiles.hpp"

#include "reports/text.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <fstream>
#include <set>

namespace opscope::cli {

ParrotProfiles::ParrotProfiles() : list_(memfd_create("opscope-parrot-list", MFD_CLOEXEC)) {}

std::string ParrotProfiles::list_path() const {
    return fmt::format("/proc/{}/fd/{}", getpid(), list_.get());
}

bool ParrotProfiles::any() const {
    return lseek(list_.get(), 0, SEEK_END) > 0;
}

std::string ParrotProfiles::remark(const std::string& output) const {
    if (!any()) {
        return "";
    }
    std::set<std::string> names;
    std::ifstream list(list_path());
    for (std::string name; std::getline(list, name, '\0');) {
        if (!name.empty() && name != output) {
            names.insert(name);
        }
    }
    if (names.empty()) {
        return "";
    }
    return fmt::format("opscope: what ran under parrot -R profiling is recorded apart, in {}{}\n",
                       reports::printable(*names.begin()),
                       names.size() > 1 ? " and " + reports::counted(names.size() - 1, "other file")
                                        : "");
}

} // namespace opscope::cli
