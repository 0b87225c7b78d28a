// How the recorder follows its session: starting, stopping, forks and freed code.
#include "runcore/record/recorder.hpp"
#include "runcore/session/session.hpp"

namespace opscope {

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
    if (session_.is_out_of_memory()) {
        return give_up_for_lack_of_memory();
    }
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

/// Stops, to start again at the next poll.
void Recorder::interrupt() {
    guard([this] {
        if (gear_ != Gear::off) {
            detach();
            mailbox_.raise(Mailbox::session_changed);
        }
    });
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
    if (gear_ == Gear::stream && session_.settings().format == Format::pprof) {
        emitter_->flush();
    }
    note_running(false);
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
    session_.disconnect(*this);
    host_ = nullptr;
    guard([this] {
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
    });
}

} // namespace opscope
