// A VM's stack as a plain value, and the one function that makes a recorder's stack match it.
#pragma once

#include "runcore/record/recorder.hpp"

#include <vector>

namespace opscope {

/// A host starts a snapshot, adds the frames, and calls `match_stack`. A snapshot that is started
/// again reuses its memory.
class StackSnapshot {
public:
    /// A sample has at most this many frames, the innermost, and then one named `[truncated]`.
    static constexpr std::size_t depth_limit = 10'000;

    struct Frame {
        /// 0 if the host has no name for it. The frame is then known by the pc of its caller.
        FrameKey key = 0;
        Function* function = nullptr;
        /// Where the frame is; null if that is not known.
        Pc pc = nullptr;
        /// For the host's own use, such as to describe `pc`.
        const void* code = nullptr;
        /// A frame that starts is always pushed, and counts as a call.
        Entry entry = Entry::resume;
        /// Native code called it: see `Recorder::push_nested`.
        bool is_nested = false;
        /// The recorder knows better than `pc`, if it has followed the frame and keeps it.
        bool is_pc_inexact = false;
    };

    /// For a stack that is read whole at each sample.
    void start_sample() { start(0, true); }
    /// For a host that follows every call, and so has no limit: the frames stand on the first
    /// `base` that the recorder has.
    void start_above(std::size_t base) { start(base, false); }
    /// For a whole stack, read by code that serves both: the session's policy tells which it is.
    void start_whole(const Policy& policy) { start(0, policy.only_samples()); }

    /// For a stack that is read from the innermost frame outwards. Returns false if the snapshot
    /// had no room, and so is truncated.
    bool add_caller(const Frame& frame) {
        is_innermost_first_ = true;
        if (is_full()) {
            truncate();
            return false;
        }
        frames_.push_back(frame);
        ++size_;
        return true;
    }

    /// For a stack that is read from the outermost frame inwards. Do not mix it with `add_caller`.
    void add_callee(const Frame& frame) {
        is_innermost_first_ = false;
        frames_.push_back(frame);
        if (is_full()) {
            truncate();
        } else {
            ++size_;
        }
    }

    /// Says that the stack has more frames under these, which were not read.
    void truncate() { is_truncated_ = true; }

    bool is_sample() const { return is_sample_; }
    bool is_truncated() const { return is_truncated_; }
    std::size_t base() const { return base_; }

    /// The recorder's depth once it matches.
    std::size_t depth() const { return base_ + (is_truncated_ ? 1 : 0) + size_; }

    /// The frame that is on top at `depth`, which must be one that the host added.
    const Frame& at(std::size_t depth) const { return frames_[index_of(depth)]; }
    Frame& innermost() { return frames_[index_of(depth())]; }

private:
    void start(std::size_t base, bool is_sample) {
        frames_.clear();
        size_ = 0;
        base_ = base;
        is_sample_ = is_sample;
        is_truncated_ = false;
    }

    bool is_full() const { return is_sample_ && size_ == depth_limit; }

    std::size_t index_of(std::size_t depth) const {
        const std::size_t frames_above = this->depth() - depth;
        return is_innermost_first_ ? frames_above : frames_.size() - 1 - frames_above;
    }

    std::vector<Frame> frames_; ///< In the order in which they were added.
    std::size_t size_ = 0;      ///< How many of them, the innermost, are within the limit.
    std::size_t base_ = 0;
    bool is_innermost_first_ = false;
    bool is_sample_ = false;
    bool is_truncated_ = false;
};

/// The two steps of `match_stack`. The first returns the depth up to which the stacks now agree.
std::size_t pop_differing_frames(Recorder& recorder, const StackSnapshot& snapshot);
void push_frame_at(Recorder& recorder, const StackSnapshot& snapshot, std::size_t depth);

/// Keeps the recorder's frames as far as they agree with the snapshot's in key and function, pops
/// the others, and pushes what is missing. `after_push` gets each of the host's frames that is
/// pushed, before the next one is: it is for a host that keeps facts of its own about each frame.
template <class AfterPush>
void match_stack(Recorder& recorder, const StackSnapshot& snapshot, AfterPush after_push) {
    for (std::size_t depth = pop_differing_frames(recorder, snapshot) + 1;
         depth <= snapshot.depth(); ++depth) {
        push_frame_at(recorder, snapshot, depth);
        after_push(snapshot.at(depth));
    }
}

inline void match_stack(Recorder& recorder, const StackSnapshot& snapshot) {
    match_stack(recorder, snapshot, [](const StackSnapshot::Frame&) {});
}

} // namespace opscope
