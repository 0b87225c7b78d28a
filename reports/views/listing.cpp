#include "reports/views/listing.hpp"

#include "profile/transform/collapse.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

ListedLine& charge(Listing& listing, std::uint32_t number, const Cost& cost, std::uint64_t hits) {
    ListedLine& line = listing.lines[number];
    line.hits = std::max(line.hits, hits);
    line.self += cost;
    listing.self += cost;
    return line;
}

} // namespace

std::vector<Listing> listings(const Profile& profile, const Kept& kept) {
    const auto is_kept = [&](Index function) { return kept.empty() || kept[function]; };
    std::vector<Listing> files(profile.files.size());
    for (Index i = 0; i < files.size(); ++i) {
        files[i].file = i;
    }
    for (const Index index : sites_by_line(profile, kept)) {
        const profile::Site& site = profile.sites[index];
        charge(files[site.file], site.line, site.self, hits_of(profile, site))
            .sites.push_back(index);
    }
    for (Index i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        if (!is_kept(i) || !ran(function) || function.is_native) {
            continue;
        }
        files[function.file].lines[function.line].definitions.push_back(i);
        if (!has_sites(profile)) {
            charge(files[function.file], function.line, function.self, function.calls);
        }
    }
    for (const LineCall& call : calls_by_line(profile)) {
        if (call.caller == no_index) {
            continue;
        }
        // A native has no source, so choosing it shows the lines that call it.
        const bool is_chosen_native =
            profile.functions[call.callee].is_native && is_kept(call.callee);
        if ((is_kept(call.place()) || is_chosen_native) && call.line != 0) {
            files[call.file].lines[call.line].calls.push_back(call);
            if (!is_kept(call.place())) {
                charge(files[call.file], call.line, call.inclusive, call.count);
            }
        }
    }
    std::erase_if(files, [](const Listing& listing) { return listing.lines.empty(); });
    return files;
}

} // namespace opscope::reports
