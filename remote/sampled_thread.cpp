#include "remote/sampled_thread.hpp"

namespace opscope::remote {

Site& SampledThread::site_of(const Frame& frame) {
    Function& function = catalog_.function(frame.function);
    if (!function.prepared) {
        on_file_(function.file);
        totals_.define(function);
    }
    if (!frame.site) {
        return function.entry;
    }
    Site& site = catalog_.site(function, *frame.site);
    if (!site.prepared) {
        on_file_(site.traits->file);
        totals_.define(site);
    }
    if (frame.native.empty()) {
        return site;
    }
    Site& twin = catalog_.native_site(site, frame.native);
    if (!twin.prepared) {
        totals_.define_twin(twin, site);
    }
    return twin;
}

void SampledThread::set_stack(const std::vector<Frame>& frames, bool is_truncated) {
    std::vector<Site*> sites;
    if (is_truncated) {
        sites.push_back(&site_of({{.name = truncated_name, .file = ""}}));
    }
    std::transform(frames.rbegin(), frames.rend(), std::back_inserter(sites),
                   [this](const Frame& frame) { return &site_of(frame); });
    // The outer frames that match are kept. So is the next, if it is only at another site of the
    // same function.
    const auto [old_site, new_site] = std::ranges::mismatch(sites_, sites);
    const bool has_moved_on = old_site != sites_.end() && new_site != sites.end() &&
                              (*old_site)->function == (*new_site)->function;
    const std::size_t kept = (old_site - sites_.begin()) + (has_moved_on ? 1 : 0);
    for (std::size_t depth = sites_.size(); depth > kept; --depth) {
        totals_.leave();
    }
    for (std::size_t i = kept; i < sites.size(); ++i) {
        totals_.enter(*sites[i]->function, i == 0 ? nullptr : sites[i - 1], Entry::resume);
    }
    sites_ = std::move(sites);
}

void SampledThread::charge(Nanoseconds time, bool is_running, Nanoseconds now) {
    if (!sites_.empty()) {
        totals_.charge(*sites_.back(), Sample{time, 1, {.wait_ns = is_running ? 0 : time}});
    }
    totals_.mark(now - start_);
}

} // namespace opscope::remote
