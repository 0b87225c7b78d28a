// What the threads of one profiled process share: settings, output, sampler and the on/off state.
#pragma once

#include "runcore/record/clock.hpp"
#include "runcore/record/mailbox.hpp"
#include "runcore/sample/sampler.hpp"
#include "runcore/session/output.hpp"

#include <map>

namespace opscope {

class Recorder;

/// Says why a program cannot be profiled, and returns whether it must end, with status 1. Only the
/// one that the user started does: a child is part of that program's behaviour, and goes on. So
/// does a program that leaves us no memory.
[[nodiscard]] bool refuse_program(std::string_view cause);

/// A thread's first exception allocates the runtime's state for it, and aborts if that fails. This
/// does it early, for a thread that will use `Session::guard`. `open_thread` calls it.
void prepare_to_throw();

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

    /// Starts or stops all threads, each at its next `poll`.
    void set_recording(bool on);
    bool recording() const { return recording_; }

    /// Records from the first `begin_block` to the last `end_block`, on whichever threads, and then
    /// goes back to the state before.
    struct Block {
        bool was_recording;
        std::uint32_t stops; ///< How often recording had been stopped outright.
    };
    Block begin_block();
    void end_block(Block block);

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

    /// Runs `work`, which the VM has called us for. If an allocation fails, recording ends for good
    /// and says so. Returns false if the work was cut short, or was skipped because an earlier one
    /// had been: what it was changing must then never be used again.
    template <class Work>
    [[gnu::always_inline]] bool guard(Work work) {
        try {
            if (!is_out_of_memory_) [[likely]] {
                work();
                return true;
            }
        } catch (const std::bad_alloc&) {
            give_up_for_lack_of_memory();
        }
        return false;
    }
    [[gnu::cold]] void give_up_for_lack_of_memory();
    bool is_out_of_memory() const { return is_out_of_memory_; }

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
    void switch_recording(bool on);
    void give_up_sampling(const std::exception& error);
    Thread& thread_of(const Recorder& recorder);

    // For the process's hooks.
    template <class Visit>
    void for_each_own_recorder(Visit visit);
    void prepare_for_exec();
    void set_ending(container::Ending ending);
    void before_fork();
    void after_fork(bool in_child);

    Settings settings_;
    std::string language_;
    Clock clock_;
    std::atomic<bool> recording_;
    std::atomic<bool> is_out_of_memory_{false};
    std::atomic<std::size_t> open_threads_{0};
    std::atomic<std::uint32_t> forks_{0}; ///< Emitters made before the last one are the parent's.

    std::mutex mutex_;
    Destination destination_;
    Sources sources_;
    Output::Notes notes_;
    std::set<std::string, std::less<>> warnings_;
    std::size_t open_blocks_ = 0;
    bool recording_outside_blocks_ = false;
    std::uint32_t stops_ = 0;
    bool needs_output_ = false; ///< Forked, and no guest code has run since.
    bool finished_ = false;
    bool whole_ = true;
    std::vector<std::unique_ptr<Output>> parents_outputs_;
    std::unique_ptr<Output> output_;
    std::vector<Thread> threads_;
    Sampler sampler_; ///< Its thread may wait for the mutex, so it is called without that.
};

} // namespace opscope
