// Reads the stack and the op that a sample fell in.
#pragma once

#include "hosts/lua/fibers.hpp"
#include "hosts/lua/functions.hpp"
#include "runcore/sample/snapshot.hpp"

#include <random>

namespace opscope::lua {

class StackReader {
public:
    StackReader(Recorder& recorder, Functions& functions, Fiber& main)
        : recorder_(recorder), functions_(functions), main_(main) {}

    /// `event` is the first that the hook got after the sample fell due.
    void rebuild_frames(Fiber& fiber, int event, const Fibers::Position& position);

    /// A tail call has replaced its caller by the time it is seen, so the caller's code must be
    /// known beforehand. Returns whether it is worth watching more calls for that.
    bool learn(Fiber& fiber, int event);

    /// The code of the recorder's top frame.
    const Proto& current() const {
        return *static_cast<const Proto*>(snapshot_.at(recorder_.depth()).code);
    }

private:
    void collect(Fiber& fiber, Call* top);
    const Instruction* sampled_op_in_new_vm(const Call& call, int event,
                                            const Fibers::Position& position);

    Recorder& recorder_;
    Functions& functions_;
    Fiber& main_;
    StackSnapshot snapshot_;
    std::minstd_rand random_; // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do.
    int calls_to_learn_ = 0;
};

} // namespace opscope::lua
