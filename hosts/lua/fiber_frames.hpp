// Knows which fiber each of the recorder's frames belongs to, and makes the frames fit the VM's
// after an error, a yield or a resume, none of which the VM announces.
#pragma once

#include "hosts/lua/bytecode.hpp"
#include "hosts/lua/parked_frames.hpp"
#include "runcore/record/recorder.hpp"

#include <span>
#include <unordered_map>

namespace opscope::lua {

/// Each method of seeing ops derives from this and keeps the frames. By itself it may push a callee
/// of the top frame, and pop where `can_pop` says so.
class FiberFrames {
public:
    FiberFrames(const FiberFrames&) = delete;
    FiberFrames& operator=(const FiberFrames&) = delete;

    /// The fiber is being suspended: pops its frames, if it has any, and all above.
    void leave(const Fiber& fiber);
    /// The same for a fiber that is being freed, or that will run unseen.
    void forget(const Fiber& fiber);
    void forget_all();
    /// To be called when something else may have popped frames.
    void notice_pops();

    /// Calls `act` with each fiber that has frames.
    template <class Act>
    void for_each_fiber(Act act) const {
        for (const Segment& segment : segments_) {
            act(*segment.fiber);
        }
    }

protected:
    struct Activation {
        const Call* call; ///< Compared only: it may have been freed.
        const Proto* proto;
        const Instruction* last; ///< Its latest op, or null.
    };

    /// An activation that began unseen, or before its fiber was suspended.
    struct Resumed {
        const Call* call;
        const Instruction* last;
        bool is_nested; ///< C code called it.
    };

    FiberFrames(Recorder& recorder, Fiber& main) : followed_(recorder), main_(main) {}
    ~FiberFrames() = default;

    /// The frame that is on top at `depth`.
    virtual Activation activation_at(std::size_t depth) const = 0;
    virtual void pop_to(std::size_t depth) = 0;
    /// The outermost comes first.
    virtual void push_resumed(Fiber& fiber, std::span<const Resumed> frames) = 0;

    /// For `push_resumed`: `call` has just been pushed, and may be in a C function that has called
    /// Lua code back, as `pcall` does.
    void resume_native(Fiber& fiber, const Call& call);

    Fiber& main_fiber() const { return main_; }

    /// Whether the frame at this depth has its caller right under it.
    bool can_pop(std::size_t depth) const { return depth > floor_; }

    /// Makes `call` the top frame; or if it is null, whatever is under the fiber's first.
    void return_to(Fiber& fiber, Call* call) { move_to(fiber, call, false); }
    /// The same for the fiber's own top call, which is about to run an op.
    void carry_on(Fiber& fiber) { move_to(fiber, fiber.call, true); }
    /// `return_to`, when the fiber's next frame is about to be pushed.
    void return_to_caller(Fiber& fiber, Call* caller);

    /// Whether the fiber's top call has come to the op at `pc` by a jump. If not, and that is its
    /// first op, the call is a new one.
    bool has_jumped_to(Fiber& fiber, const Instruction* pc);

private:
    /// The frames of one fiber, which lie together. It has at least one.
    struct Segment {
        Fiber* fiber;
        const Call* bottom; ///< As it was at the start. In Lua 5.1 all calls move if this does.
        std::size_t base;   ///< The number of frames under its first.
        std::size_t parked; ///< The frames up to this depth are among the fiber's parked ones.
    };

    struct Parked {
        ParkedFrames frames;
        const Call* bottom = nullptr; ///< As in a `Segment`.
        /// A hook yielded between two ops, so the VM does not know the top frame's latest.
        bool is_preempted = false;
    };

    bool is_on_top(const Fiber& fiber) const {
        return !segments_.empty() && segments_.back().fiber == &fiber;
    }
    /// For a frame of the top segment; 0 if it is not a parked one.
    ParkedFrames::Number parked_number(std::size_t depth) const {
        return depth <= segments_.back().parked ? parked_numbers_[depth] : 0;
    }

    void update_floor();
    void open_segment(Fiber& fiber);
    void unwind_to(std::size_t depth);
    void suspend_top_fiber();
    void switch_to(Fiber& fiber);
    void move_to(Fiber& fiber, Call* call, bool is_at_op);
    bool move_to_parked(Fiber& fiber, const Call* call, ParkedFrames::Number from, bool is_at_op);
    void resume(Fiber& fiber, const Call* after, const Call* newest, bool is_at_op);
    void add_resumed(const Fiber& fiber, const Call& call);
    const Instruction* last_op_if_preempted(const Fiber& fiber);

    std::size_t floor_ = 0;
    Recorder& followed_; ///< Its frames are the derived class's.
    Fiber& main_;
    std::vector<Segment> segments_;
    std::vector<ParkedFrames::Number> parked_numbers_; ///< By depth.
    std::unordered_map<const Fiber*, Parked> parked_;
    std::vector<Resumed> resumed_;
};

/// Whether C code made the call in `place`, and not a call op: a metamethod counts as such.
inline bool is_called_from_c(const Call& place) {
    const Call& caller = *place.previous();
    return !caller.is_lua_and_not_hooked() || !is_any(caller.pc(), Family::call);
}

} // namespace opscope::lua
