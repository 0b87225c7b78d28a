#include "runcore/session/recorded_thread.hpp"

namespace opscope {

RecordedThread::RecordedThread(Session& session, Clock clock)
    : recorder_(session, clock, [this] { follow_session(); }), session_(session),
      forks_(session.forks()) {}

void RecordedThread::open(Host& host, std::string_view name, pthread_t owner) {
    owner_ = owner;
    recorder_.open(host);
    is_renamed_ = name_ != name;
    name_ = name;
    // The host may not be ready to be asked for its frames until its first poll.
    recorder_.mailbox().raise(Mailbox::session_changed);
}

void RecordedThread::close() {
    session_.stop_sampling(recorder_);
    recorder_.guard([this] { stop(); });
    recorder_.close();
}

void RecordedThread::adopt() {
    if (is_callers()) {
        return;
    }
    owner_ = pthread_self();
    if (session_.settings().clock == ClockKind::cpu) {
        recorder_.skip_lap();
        interrupt();
    } else {
        recorder_.mailbox().set_cpu_clock_of(owner_);
    }
}

void RecordedThread::interrupt() {
    recorder_.guard([this] {
        stop();
        recorder_.mailbox().raise(Mailbox::session_changed);
    });
}

void RecordedThread::follow_session() {
    if (session_.is_out_of_memory()) {
        return recorder_.give_up_for_lack_of_memory();
    }
    const std::uint32_t forks = session_.forks();
    const bool forked = std::exchange(forks_, forks) != forks;
    const bool wanted = recorder_.host() && session_.recording();
    if (forked || !wanted) {
        stop();
    }
    if (forked) {
        output_ = {};
        recorder_.forget_definitions();
    }
    if (wanted && !recorder_.plan().is_on()) {
        start();
    }
}

void RecordedThread::start() {
    const bool is_new = !output_.emitter;
    if (!session_.prepare_output(output_, name_, std::exchange(is_renamed_, false))) {
        return;
    }
    const Plan plan = session_.plan();
    if (is_new) {
        first_start_ = read_system_clock(CLOCK_MONOTONIC);
        first_until_ = recorder_.mailbox().waiting_sample().until;
    } else if (plan.samples && session_.settings().clock == ClockKind::wall) {
        // The timeline goes on through the time that was not sampled.
        const Nanoseconds due = first_until_ + read_system_clock(CLOCK_MONOTONIC) - first_start_;
        const Nanoseconds until = recorder_.mailbox().waiting_sample().until;
        recorder_.mailbox().pass_time(due - std::min(due, until));
    }
    if (plan.samples) {
        session_.start_sampling(recorder_, plan.counts_ops ? &output_.totals->long_op() : nullptr,
                                owner_);
    }
    recorder_.start(plan, {output_.emitter.get(), output_.totals}, is_new);
    session_.show_recorded(recorder_, true);
}

void RecordedThread::stop() {
    if (recorder_.plan().is_on()) {
        session_.show_recorded(recorder_, false);
        recorder_.stop();
        session_.stop_sampling(recorder_);
    }
}

} // namespace opscope
