// One thread's guest frames, and where in its code the top one is.
#pragma once

#include "emitters/stack.hpp"
#include "lineinfo/site.hpp"

#include <utility>

namespace opscope {

/// A host's name for a frame; 0 is no frame.
using FrameKey = std::uintptr_t;

class FrameStack {
public:
    struct Frame {
        FrameKey key;
        Function* function;
        Site* callers_site;
    };

    /// Where a reader in another process finds the members of these names.
    struct Addresses {
        const Frame* const* ground;
        const Frame* const* top;
        const Site* const* site;
        const Pc* pending_pc;
    };

    Addresses addresses() const {
        const auto [ground, top] = frames_.addresses();
        return {ground, top, &site_, &pending_pc_};
    }

    std::size_t depth() const { return frames_.depth(); }
    bool empty() const { return frames_.empty(); }
    /// The frame that is on top at `depth`.
    const Frame& at(std::size_t depth) const { return frames_.at(depth); }
    const Frame& top() const { return frames_.top(); }
    const Frame& under_top() const { return frames_.under_top(); }

    /// The depth at which `frame` is on top; 0 if it is not on the stack.
    std::size_t depth_of(FrameKey frame) const {
        std::size_t found = depth();
        while (found > 0 && frames_.at(found).key != frame) {
            --found;
        }
        return found;
    }

    /// The top frame's current op; its function's `entry` if it has run none.
    Site& site() const { return *site_; }
    void set_site(Site& site) { site_ = &site; }
    /// The site that a new frame is called from; null if there is no frame.
    const Site* calling_site() const { return empty() ? nullptr : site_; }

    /// A pc that the top frame has moved to, and whose site has not been looked up; or null. A
    /// policy that counts no ops needs the site only at a call or a sample.
    Pc pending_pc() const { return pending_pc_; }
    void set_pending_pc(Pc pc) { pending_pc_ = pc; }

    [[gnu::always_inline]] void push(FrameKey key, Function& function) {
        frames_.push() = {key, &function, site_};
        site_ = &function.entry;
        pending_pc_ = nullptr;
    }

    [[gnu::always_inline]] void pop() {
        site_ = frames_.top().callers_site;
        pending_pc_ = nullptr;
        frames_.pop();
    }

    void clear() {
        frames_.pop_to(0);
        forget_sites();
    }

    /// Puts every frame back at its function's `entry`.
    void forget_sites() {
        site_ = &outside_;
        pending_pc_ = nullptr;
        for (Frame& frame : frames_) {
            frame.callers_site = std::exchange(site_, &frame.function->entry);
        }
    }

private:
    Site* site_ = &outside_;
    Pc pending_pc_ = nullptr;
    Stack<Frame> frames_;
    Site outside_; ///< The current site when there is no frame.
};

} // namespace opscope
