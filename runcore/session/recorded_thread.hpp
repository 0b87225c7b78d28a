// A thread's place in its session: it starts and stops the thread's recorder as the session
// changes.
#pragma once

#include "runcore/record/recorder.hpp"

namespace opscope {

/// Only the thread that is being recorded calls it, or one that keeps that thread from running.
class RecordedThread {
public:
    RecordedThread(Session& session, Clock clock);

    Recorder& recorder() { return recorder_; }
    const std::string& name() const { return name_; }

    /// A thread takes it over. `owner` is the thread whose CPU clock the sampler reads.
    void open(Host& host, std::string_view name, pthread_t owner);
    void close();

    /// Whether it records the calling thread. Any thread may ask.
    bool is_callers() const { return pthread_equal(owner_, pthread_self()) != 0; }
    /// The calling thread carries on with it.
    void adopt();

    /// Stops, to start again at the next poll.
    void interrupt();

private:
    void follow_session();
    void start();
    void stop();

    Recorder recorder_;
    Session& session_;
    ThreadOutput output_;
    std::string name_;
    Nanoseconds first_start_ = 0; ///< When `output_` was made,
    Nanoseconds first_until_ = 0; ///< and how far the samples had got by then.
    bool is_renamed_ = false;
    std::atomic<pthread_t> owner_{};
    /// `Session::forks` when this last looked. If that has grown, `output_` is the parent's.
    std::uint32_t forks_;
};

} // namespace opscope
