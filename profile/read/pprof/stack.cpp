#include "profile/read/pprof/stack.hpp"

#include "profile/read/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace opscope::profile::pprof {
namespace {

constexpr std::uint64_t canonical_address = 0x3;
/// A loop made of tail calls must not grow the stack for ever.
constexpr std::uint32_t most_tail_callers = 1000;
constexpr std::size_t most_shelved_frames = 1 << 15;

} // namespace

Effect effect_of(std::string_view op) {
    if (op == "returncc" || op == "yield") {
        return Effect::end;
    }
    if (op == "tailcall" || op == "tailcallmethod") {
        return Effect::tail_call;
    }
    constexpr std::array calls{"invoke",   "invokecc", "callmethod", "callmethodcc",
                               "entersub", "call",     "CALL",       "CALL_FUNCTION_EX"};
    if (std::ranges::find(calls, op) != calls.end()) {
        return Effect::call;
    }
    const bool returns = op.starts_with("ret") || op.starts_with("RET") || op.starts_with("leave");
    return returns ? Effect::back : Effect::none;
}

void Stack::push(Frame frame, Entry entry) {
    if (frames_.size() >= most_frames_) {
        throw BadInput(fmt::format("calls nest deeper than the limit of {}", most_frames_));
    }
    if (frame.function->prepared == nullptr) {
        emitter_.define(*frame.function);
    }
    emitter_.enter(*frame.function, frames_.empty() ? nullptr : frames_.back().site, entry);
    const auto depth = static_cast<std::uint32_t>(frames_.size());
    frame.shadowed = std::exchange(live_.try_emplace(frame.key, nowhere).first.value(), depth);
    frames_.push_back(frame);
}

void Stack::pop() {
    const Frame& frame = frames_.back();
    if (frame.shadowed == nowhere) {
        live_.erase(frame.key);
    } else {
        live_[frame.key] = frame.shadowed;
    }
    frames_.pop_back();
    emitter_.leave();
}

void Stack::pop_to(std::size_t size) {
    while (frames_.size() > size) {
        pop();
    }
}

/// Carries out what the last op did to its frame.
void Stack::settle() {
    const Effect effect = std::exchange(last_effect_, Effect::none);
    if (effect == Effect::end) {
        pop_to(frames_.size() - 1 - frames_.back().tail_callers);
    } else if (effect == Effect::tail_call) {
        frames_.back().tail_called = true;
    }
}

void Stack::call(const Key& key, opscope::Function& function) {
    Frame frame{key, &function, &function.entry};
    if (!frames_.empty() && frames_.back().tail_called) {
        if (frames_.back().tail_callers >= most_tail_callers) {
            pop();
        }
        frame.tail_callers = frames_.back().tail_callers + 1;
    }
    push(frame, Entry::start);
}

/// An op follows the end of its frame with no CS: a new call has the old one's context.
void Stack::start_again() {
    const Frame ended = frames_.back();
    settle();
    call(ended.key, *ended.function);
}

std::uint32_t Stack::find_live(const Key& key, Effect after) const {
    const auto found = live_.find(key);
    if (found == live_.end()) {
        return nowhere;
    }
    const Frame& frame = frames_[found->second];
    const bool after_call = after == Effect::call || after == Effect::tail_call;
    if (key[0] != canonical_address || key[1] != canonical_address || parked_) {
        // A tail caller's context may be reused, but a handler may also bring it back to life.
        return after_call && frame.tail_called ? nowhere : found->second;
    }
    // A CS means a change, so it does not name the frame that was already running.
    if (&frame == &frames_.back() && after != Effect::end) {
        return after == Effect::back ? frame.shadowed : nowhere;
    }
    return after_call ? nowhere : found->second;
}

void Stack::switch_to(opscope::Function& function, std::uint64_t sub, std::uint64_t context) {
    const bool named_only = sub == canonical_address && context == canonical_address;
    canonical_ = canonical_ || named_only;
    // The file is left out where it can be, since one sub may hold the code of several.
    const Key key{sub, context, named_only ? word(&function) : word(function.name.data())};
    const Effect after = last_effect_;
    settle();
    std::uint32_t depth = find_live(key, after);
    if (depth == nowhere && parked_) {
        shelve();
        if (!named_only) {
            unshelve(key);
            depth = find_live(key, after);
        }
    }
    parked_ = false;
    if (depth == nowhere) {
        call(key, function);
    } else {
        pop_to(depth + 1);
        frames_.back().tail_called = false;
    }
}

void Stack::shelve() {
    if (frames_.empty()) {
        return;
    }
    const auto stack = shelf_.insert(shelf_.end(), frames_);
    for (const Frame& frame : frames_) {
        shelved_[frame.key] = stack;
    }
    shelved_frames_ += frames_.size();
    pop_to(0);
    while (shelved_frames_ > most_shelved_frames && !shelf_.empty()) {
        drop(shelf_.begin());
    }
}

void Stack::drop(Shelf::iterator stack) {
    for (const Frame& frame : *stack) {
        if (const auto found = shelved_.find(frame.key);
            found != shelved_.end() && found->second == stack) {
            shelved_.erase(found);
        }
    }
    shelved_frames_ -= stack->size();
    shelf_.erase(stack);
}

void Stack::unshelve(const Key& key) {
    if (const auto found = shelved_.find(key); found != shelved_.end()) {
        const auto stack = found->second;
        for (const Frame& frame : *stack) {
            push(frame, Entry::resume);
        }
        drop(stack);
    }
}

} // namespace opscope::profile::pprof
