#include "reports/filter.hpp"

#include "profile/transform/natives.hpp"
#include "reports/lines.hpp"
#include "reports/regex.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

namespace opscope::reports {
namespace {

bool ends_with_part(std::string_view name, std::string_view part, std::string_view separators) {
    return name.size() > part.size() && name.ends_with(part) &&
           separators.find(name[name.size() - part.size() - 1]) != std::string_view::npos;
}

using Names = std::vector<std::pair<Index, std::string_view>>;

/// `wanted` may be raw, or escaped as a report showed it.
std::vector<Index> look_up(const Names& names, std::string_view wanted, std::string_view separators,
                           std::string_view noun) {
    constexpr std::size_t most_near_misses = 5;
    std::vector<Index> whole;
    std::vector<Index> partial;
    std::vector<std::string> near_misses;
    for (const auto& [index, raw] : names) {
        const std::string shown = printable(raw);
        if (raw == wanted || shown == wanted) {
            whole.push_back(index);
        } else if (ends_with_part(shown, wanted, separators)) {
            partial.push_back(index);
        } else if (near_misses.size() < most_near_misses &&
                   shown.find(wanted) != std::string::npos) {
            near_misses.push_back(clip_start(shown, 60));
        }
    }
    if (whole.empty() && partial.empty()) {
        throw std::runtime_error(fmt::format("no {} '{}' ran in this profile{}{}", noun, wanted,
                                             near_misses.empty() ? "" : "; try ",
                                             joined(near_misses, ", ")));
    }
    return whole.empty() ? partial : whole;
}

} // namespace

Pattern compile_pattern(const std::string& expression) {
    return [regex = std::make_shared<Regex>(expression)](const std::string& text) {
        return regex->found_in(text);
    };
}

std::vector<bool> functions_matching(const Profile& profile, const Pattern& pattern,
                                     bool otherwise) {
    std::vector<bool> matches(profile.functions.size(), otherwise);
    for (std::size_t i = 0; pattern && i < matches.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        matches[i] = pattern(printable(function.name)) ||
                     pattern(printable(profile.files[function.file].name));
    }
    return matches;
}

std::vector<bool> natives_matching(const Profile& profile, const Pattern& pattern) {
    std::vector<bool> matches;
    matches.reserve(profile.natives.size());
    for (const std::string& name : profile.natives) {
        matches.push_back(pattern &&
                          (pattern(printable(name)) || pattern(std::string(profile::native_file))));
    }
    return matches;
}

std::vector<bool> Filter::functions(const Profile& profile) const {
    std::vector<bool> kept = functions_matching(profile, focus, true);
    const std::vector<bool> ignored = functions_matching(profile, ignore, false);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        kept[i] = kept[i] && !ignored[i];
    }
    return kept;
}

std::vector<bool> Filter::nodes(const Profile& profile) const {
    const auto beneath = [&](const Pattern& pattern) {
        const std::vector<bool> matches = functions_matching(profile, pattern, false);
        std::vector<bool> found;
        for (const profile::Node& node : profile.tree) {
            found.push_back((node.function != no_index && matches[node.function]) ||
                            (node.parent != no_index && found[node.parent]));
        }
        return found;
    };
    std::vector<bool> kept = beneath(focus);
    const std::vector<bool> ignored = beneath(ignore);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        kept[i] = (kept[i] || !focus) && !ignored[i];
    }
    return kept;
}

bool Filter::keeps(const Profile& profile, const profile::Pair& pair) const {
    const auto matches = [&](const Pattern& pattern) {
        return pattern(printable(profile.ops[pair.first])) ||
               pattern(printable(profile.ops[pair.second]));
    };
    return (!focus || matches(focus)) && !(ignore && matches(ignore));
}

std::vector<Index> functions_named(const Profile& profile, std::string_view name) {
    Names names;
    for (Index i = 0; i < profile.functions.size(); ++i) {
        if (ran(profile.functions[i])) {
            names.emplace_back(i, profile.functions[i].name);
        }
    }
    return look_up(names, name, ":.;", "function");
}

std::vector<Index> files_named(const Profile& profile, std::string_view path) {
    namespace fs = std::filesystem;
    // The program may have been started as `./x.pl` and be asked for by its full path.
    const fs::path wanted = fs::absolute(path.empty() ? "." : path).lexically_normal();
    const fs::path here = fs::current_path();
    Names names;
    for (Index i = 0; i < profile.files.size(); ++i) {
        const std::string& name = profile.files[i].name;
        names.emplace_back(i, (here / name).lexically_normal() == wanted ? path : name);
    }
    return look_up(names, path, "/", "file");
}

} // namespace opscope::reports
