// Keeps our hook on all the fibers of one Lua state, and finds those that are running.
#pragma once

#include "hosts/lua/vm.hpp"

#include <tsl/robin_set.h>

#include <atomic>
#include <vector>

namespace opscope::lua {

/// A fiber is armed if our hook would see its next step. One that is disarmed is on a list, so to
/// arm all costs as much as there are fibers that ran since the last time, however many wait.
class Fibers {
public:
    /// `newest` is the head of the state's list of objects.
    Fibers(Fiber& main, const Object* newest, lua_Hook hook, int mask);

    Fiber& main() const { return main_; }

    /// Whether the program has a hook of its own there, or has removed ours.
    bool is_taken(const Fiber& fiber) const { return fiber.hook != hook_; }
    bool is_ours(lua_Hook hook) const { return hook == hook_; }

    /// These leave the program's own hooks alone, and return false if they met one.
    bool arm(Fiber& fiber);
    bool arm_all();
    void disarm(Fiber& fiber);
    void forget(Fiber& fiber);

    /// Gives a fiber that has our hook the usual events again. Safe in a signal handler.
    void reset_mask(Fiber& fiber) const { fiber.hook_mask = mask_; }
    /// While it is set, `interrupt` asks for no event that could overflow a stack.
    void set_near_stack_limit(bool near);

    /// Where the VM was when a sample fell due. Only in 5.2 and 5.3 is it more than a hint: the
    /// others keep their pc in a register.
    struct Position {
        const Call* call = nullptr;
        const Instruction* next_pc = nullptr;
        bool is_known = false;
        std::vector<Fiber*> active; ///< None while the application runs code of its own.
    };

    /// `arm_all`, from the sampler's thread, while the VM runs.
    void interrupt();
    /// The position that the latest `interrupt` saw. Only the first call after that gets it.
    Position take_position();

    /// A hook, and whatever frees memory, must call this first. While they wait, no activation that
    /// `interrupt` has found can be freed, or go on as a C function's.
    void wait_for_sampler() const {
        if (locked_.load(std::memory_order_acquire)) [[unlikely]] {
            wait();
        }
    }

    /// Keeps `interrupt` out.
    void lock();
    void unlock() { locked_.store(false, std::memory_order_release); }

private:
    struct AddressHash {
        std::size_t operator()(const Fiber* fiber) const;
    };

    void wait() const;
    void interrupt(Fiber& fiber);

    std::atomic<bool> locked_{false};
    Fiber& main_;
    lua_Hook hook_;
    int mask_;
    tsl::robin_set<Fiber*, AddressHash> disarmed_;
    Position position_;
    bool near_stack_limit_ = false;
};

/// The fibers that are active while `running` runs, the outermost first and `running` last. Only
/// what Lua's own library resumed can be found from `main`. The rest are looked for in `others`.
std::vector<Fiber*> resume_chain(Fiber& main, Fiber& running, std::vector<Fiber*> others = {});

} // namespace opscope::lua
