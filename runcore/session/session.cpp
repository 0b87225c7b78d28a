#include "runcore/session/session.hpp"

#include "runcore/session/process_hooks.hpp"
#include "runcore/session/recorded_thread.hpp"

#include <algorithm>
#include <system_error>

namespace opscope {
namespace {

/// The tests set this to check the fast paths against the general ones.
bool wants_general_paths() {
    return std::getenv("OPSCOPE_TEST_GENERAL_PATHS") != nullptr;
}

Clock clock_for(const Settings& settings) {
    return policy_of(settings.mode).reads_clock() ? Clock::of_kind(settings.clock)
                                                  : Clock([] { return Nanoseconds{0}; });
}

/// `priced` is the clock whose cost a reader should take out of the times, if any.
Output::Notes first_notes(std::string_view language, const Clock* priced) {
    return {{"language", std::string(language)},
            {"clock_read_ps", priced ? std::to_string(priced->measure_cost()) : ""},
            {"general_paths", wants_general_paths() ? "1" : ""}};
}

void attach_by_polling(Session& session, bool is_wanted) {
    session.set_attached(is_wanted);
}

} // namespace

void prepare_to_throw() {
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

Session::Session(const Settings& settings, std::string_view language, std::optional<Clock> clock,
                 AttachHandler handler)
    : settings_(settings), language_(language), clock_(clock ? *clock : clock_for(settings)),
      recording_(!settings.paused), regions_(!settings.paused),
      profile_(settings_,
               first_notes(language, !clock && plan().reads_clock() ? &clock_ : nullptr)),
      sampler_(settings.rate, settings.clock, profile_),
      attach_point_(*this, handler ? handler : attach_by_polling) {
    ProcessHooks::add(*this);
}

Session::~Session() {
    ProcessHooks::remove(*this);
    finish();
}

// Threads.

Recorder& Session::open_thread(Host& host, std::string_view name, pthread_t owner) {
    const KeepErrno keep;
    prepare_to_throw();
    const std::lock_guard lock(mutex_);
    const bool takes_over = slots_.size() - open_threads_ >= threads_kept_apart;
    Slot& slot = takes_over
                     ? *std::ranges::find(slots_.rbegin(), slots_.rend(), false, &Slot::is_open)
                     : slots_.emplace_back(Slot{std::make_unique<RecordedThread>(*this, clock_)});
    slot.thread->open(host, takes_over ? "later threads" : name, owner);
    slot.is_open = true;
    ++open_threads_;
    Recorder& recorder = slot.thread->recorder();
    attach_point_.list_thread(recorder, name);
    if (wants_general_paths()) {
        recorder.mailbox().raise(Mailbox::general_paths_only);
    }
    return recorder;
}

Session::Slot& Session::slot_of(const Recorder& recorder) {
    return *std::ranges::find_if(
        slots_, [&](const Slot& slot) { return &slot.thread->recorder() == &recorder; });
}

void Session::close_thread(Recorder& recorder) {
    const KeepErrno keep;
    std::unique_lock lock(mutex_);
    RecordedThread& thread = *slot_of(recorder).thread;
    attach_point_.unlist_thread(recorder);
    lock.unlock();
    thread.close();
    lock.lock();
    open_threads_ -= std::exchange(slot_of(recorder).is_open, false) ? 1 : 0;
}

void Session::adopt_thread(Recorder& recorder) {
    std::unique_lock lock(mutex_);
    RecordedThread& thread = *slot_of(recorder).thread;
    if (slot_of(recorder).is_open && !thread.is_callers()) {
        attach_point_.list_thread(recorder, thread.name());
    }
    lock.unlock();
    thread.adopt();
}

/// Visits the recorded threads that the caller runs. Others may be inside an op, and so can only be
/// sent mail.
template <class Visit>
void Session::for_each_thread_of_caller(Visit visit) {
    std::unique_lock lock(mutex_);
    // By index: the list can grow.
    for (std::size_t i = 0; i < slots_.size(); ++i) { // NOLINT(modernize-loop-convert)
        if (RecordedThread& thread = *slots_[i].thread; slots_[i].is_open && thread.is_callers()) {
            lock.unlock();
            visit(thread);
            lock.lock();
        }
    }
}

void Session::tell_threads() {
    recording_ = (regions_.is_on() || is_attached_) && !profile_.is_finished();
    sampler_.set_idle(!recording_);
    for (Slot& slot : slots_) {
        slot.thread->recorder().mailbox().raise(Mailbox::session_changed);
    }
}

void Session::forget(Pc begin, std::size_t size, const Recorder* told) {
    if (open_threads_ < (told ? 2 : 1)) {
        return;
    }
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) {
        if (Recorder& recorder = slot.thread->recorder(); slot.is_open && &recorder != told) {
            recorder.mailbox().post_freed(begin, size);
        }
    }
}

std::optional<Mailbox::Ranges> Session::take_freed(Mailbox& mailbox) {
    const std::lock_guard lock(mutex_);
    return mailbox.take_freed();
}

// Regions.

void Session::set_recording(bool on) {
    const std::lock_guard lock(mutex_);
    regions_.set(on);
    tell_threads();
}

Region Session::begin_region() {
    const std::lock_guard lock(mutex_);
    const Region region = regions_.begin();
    tell_threads();
    return region;
}

void Session::end_region(Region region) {
    const std::lock_guard lock(mutex_);
    regions_.end(region);
    tell_threads();
}

std::size_t Session::open_regions() {
    const std::lock_guard lock(mutex_);
    return regions_.open();
}

void Session::set_attached(bool is_attached) {
    if (is_attached != is_attached_) {
        const std::lock_guard lock(mutex_);
        is_attached_ = is_attached;
        tell_threads();
    }
}

void Session::show_recorded(Recorder& recorder, bool is_recorded) {
    const std::lock_guard lock(mutex_);
    attach_point_.show_recorded(recorder, is_recorded);
}

// Our own threads.

void Session::start_sampling(Recorder& recorder, const totals::LongOp* long_op, pthread_t owner) {
    try {
        sampler_.add(recorder.mailbox(), *recorder.host(), long_op, owner);
    } catch (const std::system_error& error) {
        give_up_sampling(error);
    }
}

void Session::stop_sampling(Recorder& recorder) {
    sampler_.remove(recorder.mailbox());
}

void Session::suspend_own_threads() {
    const KeepErrno keep;
    attach_point_.suspend();
    sampler_.suspend();
}

void Session::resume_own_threads() {
    const KeepErrno keep;
    attach_point_.resume();
    try {
        sampler_.resume();
    } catch (const std::exception& error) {
        give_up_sampling(error);
    }
}

void Session::give_up_sampling(const std::exception& error) {
    const std::lock_guard lock(mutex_);
    if (profile_.lose(container::Loss::no_sampler)) {
        tell_user({"opscope: ", error.what(), ". The program goes on, with no times recorded.\n"});
    }
}

// The profile.

bool Session::prepare_output(ThreadOutput& output, std::string_view name, bool is_renamed) {
    const std::lock_guard lock(mutex_);
    if (!output.emitter) {
        output = profile_.add_thread(name).value_or(ThreadOutput{});
    } else if (Output* opened = profile_.output(); opened && is_renamed) {
        opened->rename_thread(*output.emitter, name);
    }
    return output.emitter && !profile_.is_finished();
}

std::string Session::file() {
    const std::lock_guard lock(mutex_);
    const Output* output = profile_.output();
    return output && output->is_file() ? output->path() : "";
}

void Session::check_later_options(std::string_view options) {
    const std::lock_guard lock(mutex_);
    if (!options.empty() && !later_options_.contains(options) &&
        !settings_.agree_with(*later_options_.emplace(options).first)) {
        tell_user(
            {"opscope: warning: the options '", options, "' are ignored, since ",
             settings_.run.empty()
                 ? "an earlier region has opened this process's profile: give them to that one\n"
                 : "opscope run has opened the profile: give them to it as flags\n"});
    }
}

void Session::note(std::string_view key, std::string_view value) {
    guard([&] {
        const std::lock_guard lock(mutex_);
        profile_.note(key, value);
    });
}

void Session::warn(std::string_view text) {
    guard([&] {
        const std::lock_guard lock(mutex_);
        profile_.warn(text);
    });
}

void Session::keep_source(std::string_view file, std::string_view text) {
    const std::lock_guard lock(mutex_);
    profile_.sources().keep(file, text);
}

void Session::keep_lines(std::string_view file, const SourceStore::Lines& lines, bool replace) {
    const std::lock_guard lock(mutex_);
    if (profile_.sources().keep_lines(file, lines, replace)) {
        profile_.renew_source(file);
    }
}

std::string Session::name_source(std::string_view origin, std::string_view text) {
    const std::lock_guard lock(mutex_);
    return profile_.sources().name(origin, text);
}

std::string Session::source_text(std::string_view file) {
    const std::lock_guard lock(mutex_);
    return profile_.sources().text_of(file);
}

void Session::add_source(std::string_view file) {
    const std::lock_guard lock(mutex_);
    profile_.add_source(file);
}

// Endings and forks.

void Session::give_up_for_lack_of_memory() {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    if (!is_out_of_memory_.exchange(true) && !profile_.is_finished()) {
        tell_threads();
        profile_.lose(container::Loss::out_of_memory);
        tell_user("opscope: out of memory, so recording stops here. The program goes on.\n");
    }
}

bool Session::finish() {
    const KeepErrno keep;
    suspend_own_threads();
    for_each_thread_of_caller([this](RecordedThread& thread) { close_thread(thread.recorder()); });
    const std::lock_guard lock(mutex_);
    const bool is_whole = profile_.finish();
    tell_threads();
    return is_whole;
}

// If the `exec` fails, each recorder starts again at its next poll.
void Session::prepare_for_exec() {
    if (plan().reads_clock()) { // Other plans have nothing that is not in the file yet.
        for_each_thread_of_caller(std::mem_fn(&RecordedThread::interrupt));
    }
}

void Session::before_fork() {
    mutex_.lock();
    profile_.before_fork();
    attach_point_.before_fork();
}

void Session::after_fork(bool in_child) {
    profile_.after_fork(in_child);
    if (in_child) {
        // The parent's sampler may have held its mutex, so the old object cannot be destroyed.
        std::construct_at(&sampler_, settings_.rate, settings_.clock, profile_);
        ++forks_;
        tell_threads();
        if (!profile_.is_finished()) {
            attach_point_.after_fork_in_child();
        }
    }
    mutex_.unlock();
}

} // namespace opscope
