// The event vocabulary: what one thread's recorder tells its output.
#pragma once

#include "emitters/stopwatch.hpp"
#include "lineinfo/site.hpp"

namespace opscope {

/// Whether a frame begins an activation or carries one on: a resumed fiber, or a frame that was
/// already there when recording began.
enum class Entry : std::uint8_t { start, resume };

/// Events come well nested, and definitions before use. An op belongs to the frame on top when
/// it is reported, which is when it ends: after the ops of any runloop that it nested.
class Emitter {
public:
    Emitter() = default;
    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;
    virtual ~Emitter() = default;

    /// These two must set `prepared` to something other than null.
    virtual void define(Function& function) = 0;
    virtual void define(Site& site) = 0;

    /// Pushes a frame. `from` is the caller's current site: null with no caller, and the caller's
    /// `entry` if it has run no op.
    virtual void enter(Function& function, const Site* from, Entry entry) = 0;
    /// Pops the top frame.
    virtual void leave() = 0;
    /// `time` leaves out nested runloops.
    virtual void op(const Site& site, Nanoseconds time) = 0;
    /// The op at `site`, which has not been reported yet, left its fast path.
    virtual void escape(const Site& site) = 0;
    /// An outermost runloop ended. Its frames stay, since another may carry them on.
    virtual void end_runloop() = 0;

    /// Puts all events so far where the death of the process cannot lose them.
    virtual void flush() {}

    void set_stopwatch(Stopwatch& stopwatch) { stopwatch_ = &stopwatch; }

protected:
    /// For the slow paths of events other than definitions, which are untimed anyway.
    Untimed untimed() const { return Untimed(stopwatch_); }

private:
    Stopwatch* stopwatch_ = nullptr;
};

} // namespace opscope
