#include "reports/sources.hpp"

#include "reports/text.hpp"

namespace opscope::reports {

const std::vector<std::string_view>& Sources::lines(profile::Index file) {
    if (lines_[file].empty()) {
        lines_[file] = split_lines((*files_)[file].source);
    }
    return lines_[file];
}

std::string_view Sources::line(profile::Index file, std::uint32_t number) {
    const auto& all = lines(file);
    return number >= 1 && number <= all.size() ? all[number - 1] : std::string_view{};
}

} // namespace opscope::reports
