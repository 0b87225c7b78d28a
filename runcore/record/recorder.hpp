// Records one thread. It joins the thread's frames, levels, sites and meter, and is all that a host
// talks to.
#pragma once

#include "lineinfo/catalog.hpp"
#include "lineinfo/native_cache.hpp"
#include "lineinfo/site_cache.hpp"
#include "runcore/record/frame_stack.hpp"
#include "runcore/record/host.hpp"
#include "runcore/record/level_stack.hpp"
#include "runcore/session/session.hpp"

#include <functional>

namespace opscope {

/// The plan changes only in `poll`, and in the functions whose comment says that they poll. Frames
/// and levels are followed under every plan, the empty one too. An op is open from `begin_op` until
/// `end_op` or the next change of frames.
class Recorder {
public:
    /// `follow_session` is called by `poll` when the session has changed.
    Recorder(Session& session, Clock clock, std::function<void()> follow_session)
        : meter_(clock), session_(session), follow_session_(std::move(follow_session)) {}

    Session& session() const { return session_; }
    const Plan& plan() const { return meter_.plan(); }
    std::uint32_t plan_code() const { return meter_.plan_code(); }
    template <Plan P>
    bool is_in() const {
        return meter_.plan_code() == P.code();
    }

    /// Acts on what other threads have asked: takes a sample, starts, stops, renews after a fork.
    void poll() {
        if (needs_poll()) [[unlikely]] {
            read_mail();
        }
    }
    bool needs_poll() const { return mailbox_.flags() != 0; }

    /// `Session::guard`. Once that has failed, the plan is empty and no mail is left waiting.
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
            const Untimed scope = untimed();
            found = &define();
            cache_.insert(code, *found);
        }
        return *found;
    }

    Function* known_function(Pc code) { return cache_.find_function(code); }
    /// Whether `pc` is a site of the top frame's function, and has not been forgotten since.
    bool knows(Pc pc) const {
        return SiteCache::predict(site(), pc) || cache_.find(site().function, pc);
    }

    /// The pcs and functions in [begin, begin + size) are being freed. It reaches all threads.
    void forget(Pc begin, std::size_t size);

    // Ops.

    /// For a hook before each op: polls, ends the last op and begins the one at `pc`.
    void step(Pc pc);
    /// The same, if the plan is `P` and it can be done with no call. If not, `step` must follow.
    template <Plan P>
    [[gnu::always_inline]] bool try_step(Pc pc);

    /// The two halves of `step`, for a loop that knows the plan to be `P`.
    template <Plan P>
    [[gnu::always_inline]] void begin_op(Pc pc);
    template <Plan P>
    [[gnu::always_inline]] void end_op() {
        meter_.end_op<P>(site());
    }

    /// Whether the op at `pc` is the one that usually follows the last, and neither `needs_sync`.
    /// Then `begin_usual_op` will do for `begin_op`.
    bool is_usual(Pc pc) const { return site().usual_next->pc == pc; }
    template <Plan P>
    [[gnu::always_inline]] void begin_usual_op();
    /// `begin_op`, unless that would take a call out of line.
    template <Plan P>
    [[gnu::always_inline]] bool try_begin_op(Pc pc);

    /// For a VM that does the counting of `begin_usual_op` itself: the count of the call tree's
    /// current node, and the way to say which op it began last.
    std::uint64_t& node_ops() { return meter_.node_ops(); }
    template <Plan P = any_plan>
    [[gnu::always_inline]] void open_counted_op(Site& site) {
        frames_.set_site(site);
        meter_.show_running<P>(&site);
        meter_.open_op();
    }

    /// Ends an op that the VM ran unseen: it has no time of its own.
    template <Plan P>
    [[gnu::always_inline]] void end_unseen_op() {
        meter_.end_unseen_op<P>(site());
    }

    /// Says where the top frame is without counting an op, to place a call or a sample.
    void locate(Pc pc) { frames_.set_pending_pc(pc); }

    /// The top frame's current op; its function's `entry` if it has run none.
    const Site& site() const { return frames_.site(); }
    /// The pc of that op; null if it is not known.
    Pc current_pc() const { return frames_.pending_pc() ? frames_.pending_pc() : site().pc; }
    /// The site of one of the top frame's pcs.
    Site& site_at(Pc pc);

    /// The current op left its fast path. It counts once per execution.
    void escape() { meter_.escape(site()); }

    /// The time between these two, or in that scope, is charged to no op.
    void pause() { meter_.clock().pause(); }
    void resume() { meter_.clock().resume(); }
    Untimed untimed() { return Untimed(&meter_.clock()); }

    /// The same, for a wait that the program asks to leave out: samples that fall in it go too.
    void block();
    void unblock();
    /// Ends a wait that went on, with no `block`, after the last op had begun.
    void unblock_since_last_op();

    /// Puts what has been recorded where the death of the process cannot lose it.
    void flush() { meter_.flush(); }

    // Natives, under a plan that names them. A host that tells of them sets the note `natives`.

    /// The current op is about to call a native, and counts as being in it until the op ends.
    /// `name` returns a `std::string`, and is called only for a new key.
    template <class Name>
    totals::NativeRecord* call_native(NativeKey key, Name name) {
        Site* twin = twin_for(key, name);
        return twin ? &begin_native(*twin) : nullptr;
    }
    /// The same, with no call counted, for a frame that was in the native before it was pushed.
    template <class Name>
    void resume_native(NativeKey key, Name name) {
        if (Site* twin = twin_for(key, name)) {
            frames_.set_site(*twin);
        }
    }
    /// In mode `calls`, which does not see ops end: the top frame's native, if any, has returned.
    [[gnu::always_inline]] void leave_native() {
        if (site().is_in_native()) [[unlikely]] {
            end_native();
        }
    }

    // Frames.

    std::size_t depth() const { return frames_.depth(); }
    FrameKey key_at(std::size_t index) const { return frames_.at(index + 1).key; }
    FrameKey top_key() const { return frames_.top().key; }
    FrameKey key_under_top() const { return frames_.under_top().key; }
    Function& function_in(std::size_t index) const { return *frames_.at(index + 1).function; }
    /// The depth at which `frame` is on top; 0 if it is not on the stack.
    std::size_t depth_of(FrameKey frame) const { return frames_.depth_of(frame); }

    void push(FrameKey frame, Function& function, Entry entry = Entry::start);
    void unwind_to(std::size_t depth);

    /// The same, inline, for the calls and returns of a host that knows the plan to be `P`.
    template <Plan P>
    [[gnu::always_inline]] void push(FrameKey frame, Function& function,
                                     Entry entry = Entry::start);
    template <Plan P>
    [[gnu::always_inline]] void pop();

    /// For a hook host, a frame that native code called: it has a level of its own until it is
    /// popped, and then the op that was interrupted runs on.
    void push_nested(FrameKey frame, Function& function, Entry entry = Entry::start);

    // Levels.

    /// Polls and starts a runloop, whose C frame is at `stack`; any level that was as deep on the
    /// C stack has been left by longjmp. Returns the number of levels.
    /// With `is_expected`, it is no escape of the current op, whatever that op's kind.
    std::size_t begin_level(const void* stack, bool is_expected = false);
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

    /// Whether there is mail, or the plan or the number of runloops has changed since `stamp`.
    bool disturbed_since(std::uint32_t stamp) const { return mailbox_.word() != stamp; }
    std::uint32_t stamp() const { return mailbox_.stamp(); }

    /// For a hook host: whether there is no mail, and the plan is `P`.
    template <Plan P>
    bool is_quiet_in() const {
        return mailbox_.word() == Mailbox::stamp_of(P.code());
    }
    /// A hook that has checked this compiles to one that calls nothing, and so saves no registers.
    template <Plan P>
    bool is_inline_in() const {
        return !P.times_ops || P.streams || meter_.clock().is_inline();
    }

    // For a `Tracker`, whose stubs count ops by themselves.

    /// `shortcuts` is used until the recorder is closed.
    void set_shortcuts(Shortcuts* shortcuts) { shortcuts_ = shortcuts; }
    /// The frames and the current site lag behind the stubs until this, `poll` with mail, or
    /// `stop`.
    void catch_up() {
        if (shortcuts_) {
            shortcuts_->catch_up();
        }
    }
    OpMeter& meter() { return meter_; }
    /// `site_at`, for a caller that is `untimed` and has a cache of its own.
    Site& describe(Pc pc);
    /// Makes `site` the current one, without counting an op.
    void move_to(Site& site) { frames_.set_site(site); }
    /// The frames, for a caller that tells the emitter of a push itself.
    FrameStack& frames() { return frames_; }
    /// Throws away the sample that is due. With `in_guest` false, the timeline shows its time as
    /// outside guest code.
    void drop_sample(bool in_guest = true);

    // For the session's `RecordedThread`.

    Mailbox& mailbox() { return mailbox_; }
    /// Null while no thread has the recorder.
    Host* host() const { return host_; }
    /// A thread takes the recorder, or gives it back once it has stopped.
    void open(Host& host);
    void close();

    /// Shows `target` the frames that are already there, as resumed: their calls came before.
    void start(Plan plan, Target target, bool is_new_target);
    /// Ends the frames and ops as far as the emitter knows, but keeps following them.
    void stop();
    /// The next target has not been told of any function or site.
    void forget_definitions();
    /// The clock now belongs to another thread, so the time since the last lap means nothing.
    void skip_lap() { meter_.clock().lap(); }

private:
    template <Plan P, bool IsShown = false>
    [[gnu::always_inline]] void open_op(Site& site);
    template <Plan P = any_plan>
    [[gnu::always_inline]] void enter(Function& function, const Site* from, Entry entry);
    template <Plan P = any_plan>
    [[gnu::always_inline]] void drop_frame();
    void settle() { meter_.settle<any_plan>(site()); }

    void define(Function& function);
    Site& site_after_last(Pc pc, bool may_be_usual);
    Site& count_rare_op(Pc pc);
    void look_up_pending_pc();

    /// Null if the frame is at no op that could call.
    template <class Name>
    Site* twin_for(NativeKey key, Name name) {
        if (!prepare_for_native()) [[unlikely]] {
            return nullptr;
        }
        return &prepare_twin(natives_.twin_of(site(), key, [&] {
            const Untimed scope = untimed();
            return name();
        }));
    }
    bool prepare_for_native();
    Site& prepare_twin(Site& twin);
    totals::NativeRecord& begin_native(Site& twin);
    void end_native();

    void nest(std::uintptr_t stack, bool is_expected = false);
    void unnest();
    void abandon_op_of(Level& level);
    void unwind_through_levels(std::size_t depth);
    void update_stamp();

    void read_mail();
    void take_sample();
    void notice_change_of_thread(Sample& sample);
    void forget_own(Pc begin, std::size_t size);
    void forget_all();

    Mailbox mailbox_;
    OpMeter meter_;
    FrameStack frames_;
    LevelStack levels_;
    SiteCache cache_;
    Catalog catalog_;
    NativeCache natives_{catalog_};
    std::uint64_t ticks_to_await_ = 0; ///< Before the next sample of a very deep stack.
    bool has_changed_thread_ = false;
    Host* host_ = nullptr;
    Shortcuts* shortcuts_ = nullptr;
    Session& session_;
    std::function<void()> follow_session_;
};

} // namespace opscope

#include "runcore/record/recorder_inline.hpp"
