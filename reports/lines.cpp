#include "reports/lines.hpp"

#include "profile/transform/collapse.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace opscope::reports {
namespace {

bool counts(const profile::Site& site, const Kept& kept) {
    return site.self != Cost{} && (kept.empty() || kept[site.function]);
}

std::vector<Line> sum_lines(const Profile& profile, const Kept& kept, bool functions_apart,
                            bool with_natives) {
    std::vector<Line> lines;
    for (const Index index : sites_by_line(profile, kept)) {
        const profile::Site& site = profile.sites[index];
        if (lines.empty() || lines.back().file != site.file || lines.back().line != site.line ||
            (functions_apart && lines.back().function != site.function)) {
            lines.push_back({site.file, site.line, site.function, 0, {}});
        }
        Line& line = lines.back();
        line.self += with_natives ? site.self : site.outside_natives();
        if (const std::uint64_t hits = hits_of(profile, site); hits > line.hits) {
            line.hits = hits;
            line.function = site.function;
        }
    }
    return lines;
}

} // namespace

std::vector<Line> by_line(const Profile& profile, const Kept& kept) {
    return sum_lines(profile, kept, false, true);
}

std::vector<Line> by_line_and_function(const Profile& profile, bool with_natives) {
    return sum_lines(profile, {}, true, with_natives);
}

std::vector<Opcode> by_opcode(const Profile& profile, const Kept& kept) {
    std::vector<Opcode> opcodes(profile.ops.size());
    for (const profile::Site& site : profile.sites) {
        if (counts(site, kept)) {
            opcodes[site.op].op = site.op;
            opcodes[site.op].self += site.self;
        }
    }
    std::erase_if(opcodes, [](const Opcode& opcode) { return opcode.self == Cost{}; });
    return opcodes;
}

std::vector<Index> sites_by_line(const Profile& profile, const Kept& kept) {
    std::vector<Index> order;
    for (Index i = 0; i < profile.sites.size(); ++i) {
        if (counts(profile.sites[i], kept)) {
            order.push_back(i);
        }
    }
    std::ranges::stable_sort(order, {}, [&](Index i) {
        const profile::Site& site = profile.sites[i];
        return std::tie(site.file, site.line, site.function, site.offset);
    });
    return order;
}

void require_tree(const Profile& profile) {
    if (profile.tree.empty() && profile.total != Cost{}) {
        throw std::runtime_error("this profile has no call tree: its format does not keep one");
    }
}

bool has_offsets(const Profile& profile) {
    return std::ranges::any_of(profile.sites, &profile::Site::offset);
}

bool ran(const profile::Function& function) {
    return function.calls != 0 || function.self != Cost{} || function.inclusive != Cost{};
}

} // namespace opscope::reports
