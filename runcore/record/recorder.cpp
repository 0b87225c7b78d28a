// The recorder's cold paths: a new site, mail, starting and stopping.
#include "runcore/record/recorder.hpp"

#include "runcore/record/pace.hpp"

namespace opscope {

// Functions and sites.

Function& Recorder::function(const FunctionInfo& info) {
    const Untimed scope = untimed();
    if (!info.ns.empty()) {
        return catalog_.function(info);
    }
    const std::string ns = session_.language() + ";" + std::string(info.name);
    return catalog_.function({info.name, info.file, info.line, ns, info.variant});
}

void Recorder::define(Function& function) {
    const Untimed scope = untimed();
    session_.add_source(function.file);
    meter_.emitter().define(function);
}

Site& Recorder::describe(Pc pc) {
    if (frames_.empty()) { // Ops are never lost, even from a VM that has entered no frame.
        locate(nullptr);
        push(0, function({.name = "[no function]", .file = ""}), Entry::resume);
    }
    SiteInfo info;
    host_->describe(pc, info);
    Site& described = catalog_.site(*site().function, info);
    if (!described.prepared) {
        if (!described.traits->file.empty()) {
            session_.add_source(described.traits->file);
        }
        meter_.emitter().define(described);
    }
    return described;
}

Site& Recorder::site_at(Pc pc) {
    Site* found = cache_.find(site().function, pc);
    if (!found) {
        const Untimed scope = untimed();
        found = &describe(pc);
        cache_.insert(pc, *found);
    }
    return *found;
}

/// The site of `pc`, which is predicted after the current site from now on.
inline Site& Recorder::site_after_last(Pc pc, bool may_be_usual) {
    if (Site* predicted = SiteCache::predict(site(), pc)) {
        return *predicted;
    }
    Site& next = site_at(pc); // That may make up a frame, and so change `site()`.
    if (!mailbox_.has(Mailbox::general_paths_only)) {
        SiteCache::link(frames_.site(), next,
                        may_be_usual && !site().traits->needs_sync && !next.traits->needs_sync &&
                            meter_.is_usual(site(), next));
    }
    return next;
}

Site& Recorder::count_rare_op(Pc pc) {
    Site& next = site_after_last(pc, true);
    meter_.count(site(), next);
    return next;
}

void Recorder::look_up_pending_pc() {
    const Pc pc = frames_.pending_pc();
    locate(nullptr);
    if (!frames_.empty() && !(site().is_in_native() && site().pc == pc)) {
        frames_.set_site(site_after_last(pc, false));
    }
}

void Recorder::forget(Pc begin, std::size_t size) {
    forget_own(begin, size);
    session_.forget(begin, size, this);
}

void Recorder::forget_own(Pc begin, std::size_t size) {
    if (shortcuts_) {
        shortcuts_->forget(begin, size);
    }
    cache_.forget(begin, size);
    if (word(frames_.pending_pc()) - word(begin) < size) {
        locate(nullptr);
    }
}

void Recorder::forget_all() {
    if (shortcuts_) {
        shortcuts_->forget_all();
    }
    cache_.clear();
}

// Ops and frames, under any plan.

void Recorder::step(Pc pc) {
    poll();
    if (is_in<plans::timed>()) {
        end_op<plans::timed>();
        begin_op<plans::timed>(pc);
    } else if (is_in<plans::count>()) {
        begin_op<plans::count>(pc);
    } else if (is_in<plans::stream>()) {
        end_op<plans::stream>();
        begin_op<plans::stream>(pc);
    } else if (is_in<plans::mixed>()) {
        begin_op<plans::mixed>(pc);
    } else if (!is_in<plans::off>()) {
        locate(pc);
    }
}

void Recorder::block() {
    poll();
    pause();
    meter_.show_running(nullptr);
}

void Recorder::unblock() {
    drop_sample(false);
    resume();
    meter_.show_running(meter_.op_is_open() && !meter_.clock().is_paused() ? &site() : nullptr);
}

void Recorder::unblock_since_last_op() {
    meter_.clock().pause_since_last_lap();
    unblock();
}

void Recorder::push(FrameKey frame, Function& function, Entry entry) {
    push<any_plan>(frame, function, entry);
}

void Recorder::push_nested(FrameKey frame, Function& function, Entry entry) {
    nest(0);
    push(frame, function, entry);
}

void Recorder::unwind_to(std::size_t depth) {
    if (depth >= frames_.depth()) {
        return;
    }
    if (depth <= levels_.floor()) {
        return unwind_through_levels(depth);
    }
    settle();
    do {
        drop_frame();
    } while (frames_.depth() > depth);
}

// Mail.

void Recorder::read_mail() {
    const KeepErrno keep;
    catch_up();
    if (mailbox_.take(Mailbox::code_freed)) {
        const Untimed scope = untimed();
        if (const auto ranges = session_.take_freed(mailbox_)) {
            for (const auto& [begin, size] : *ranges) {
                forget_own(begin, size);
            }
        } else {
            forget_all();
        }
    }
    if (mailbox_.take(Mailbox::sample_due) && host_) {
        take_sample();
    }
    if (mailbox_.take(Mailbox::session_changed)) {
        follow_session_();
    }
}

void Recorder::take_sample() {
    if (!plan().samples || mailbox_.ticks() < ticks_to_await_) {
        return;
    }
    Sample sample = mailbox_.take_sample();
    if (host_->moves_between_threads()) {
        notice_change_of_thread(sample);
    }
    const Pc sampled = frames_.pending_pc();
    const bool reads_stack = plan().only_samples();
    if (reads_stack) {
        host_->rebuild_frames(sampled);
        if (frames_.pending_pc()) {
            look_up_pending_pc();
        }
    } else {
        meter_.clear_long_op();
        if (shortcuts_) { // A reader needs the pace to take the stubs' time out of the samples.
            meter_.totals().add_pace(measure_pace());
        }
    }
    if (reads_stack ? !frames_.empty() : meter_.op_is_open()) {
        meter_.charge_sample(site(), sample);
    } else if (frames_.empty()) {
        meter_.skip_sample(sample);
    }
    locate(sampled);

    // A stack so deep that reading it takes several ticks is read less often, or the program would
    // never get to run.
    constexpr std::uint64_t ticks_per_tick_spent = 20;
    constexpr std::size_t deep = 1000;
    ticks_to_await_ =
        reads_stack && frames_.depth() > deep ? mailbox_.ticks() * ticks_per_tick_spent : 0;
    drop_sample();
}

// If the VM has moved to another thread, the sampler has been reading the old one's CPU clock. What
// it took for a wait then means nothing.
void Recorder::notice_change_of_thread(Sample& sample) {
    if (session_.settings().clock == ClockKind::wall && mailbox_.set_cpu_clock_of(pthread_self())) {
        sample.parts.wait_ns = 0;
        if (!std::exchange(has_changed_thread_, true)) {
            session_.note("changed_thread", "yes");
        }
    }
}

// The timeline shows time outside guest code. Our own goes to the function that is sampled next.
void Recorder::drop_sample(bool in_guest) {
    if (mailbox_.take(Mailbox::sample_due)) {
        const Sample sample = mailbox_.take_sample();
        if (!in_guest) {
            meter_.skip_sample(sample);
        }
    }
}

// Starting and stopping.

void Recorder::open(Host& host) {
    host_ = &host;
    cache_ = SiteCache(host.pc_grain());
}

void Recorder::close() {
    host_ = nullptr;
    shortcuts_ = nullptr;
    guard([this] {
        frames_.clear();
        levels_.clear();
        update_stamp();
        meter_.clock().forget_pauses();
        cache_.clear();
        natives_.clear();
    });
}

void Recorder::start(Plan plan, Target target, bool is_new_target) {
    target.emitter->set_stopwatch(meter_.clock());
    host_->rebuild_frames(nullptr);
    meter_.switch_on(plan, target);
    update_stamp();
    frames_.forget_sites();
    for (std::size_t depth = 1; depth <= frames_.depth(); ++depth) {
        const FrameStack::Frame& frame = frames_.at(depth);
        enter(*frame.function, depth == 1 ? nullptr : frame.callers_site, Entry::resume);
    }
    for (Level& level : levels_) {
        level.site = nullptr;
    }
    if (is_new_target) {
        meter_.start_timeline(mailbox_.waiting_sample().until);
    } else if (plan.samples) {
        meter_.skip_sample(mailbox_.waiting_sample());
    }
    drop_sample(false);
    meter_.settle_outside();
}

void Recorder::stop() {
    catch_up();
    // A thread that is still waiting when the program ends has yet to take the wait's samples.
    if (plan().counts_ops && !meter_.clock().is_paused() && mailbox_.take(Mailbox::sample_due)) {
        take_sample();
    }
    if (!levels_.empty()) {
        settle();
    }
    auto level = levels_.begin();
    for (std::size_t depth = frames_.depth(); depth > 0; --depth) {
        for (; level != levels_.end() && level->depth >= depth; ++level) {
            abandon_op_of(*level);
        }
        meter_.leave<any_plan>();
    }
    if (!levels_.empty()) {
        meter_.emitter().end_runloop();
    }
    meter_.emitter().flush();
    meter_.switch_off();
    update_stamp();
}

void Recorder::forget_definitions() {
    forget_all();
    catalog_.unprepare();
}

// The recorder and its emitter may be halfway through a change, so the emitter is told no more.
// Its calls stay open, as those of a killed process do.
void Recorder::give_up_for_lack_of_memory() {
    if (!session_.is_out_of_memory()) {
        session_.give_up_for_lack_of_memory();
    }
    for (const auto flag : {Mailbox::sample_due, Mailbox::code_freed, Mailbox::session_changed}) {
        mailbox_.take(flag);
    }
    if (plan().is_on() && session_.settings().format == Format::pprof) {
        meter_.emitter().flush();
    }
    meter_.switch_off();
    update_stamp();
}

} // namespace opscope
