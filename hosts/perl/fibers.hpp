// Knows which fiber is running, and what the suspended ones need when they resume. A fiber is one
// of Coro's threads, and goes by its `PL_mainstack`.
#pragma once

#include "runcore/record/recorder.hpp"

#include <chrono>
#include <unordered_map>

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

class Fibers : Interpreter {
public:
    Fibers(PerlInterpreter* perl, Recorder& recorder)
        : Interpreter{perl}, running_(PL_mainstack), recorder_(recorder) {}

    /// Whether the recorder's frames and levels are those of the fiber that is running.
    bool is_followed() const { return PL_mainstack == running_; }
    std::uint64_t switches() const { return switches_; }

    /// The running fiber is about to be suspended.
    void park();
    /// A fiber has been resumed. Returns the op that it is in, if native code will go on there.
    Pc unpark();
    /// A fiber is running that no hook has announced: a new one, as a rule.
    void find();

    /// Between these, native code runs in an op that a stream has already written. Its time goes
    /// to no op. The second returns whether there was such an op.
    void begin_untimed_op();
    bool end_untimed_op() { return untimed_since_ && resume_timing(); }

private:
    struct Parked {
        OP* eval_root; ///< Coro does not keep it for each thread, and `FrameWalk` relies on it.
        Pc native_op;
    };

    void leave();
    void arrive();
    bool resume_timing();

    const AV* running_; ///< Null between two fibers.
    std::uint64_t switches_ = 0;
    std::optional<std::chrono::steady_clock::time_point> untimed_since_;
    SV* coro_ = nullptr; ///< Coro's thread when the running fiber arrived.
    Recorder& recorder_;
    std::unordered_map<const AV*, Parked> parked_;
};

} // namespace opscope::perl
