#include "reports/filter.hpp"

#include "reports/lines.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <array>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace opscope::reports {
namespace {

/// Not `std::regex`, whose matcher recurses for each character and overflows on a long name.
class Regex {
public:
    explicit Regex(const std::string& expression) {
        const int error = regcomp(&regex_, expression.c_str(), REG_EXTENDED | REG_NOSUB);
        if (error != 0) {
            std::array<char, 128> cause{};
            regerror(error, &regex_, cause.data(), cause.size());
            throw std::invalid_argument(cause.data());
        }
    }
    Regex(const Regex&) = delete;
    Regex& operator=(const Regex&) = delete;
    ~Regex() { regfree(&regex_); }

    [[nodiscard]] bool found_in(const std::string& text) const {
        return regexec(&regex_, text.c_str(), 0, nullptr, 0) == 0;
    }

private:
    regex_t regex_{};
};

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
