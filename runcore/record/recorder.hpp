// Records one thread: follows its ops, frames and levels, and charges its time to them.
#pragma once

#include "emitters/totals.hpp"
#include "lineinfo/catalog.hpp"
#include "lineinfo/site_cache.hpp"
#include "runcore/record/clock.hpp"
#include "runcore/record/gear.hpp"
#include "runcore/record/host.hpp"
#include "runcore/record/mailbox.hpp"
#include "runcore/session/session.hpp"

namespace opscope {

/// A host's name for a frame; 0 is no frame.
using FrameKey = std::uintptr_t;

/// The gear changes only in `poll`, and in what says that it polls. Frames and levels are followed
/// in every gear. An op is open from `begin_op` until `end_op` or the next change of frames; time
/// in which none is open goes to the next.
class Recorder final : public Stopwatch {
public:
    Recorder(Session& session, Clock clock);

    Session& session() const { return session_; }
    Gear gear() const { return gear_; }

    /// Acts on what other threads have asked: takes a sample, starts, stops, renews after a fork.
    void poll() {
        if (needs_poll()) [[unlikely]] {
            read_mail();
        }
    }
    bool needs_poll() const { return mailbox_.flags() != 0; }

    /// `Session::guard`. Once that has failed, the gear is off and no mail is left waiting.
    template <class Work>
    [[gnu::always_inline]] bool guard(Work work);
    /// For a hot path, which has checked that there is no mail: an allocation has failed.
    [[gnu::cold]] void give_up_for_lack_of_memory();

    // Functions.

    Function& function(const FunctionInfo& info);

    /// The function that the VM keeps at `code`; `define` returns it the first time.
    template <class Define>
    Function& function_at(Pc code, Define define) {
        Function* found = cache_.find_function(code);
        if (!found) [[unlikely]] {
            const Untimed untimed(this);
            found = &define();
            cache_.insert(code, *found);
        }
        return *found;
    }

    Function* known_function(Pc code) { return cache_.find_function(code); }
    /// Whether `pc` is a site of the top frame's function, and has not been forgotten since.
    bool knows(Pc pc) const {
        return SiteCache::predict(*site_, pc) || cache_.find(site_->function, pc);
    }

    /// The pcs and functions in [begin, begin + size) are being freed. It reaches all threads.
    void forget(Pc begin, std::size_t size);

    // Ops.

    /// For a hook before each op: polls, ends the last op and begins the one at `pc`.
    void step(Pc pc);
    /// The same, if the gear is `G` and it can be done with no call. If not, `step` must follow.
    template <Gear G>
    [[gnu::always_inline]] bool try_step(Pc pc);

    /// The two halves of `step`, for a loop that knows the gear to be `G`.
    template <Gear G>
    [[gnu::always_inline]] void begin_op(Pc pc);
    template <Gear G>
    [[gnu::always_inline]] void end_op();

    /// Whether the op at `pc` is the one that usually follows the last, and neither is `watched`.
    /// Then `begin_usual_op` will do for `begin_op`.
    bool is_usual(Pc pc) const { return site_->usual_next->pc == pc; }
    template <Gear G>
    [[gnu::always_inline]] void begin_usual_op();
    /// `begin_op`, unless that would take a call out of line.
    template <Gear G>
    [[gnu::always_inline]] bool try_begin_op(Pc pc);

    /// Ends an op that the VM ran unseen: it has no time of its own.
    template <Gear G>
    [[gnu::always_inline]] void end_unseen_op();

    /// Says where the top frame is without counting an op, to place a call or a sample.
    void locate(Pc pc) { unresolved_ = pc; }

    /// The top frame's current op; its function's `entry` if it has run none.
    const Site& site() const { return *site_; }

    /// The current op left its fast path. It counts once per execution.
    void escape();

    /// The time between these is charged to no op.
    void pause() override;
    void resume() override;
    /// The same, for a wait that the program asks to leave out: samples that fall in it go too.
    void block();
    void unblock();
    /// Ends a wait that went on, with no `block`, after the last op had begun.
    void unblock_since_last_op();

    /// Puts what has been recorded where the death of the process cannot lose it.
    void flush();

    // Frames.

    std::size_t depth() const { return frames_.depth(); }
    FrameKey key_at(std::size_t index) const { return frames_.at(index + 1).key; }
    FrameKey key_under_top() const { return frames_.under_top().key; }
    Function& function_in(std::size_t index) const { return *frames_.at(index + 1).function; }

    /// The depth at which `frame` is on top; 0 if it is not on the stack.
    std::size_t depth_of(FrameKey frame) const {
        std::size_t found = frames_.depth();
        while (found > 0 && frames_.at(found).key != frame) {
            --found;
        }
        return found;
    }

    void push(FrameKey frame, Function& function, Entry entry = Entry::start);
    void unwind_to(std::size_t depth);

    /// The same, inline, for the calls and returns of a host that knows the gear to be `G`.
    template <Gear G>
    [[gnu::always_inline]] void push(FrameKey frame, Function& function,
                                     Entry entry = Entry::start);
    template <Gear G>
    [[gnu::always_inline]] void pop();

    /// For a hook host, a frame that native code called: it has a level of its own until it is
    /// popped, and then the op that was interrupted runs on.
    void push_nested(FrameKey frame, Function& function, Entry entry = Entry::start);

    // Levels.

    /// Polls and starts a runloop, whose C frame is at `stack`; any level that was as deep on the
    /// C stack has been left by longjmp. Returns the number of levels.
    std::size_t begin_level(const void* stack);
    /// Polls and ends the op that the runloop at `level` is in, and any dead levels above it.
    void finish_op(std::size_t level);
    /// Ends `level` and all above. A nested one pops the frames that were pushed in it.
    void end_level(std::size_t level);

    std::size_t levels() const { return levels_.size(); }

    /// The VM is leaving this fiber, and perhaps its C stack, in the middle of an op. Polls, and
    /// ends every op and frame, and every level but the first, which no `begin_level` can then
    /// take for dead. Each runloop that carries on is disturbed, and must begin a level again.
    void leave_fiber();
    /// The fiber carries on inside the top frame's op at `pc`, which takes the time but is not
    /// counted again. False if that cannot be, because a stream has already written the op.
    bool continue_op(Pc pc);
    /// The pc of the top frame's current op; null if that is not known.
    Pc current_pc() const { return unresolved_ ? unresolved_ : site_->pc; }

    /// Whether there is mail, or the gear or the number of runloops has changed since `stamp`.
    bool disturbed_since(std::uint32_t stamp) const { return mailbox_.word() != stamp; }
    std::uint32_t stamp() const { return mailbox_.stamp(); }

    /// For a hook host: whether there is no mail, and the gear is `G`.
    template <Gear G>
    bool is_quiet_in() const {
        return mailbox_.word() == Mailbox::stamp_of(static_cast<std::uint32_t>(G));
    }
    /// A hook that has checked this compiles to one that calls nothing, and so saves no registers.
    template <Gear G>
    bool is_inline_in() const {
        return G != Gear::timed || clock_.is_counter();
    }

private:
    friend class Session;

    struct Frame {
        FrameKey key;
        Function* function;
        Site* callers_site;
    };

    /// An entry of the time stack.
    struct Level {
        std::uintptr_t stack; ///< 0 if it ends with the frame above `depth`.
        std::size_t depth;    ///< The fewest frames that there have been since it began.
        Site* site;           ///< Where the frame at `depth` was then; null if that is gone.
        Pc unresolved;
        Nanoseconds so_far; ///< That op's time, in a gear that does not charge as it goes.
        bool interrupted;   ///< That op is still to end.
        bool escaped;
    };

    template <Gear G>
    bool is_in(Gear gear) const {
        return (G == Gear::any ? gear_ : G) == gear;
    }

    /// The time since the last lap. The counters of two cores can be a few ticks apart.
    Nanoseconds lap() {
        const Nanoseconds now = clock_.now();
        const auto passed = static_cast<std::int64_t>(now - std::exchange(last_, now));
        return passed > 0 ? static_cast<Nanoseconds>(passed) : 0;
    }

    template <Gear G>
    [[gnu::always_inline]] void open_op(Site& site);
    template <Gear G = Gear::any>
    [[gnu::always_inline]] void settle();
    template <Gear G = Gear::any>
    [[gnu::always_inline]] void tell_enter(Function& function, const Site* from, Entry entry);
    template <Gear G = Gear::any>
    [[gnu::always_inline]] void tell_leave();
    template <Gear G = Gear::any>
    [[gnu::always_inline]] void drop_frame();

    // recorder.cpp
    Site& resolve(Pc pc);
    Site& find(Pc pc);
    Site& count_rare_op(Pc pc);
    void define(Function& function);
    void resolve_location();
    std::uint64_t executions() const;

    // recorder_time.cpp
    void take_sample();
    void drop_sample(bool in_guest = true);
    void settle_outside();
    void note_running(bool running);

    // recorder_mail.cpp
    void read_mail();
    void follow_session();
    void attach();
    void detach();
    void interrupt();
    void shift(Gear gear);
    void open(Host& host, std::string_view name);
    void close();

    // levels.cpp
    void nest(std::uintptr_t stack);
    void unnest();
    void finish_interrupted(Level& level);
    void unwind_through_levels(std::size_t depth);
    void levels_changed();

    Mailbox mailbox_;
    Gear gear_ = Gear::off;
    bool op_is_open_ = false;
    Site* site_;
    Pc unresolved_ = nullptr; ///< In gears that look up no site per op, the current op's pc.
    Nanoseconds last_ = 0;
    Clock clock_;
    Totals* totals_ = nullptr; ///< The emitter, if it is that.
    std::unique_ptr<Emitter> emitter_;
    SiteCache cache_;
    Stack<Frame> frames_;
    boost::container::vector<Level> levels_;
    std::size_t level_depth_ = 0; ///< The top level's `depth`.

    Nanoseconds origin_ = 0;  ///< Where the timeline starts on the clock.
    Nanoseconds sampled_ = 0; ///< Or, when sampling, how far it has got.
    std::uint64_t ticks_to_await_ = 0;
    Nanoseconds paused_at_ = 0;
    std::uint32_t pauses_ = 0;
    std::pair<const Site*, std::uint64_t> escaped_; ///< The last op that did, and `executions`.
    std::uint64_t streamed_ops_ = 0;

    Session& session_;
    Host* host_ = nullptr; ///< Null while no thread has the recorder.
    std::string name_;
    bool renamed_ = false;
    std::uint32_t forks_;
    Catalog catalog_;
    Site outside_; ///< The current site when there is no frame.
};

} // namespace opscope

#include "runcore/record/recorder_inline.hpp"
