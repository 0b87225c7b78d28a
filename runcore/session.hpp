// What the threads of one profiled process share: settings, output, sampler and the on/off state.
#pragma once

#include "runcore/clock.hpp"
#include "runcore/mailbox.hpp"
#include "runcore/output.hpp"

#include <map>

namespace opscope {

class Host;
class Recorder;
class Sampler;

/// Says why a program cannot be profiled, and returns whether it must end, with status 1. Only the
/// one that the user started does: a child is part of that program's behaviour, and goes on.
[[nodiscard]] bool refuse_program(std::string_view cause);

/// Any thread may call it. If it is still open when the process calls `exit`, it is finished then.
class Session {
public:
    /// This many finished threads are kept apart; after that a new thread takes over an old one.
    static constexpr std::size_t threads_kept_apart = 64;

    /// Opens the output, or throws with a message for the user.
    Session(const Settings& settings, std::string_view language, std::optional<Clock> clock = {});
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    const Settings& settings() const { return settings_; }
    const std::string& language() const { return language_; }

    /// The recorder lives as long as the session, and is the caller's until `close_thread`.
    /// `owner` is the thread that it records, whose CPU clock the sampler reads.
    Recorder& open_thread(Host& host, std::string_view name, pthread_t owner = pthread_self());
    void close_thread(Recorder& recorder);
    /// The calling thread carries on with a recorder that another thread has been using.
    void adopt_thread(Recorder& recorder);

    /// `Recorder::forget`, for a thread that has no recorder or has told its own.
    void forget(Pc begin, std::size_t size, const Recorder* told = nullptr);

    /// Starts or stops all threads, each at its next `poll`. Returns the state before.
    bool set_recording(bool on);
    bool recording() const { return recording_; }

    /// Between these the process has no thread of ours. The time goes to the next sample.
    void suspend_sampler();
    void resume_sampler();

    /// Stored in the profile, and in those of forked children.
    void note(std::string_view key, std::string_view value);
    /// Said once on stderr, and stored in the profile.
    void warn(std::string_view text);

    /// See `Sources`.
    void keep_source(std::string_view file, std::string_view text);
    std::string name_source(std::string_view origin, std::string_view text);
    std::string source_text(std::string_view file);

    /// Ends the calling thread's recording and the profile. Returns whether all was written.
    bool finish();

private:
    friend class Recorder;
    friend class ProcessHooks;

    struct Thread {
        std::unique_ptr<Recorder> recorder;
        pthread_t owner;
        bool open;
    };

    // For recorders.
    bool connect(Recorder& recorder);
    void disconnect(Recorder& recorder);
    void add_source(std::string_view file);
    std::optional<Mailbox::Ranges> take_freed(Mailbox& mailbox);

    // With the mutex held.
    void open_output(bool forked);
    void notify_threads();
    Thread& thread_of(const Recorder& recorder);

    void before_fork();
    void after_fork(bool in_child);

    Settings settings_;
    std::string language_;
    Clock clock_;
    std::atomic<bool> recording_;
    std::atomic<std::size_t> open_threads_{0};
    std::atomic<std::uint32_t> forks_{0}; ///< Emitters made before the last one are the parent's.

    std::mutex mutex_;
    Destination destination_;
    Sources sources_;
    std::map<std::string, std::string, std::less<>> notes_;
    std::set<std::string, std::less<>> warnings_;
    bool needs_output_ = false; ///< Forked, and no guest code has run since.
    bool finished_ = false;
    bool whole_ = true;
    std::vector<std::unique_ptr<Output>> parents_outputs_;
    std::unique_ptr<Output> output_;
    std::vector<Thread> threads_;
    std::unique_ptr<Sampler> sampler_;
};

} // namespace opscope
