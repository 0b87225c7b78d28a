// Sums the stacks that were read from one thread, with the recorder's own totals.
#pragma once

#include "emitters/totals.hpp"
#include "remote/reader.hpp"

namespace opscope::remote {

class SampledThread {
public:
    /// Told of each file that has code on a stack.
    using OnFile = std::function<void(std::string_view file)>;

    /// Times are on the monotonic clock.
    SampledThread(ChunkFile& file, ThreadId number, Nanoseconds start, OnFile on_file)
        : totals_(file, number), start_(start), on_file_(std::move(on_file)) {}

    /// `frames` has the innermost first.
    void set_stack(const std::vector<Frame>& frames, bool is_truncated);
    /// Adds a sample of this weight to the stack that was set last.
    void charge(Nanoseconds time, bool is_running, Nanoseconds now);
    /// Leaves the timeline empty up to `now`.
    void skip(Nanoseconds now) { totals_.mark(now - start_, false); }

private:
    Site& site_of(const Frame& frame);

    Catalog catalog_;
    Totals totals_;
    Nanoseconds start_;
    OnFile on_file_;
    std::vector<Site*> sites_; ///< Where each frame is, the outermost first.
};

} // namespace opscope::remote
