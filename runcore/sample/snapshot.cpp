#include "runcore/sample/snapshot.hpp"

#include <algorithm>

namespace opscope {
namespace {

/// The depth that the snapshot's own frames stand on.
std::size_t depth_under_frames(const StackSnapshot& snapshot) {
    return snapshot.base() + (snapshot.is_truncated() ? 1 : 0);
}

/// A call is recorded with its site, so a frame with no key is another one if its caller has moved.
FrameKey key_at(const StackSnapshot& snapshot, std::size_t depth) {
    const FrameKey key = snapshot.at(depth).key;
    return key == 0 && depth - 1 > depth_under_frames(snapshot) ? word(snapshot.at(depth - 1).pc)
                                                                : key;
}

bool agree_at(const Recorder& recorder, const StackSnapshot& snapshot, std::size_t depth) {
    const StackSnapshot::Frame& frame = snapshot.at(depth);
    return frame.entry == Entry::resume && recorder.key_at(depth - 1) == key_at(snapshot, depth) &&
           &recorder.function_in(depth - 1) == frame.function;
}

void put_truncated_frame_on(Recorder& recorder, std::size_t base) {
    Function& truncated = recorder.function({.name = truncated_name, .file = ""});
    if (recorder.depth() <= base || &recorder.function_in(base) != &truncated) {
        recorder.unwind_to(base);
        recorder.push(0, truncated, Entry::resume);
    }
}

} // namespace

std::size_t pop_differing_frames(Recorder& recorder, const StackSnapshot& snapshot) {
    if (snapshot.is_truncated()) {
        put_truncated_frame_on(recorder, snapshot.base());
    }
    const std::size_t under = depth_under_frames(snapshot);
    const std::size_t common = std::min(recorder.depth(), snapshot.depth());
    std::size_t kept = under;
    while (kept < common && agree_at(recorder, snapshot, kept + 1)) {
        ++kept;
    }
    recorder.unwind_to(kept);
    if (kept > under) {
        // Between two samples the frame has run on unseen, so what the recorder knows is stale.
        const StackSnapshot::Frame& top = snapshot.at(kept);
        if (snapshot.is_sample() || (top.pc && !top.is_pc_inexact)) {
            recorder.locate(top.pc);
        }
    }
    return kept;
}

void push_frame_at(Recorder& recorder, const StackSnapshot& snapshot, std::size_t depth) {
    const StackSnapshot::Frame& frame = snapshot.at(depth);
    if (frame.is_nested) {
        recorder.push_nested(key_at(snapshot, depth), *frame.function, frame.entry);
    } else {
        recorder.push(key_at(snapshot, depth), *frame.function, frame.entry);
    }
    recorder.locate(frame.pc);
}

} // namespace opscope
