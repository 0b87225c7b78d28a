// The recorder's cold paths: cache misses, samples, and starting and stopping.
#include "runcore/recorder.hpp"

#include "runcore/session.hpp"

#include <algorithm>

namespace opscope {

Recorder::Recorder(Session& session, Clock clock)
    : site_(&outside_), clock_(clock), session_(session), forks_(session.forks_) {}

Function& Recorder::function(const FunctionInfo& info) {
    const Untimed untimed(this);
    if (!info.ns.empty()) {
        return catalog_.function(info);
    }
    const std::string ns = session_.language() + ";" + std::string(info.name);
    return catalog_.function({info.name, info.file, info.line, ns});
}

void Recorder::define(Function& function) {
    const Untimed untimed(this);
    session_.add_source(function.file);
    emitter_->define(function);
}

Site& Recorder::resolve(Pc pc) {
    const Untimed untimed(this);
    if (frames_.empty()) { // Ops are never lost, even from a VM that has entered no frame.
        unresolved_ = nullptr;
        push(0, function({.name = "[no function]", .file = ""}), Entry::resume);
    }
    SiteInfo info;
    host_->describe(pc, info);
    Site& site = catalog_.site(*site_->function, info);
    if (!site.prepared) {
        if (!site.traits->file.empty()) {
            session_.add_source(site.traits->file);
        }
        emitter_->define(site);
    }
    cache_.insert(pc, site);
    return site;
}

void Recorder::step(Pc pc) {
    poll();
    if (gear_ == Gear::timed) {
        end_op<Gear::timed>();
        begin_op<Gear::timed>(pc);
    } else if (gear_ == Gear::count) {
        begin_op<Gear::count>(pc);
    } else if (gear_ == Gear::stream) {
        end_op<Gear::stream>();
        begin_op<Gear::stream>(pc);
    } else if (gear_ == Gear::mixed) {
        begin_op<Gear::mixed>(pc);
    } else if (gear_ != Gear::off) {
        unresolved_ = pc;
    }
}

Site& Recorder::find(Pc pc) {
    Site* found = cache_.find(site_->function, pc);
    return found ? *found : resolve(pc);
}

Site& Recorder::count_rare_op(Pc pc) {
    Site* site = SiteCache::predict(*site_, pc);
    if (!site) {
        site = &find(pc); // It may make up a frame, and so change `site_`.
        SiteCache::link(*site_, *site,
                        !site_->traits->watched && !site->traits->watched &&
                            (!totals_ || Totals::is_usual(*site_, *site)));
    }
    if (totals_) {
        totals_->count(*site_, *site);
    } else if (site->traits->kind == OpKind::fatal) {
        flush();
    }
    return *site;
}

void Recorder::resolve_location() {
    const Pc pc = std::exchange(unresolved_, nullptr);
    if (frames_.empty()) {
        return;
    }
    Site* site = SiteCache::predict(*site_, pc);
    if (!site) {
        site = &find(pc);
        SiteCache::link(*site_, *site, false);
    }
    site_ = site;
}

void Recorder::forget(Pc begin, std::size_t size) {
    cache_.forget(begin, size);
    if (word(unresolved_) - word(begin) < size) {
        unresolved_ = nullptr;
    }
    session_.forget(begin, size, this);
}

void Recorder::flush() {
    if (gear_ != Gear::off) {
        const Untimed untimed(this);
        emitter_->flush();
    }
}

/// A number that changes between two executions of the current op, and not during one.
std::uint64_t Recorder::executions() const {
    return totals_ ? Totals::executions(*site_) : streamed_ops_;
}

void Recorder::escape() {
    if (op_is_open_) {
        const std::pair<const Site*, std::uint64_t> execution(site_, executions());
        if (std::exchange(escaped_, execution) != execution) {
            emitter_->escape(*site_);
        }
    }
}

void Recorder::pause() {
    if (pauses_++ == 0) {
        paused_at_ = clock_.now();
    }
}

void Recorder::resume() {
    if (pauses_ > 0 && --pauses_ == 0) {
        const Nanoseconds now = clock_.now();
        const Nanoseconds paused = now - std::min(now, std::max(paused_at_, last_));
        last_ += paused;
        origin_ += paused;
    }
}

void Recorder::block() {
    poll();
    pause();
    note_running(false);
}

void Recorder::unblock() {
    drop_sample(false);
    resume();
    note_running(op_is_open_ && pauses_ == 0);
}

void Recorder::note_running(bool running) {
    if (gear_ == Gear::mixed) {
        totals_->note_running(running ? site_ : nullptr);
    }
}

/// An outermost runloop begins: the time since the last one ended is no op's.
void Recorder::settle_outside() {
    lap();
    if (gear_ == Gear::timed || gear_ == Gear::calls) {
        totals_->mark(last_ - origin_, false);
    }
}

void Recorder::take_sample() {
    if ((gear_ != Gear::sample && gear_ != Gear::mixed) || mailbox_.ticks() < ticks_to_await_) {
        return;
    }
    const Mailbox::Sample sample = mailbox_.take_sample();
    const Pc sampled = unresolved_;
    if (gear_ == Gear::mixed) {
        totals_->long_op().clear();
    } else {
        host_->rebuild_frames(sampled);
        if (unresolved_) {
            resolve_location();
        }
    }
    if (gear_ == Gear::sample ? !frames_.empty() : op_is_open_) {
        totals_->charge(*site_, sample.time);
        totals_->charge_samples(*site_, sample.ticks);
        totals_->mark(sampled_ += sample.time);
    } else if (frames_.empty()) {
        totals_->mark(sampled_ += sample.time, false);
    }
    unresolved_ = sampled;

    // A stack so deep that walking it takes several ticks is walked less often, or the program
    // would never get to run.
    constexpr std::uint64_t ticks_per_tick_spent = 20;
    constexpr std::size_t deep = 1000;
    ticks_to_await_ = gear_ == Gear::sample && frames_.depth() > deep
                          ? mailbox_.ticks() * ticks_per_tick_spent
                          : 0;
    drop_sample();
}

// The timeline shows time outside guest code, but like the totals it leaves out our own.
void Recorder::drop_sample(bool in_guest) {
    if (mailbox_.take(Mailbox::sample_due)) {
        const Nanoseconds time = mailbox_.take_sample().time;
        if (totals_ && !in_guest) {
            totals_->mark(sampled_ += time, false);
        }
    }
}

void Recorder::read_mail() {
    const KeepErrno keep;
    if (mailbox_.take(Mailbox::code_freed)) {
        const Untimed untimed(this);
        if (const auto ranges = session_.take_freed(mailbox_)) {
            for (const auto& [begin, size] : *ranges) {
                cache_.forget(begin, size);
            }
        } else {
            cache_.clear();
        }
    }
    if (mailbox_.take(Mailbox::sample_due) && host_) {
        take_sample();
    }
    if (mailbox_.take(Mailbox::session_changed)) {
        follow_session();
    }
}

void Recorder::follow_session() {
    const std::uint32_t forks = session_.forks_;
    const bool forked = std::exchange(forks_, forks) != forks;
    const bool wanted = host_ && session_.recording();
    if (gear_ != Gear::off && (forked || !wanted)) {
        detach();
    }
    if (forked) {
        emitter_.reset();
        cache_.clear();
        catalog_.unprepare();
    }
    if (gear_ == Gear::off && wanted) {
        attach();
    }
}

void Recorder::shift(Gear gear) {
    gear_ = gear;
    totals_ =
        gear == Gear::off || gear == Gear::stream ? nullptr : static_cast<Totals*>(emitter_.get());
    levels_changed();
}

/// Shows the emitter the frames that are already there, as resumed: their calls came before.
void Recorder::attach() {
    const bool first = !emitter_;
    if (!session_.connect(*this)) {
        return;
    }
    emitter_->set_stopwatch(*this);
    host_->rebuild_frames(nullptr);
    shift(gear_for(session_.settings()));
    site_ = &outside_;
    unresolved_ = nullptr;
    for (Frame& frame : frames_) {
        tell_enter(*frame.function, site_ == &outside_ ? nullptr : site_, Entry::resume);
        frame.callers_site = std::exchange(site_, &frame.function->entry);
    }
    for (Level& level : levels_) {
        level.site = nullptr;
    }
    if (first) {
        origin_ = clock_.now();
        sampled_ = 0;
    }
    drop_sample(false);
    settle_outside();
}

/// Ends the frames and ops as far as the emitter knows, but keeps following them.
void Recorder::detach() {
    if (!levels_.empty()) {
        settle();
    }
    auto level = levels_.rbegin();
    for (std::size_t depth = frames_.depth(); depth > 0; --depth) {
        for (; level != levels_.rend() && level->depth >= depth; ++level) {
            finish_interrupted(*level);
        }
        tell_leave();
    }
    if (!levels_.empty()) {
        emitter_->end_runloop();
    }
    emitter_->flush();
    note_running(false);
    session_.disconnect(*this);
    shift(Gear::off);
    op_is_open_ = false;
}

void Recorder::open(Host& host, std::string_view name) {
    host_ = &host;
    cache_ = SiteCache(host.pc_grain());
    renamed_ = name_ != name;
    name_ = name;
    // The host may not be ready to be asked for its frames until its first poll.
    mailbox_.raise(Mailbox::session_changed);
}

void Recorder::close() {
    host_ = nullptr;
    if (gear_ != Gear::off) {
        detach();
    }
    frames_.pop_to(0);
    levels_.clear();
    levels_changed();
    site_ = &outside_;
    unresolved_ = nullptr;
    pauses_ = 0;
    cache_.clear();
}

} // namespace opscope
