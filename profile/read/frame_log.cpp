#include "profile/read/frame_log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace opscope::profile {

void FrameLog::define(opscope::Function& function) {
    functions_[raw(function.id)] = {std::string(function.name), std::string(function.file),
                                    function.line, function.variant};
    next_.define(function);
}

void FrameLog::enter(opscope::Function& function, const opscope::Site* from, Entry entry) {
    if (open_.size() < deepest) {
        open_.push_back({{now_, 0, raw(function.id)}, serial_++});
    } else {
        ++too_deep_;
    }
    next_.enter(function, from, entry);
}

void FrameLog::leave() {
    if (too_deep_ > 0) {
        --too_deep_;
    } else {
        close();
    }
    next_.leave();
}

void FrameLog::op(const opscope::Site& site, Nanoseconds time) {
    now_ += time;
    next_.op(site, time);
}

void FrameLog::close() {
    Frame frame = open_.back();
    open_.pop_back();
    frame.span.duration_ns = now_ - frame.span.start_ns;
    if (frame.span.duration_ns >= shortest_) {
        closed_.push_back(frame);
    }
    while (closed_.size() > most_frames_) {
        shortest_ *= 2;
        std::erase_if(closed_, [&](const Frame& it) { return it.span.duration_ns < shortest_; });
    }
}

std::vector<Span> FrameLog::finish(Builder& builder) {
    while (!open_.empty()) {
        close();
    }
    if (shortest_ > 1) {
        builder.warn(fmt::format("a thread has more than {} frames: those shorter than {} ns are "
                                 "shown as their callers' own time",
                                 most_frames_, shortest_));
    }
    std::map<Index, Index> indexes;
    for (const auto& [id, defined] : functions_) {
        indexes[id] = builder.add(Function{defined.name,
                                           builder.file(defined.file),
                                           defined.line,
                                           0,
                                           {},
                                           {},
                                           false,
                                           defined.variant});
    }
    std::ranges::sort(closed_, {}, &Frame::serial);
    std::vector<Span> spans;
    spans.reserve(closed_.size());
    for (const auto& [span, serial] : closed_) {
        spans.push_back({span.start_ns, span.duration_ns, indexes.at(span.function)});
    }
    return spans;
}

} // namespace opscope::profile
