#include "runcore/session.hpp"

#include "runcore/process_hooks.hpp"
#include "runcore/recorder.hpp"
#include "runcore/sampler.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace opscope {
namespace {

std::string current_folder() {
    std::array<char, PATH_MAX> path{};
    return getcwd(path.data(), path.size()) ? path.data() : ".";
}

void tell_not_profiled(std::string_view cause) {
    tell_user("opscope: " + std::string(cause) + ". The program goes on, unprofiled.\n");
}

bool reads_clock(Mode mode) {
    return mode == Mode::timed || mode == Mode::calls;
}

} // namespace

bool refuse_program(std::string_view cause) {
    const char* run = std::getenv("OPSCOPE_RUN");
    if (!is_first_process(run ? run : "")) {
        tell_not_profiled(cause);
        return false;
    }
    tell_user("opscope: " + std::string(cause) + "\n");
    return true;
}

Session::Session(const Settings& settings, std::string_view language, std::optional<Clock> clock)
    : settings_(settings), language_(language),
      clock_(clock                        ? *clock
             : reads_clock(settings.mode) ? Clock::of_kind(settings.clock)
                                          : Clock([] { return Nanoseconds{0}; })),
      recording_(!settings.paused), destination_(settings, current_folder()),
      sources_(current_folder()) {
    notes_["language"] = language;
    if (!clock && reads_clock(settings.mode)) {
        notes_["clock_read_ps"] = std::to_string(clock_.measure_cost());
    }
    try {
        open_output(false);
    } catch (const std::exception& error) {
        if (is_first_process(settings.run)) {
            throw;
        }
        tell_not_profiled(error.what());
    }
    ProcessHooks::add(*this);
}

Session::~Session() {
    ProcessHooks::remove(*this);
    finish();
}

void Session::open_output(bool forked) {
    std::unique_ptr<FileSink> sink;
    if (settings_.format != Format::none) {
        sink = destination_.open_for_process(forked);
        if (!sink) {
            return;
        }
    }
    output_ = std::make_unique<Output>(settings_, destination_, std::move(sink));
    for (const auto& [key, value] : notes_) {
        output_->note(key, value);
    }
}

Recorder& Session::open_thread(Host& host, std::string_view name, pthread_t owner) {
    const KeepErrno keep;
    std::unique_lock lock(mutex_);
    auto thread = threads_.size() - open_threads_ < threads_kept_apart
                      ? threads_.end()
                      : std::find_if(
                            threads_.rbegin(), threads_.rend(),
                            [](const Thread& each) {
                                return !each.open;
                            }).base() -
                            1;
    if (thread == threads_.end()) {
        thread = threads_.insert(thread, {std::make_unique<Recorder>(*this, clock_), {}, false});
    } else {
        name = "later threads";
    }
    thread->owner = owner;
    thread->open = true;
    ++open_threads_;
    Recorder& recorder = *thread->recorder;
    lock.unlock();
    recorder.open(host, name);
    return recorder;
}

void Session::close_thread(Recorder& recorder) {
    const KeepErrno keep;
    recorder.close();
    const std::lock_guard lock(mutex_);
    for (Thread& thread : threads_) {
        if (thread.recorder.get() == &recorder && std::exchange(thread.open, false)) {
            --open_threads_;
        }
    }
}

Session::Thread& Session::thread_of(const Recorder& recorder) {
    return *std::ranges::find_if(
        threads_, [&](const Thread& each) { return each.recorder.get() == &recorder; });
}

void Session::adopt_thread(Recorder& recorder) {
    std::unique_lock lock(mutex_);
    if (pthread_equal(std::exchange(thread_of(recorder).owner, pthread_self()), pthread_self()) !=
        0) {
        return;
    }
    lock.unlock();
    if (settings_.clock == ClockKind::cpu && recorder.gear() != Gear::off) {
        // The new thread's clock has nothing to do with the old one's.
        recorder.last_ = clock_.now();
        recorder.detach();
        recorder.mailbox_.raise(Mailbox::session_changed);
    }
}

bool Session::connect(Recorder& recorder) {
    const std::lock_guard lock(mutex_);
    try {
        if (!finished_ && std::exchange(needs_output_, false)) {
            open_output(true);
        }
        if (finished_ || !output_) {
            return false;
        }
        if (!recorder.emitter_) {
            recorder.emitter_ = output_->add_thread(recorder.name_);
        } else if (std::exchange(recorder.renamed_, false)) {
            output_->rename_thread(*recorder.emitter_, recorder.name_);
        }
        if (takes_samples(settings_.mode)) {
            if (!sampler_) {
                sampler_ = std::make_unique<Sampler>(settings_.rate, settings_.clock);
            }
            auto& totals = static_cast<Totals&>(*recorder.emitter_);
            sampler_->add(recorder.mailbox_, *recorder.host_,
                          settings_.mode == Mode::mixed ? &totals.long_op() : nullptr,
                          thread_of(recorder).owner);
        }
        return true;
    } catch (const std::exception& error) {
        if (std::exchange(whole_, false)) {
            tell_not_profiled(error.what());
        }
        return false;
    }
}

void Session::disconnect(Recorder& recorder) {
    const std::lock_guard lock(mutex_);
    if (sampler_) {
        sampler_->remove(recorder.mailbox_);
    }
}

void Session::notify_threads() {
    for (Thread& thread : threads_) {
        thread.recorder->mailbox_.raise(Mailbox::session_changed);
    }
}

bool Session::set_recording(bool on) {
    const std::lock_guard lock(mutex_);
    const bool before = recording_.exchange(on && !finished_);
    notify_threads();
    return before;
}

void Session::suspend_sampler() {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    if (sampler_) {
        sampler_->stop();
    }
}

void Session::resume_sampler() {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    try {
        if (sampler_) {
            sampler_->start();
        }
    } catch (const std::exception& error) {
        whole_ = false;
        tell_not_profiled(error.what());
    }
}

void Session::note(std::string_view key, std::string_view value) {
    const std::lock_guard lock(mutex_);
    notes_[std::string(key)] = value;
    if (output_) {
        output_->note(key, value);
    }
}

void Session::warn(std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (warnings_.emplace(text).second) {
        tell_user("opscope: " + std::string(text) + "\n");
        if (output_) {
            output_->note("warning", text);
        }
    }
}

void Session::keep_source(std::string_view file, std::string_view text) {
    const std::lock_guard lock(mutex_);
    sources_.keep(file, text);
}

std::string Session::name_source(std::string_view origin, std::string_view text) {
    const std::lock_guard lock(mutex_);
    return sources_.name(origin, text);
}

std::string Session::source_text(std::string_view file) {
    const std::lock_guard lock(mutex_);
    return sources_.text_of(file);
}

void Session::add_source(std::string_view file) {
    const std::lock_guard lock(mutex_);
    if (output_) {
        output_->add_source(file, sources_);
    }
}

void Session::forget(Pc begin, std::size_t size, const Recorder* told) {
    if (open_threads_ < (told ? 2 : 1)) {
        return;
    }
    const std::lock_guard lock(mutex_);
    for (Thread& thread : threads_) {
        if (thread.open && thread.recorder.get() != told) {
            thread.recorder->mailbox_.post_freed(begin, size);
        }
    }
}

std::optional<Mailbox::Ranges> Session::take_freed(Mailbox& mailbox) {
    const std::lock_guard lock(mutex_);
    return mailbox.take_freed();
}

bool Session::finish() {
    const KeepErrno keep;
    std::unique_lock lock(mutex_);
    needs_output_ = false;
    // Other threads may be inside an op, so they are only told. By index: the list can grow.
    for (std::size_t i = 0; i < threads_.size(); ++i) { // NOLINT(modernize-loop-convert)
        if (threads_[i].open && pthread_equal(threads_[i].owner, pthread_self()) != 0) {
            Recorder& recorder = *threads_[i].recorder;
            lock.unlock();
            close_thread(recorder);
            lock.lock();
        }
    }
    if (!std::exchange(finished_, true)) {
        recording_ = false;
        notify_threads();
        sampler_.reset();
        whole_ = (!output_ || output_->finish()) && whole_;
    }
    return whole_;
}

void Session::before_fork() {
    mutex_.lock();
    if (output_) {
        output_->before_fork();
    }
}

// The child opens its own file when it next runs guest code, which one that only executes another
// program never does. Until then its emitters write into nothing.
void Session::after_fork(bool in_child) {
    if (output_) {
        output_->after_fork(in_child);
    }
    if (in_child) {
        // Its thread did not come with us, and may have held its mutex: it cannot be destroyed.
        [[maybe_unused]] const Sampler* abandoned = sampler_.release();
        needs_output_ = needs_output_ || output_;
        parents_outputs_.push_back(std::move(output_));
        ++forks_;
        notify_threads();
    }
    mutex_.unlock();
}

} // namespace opscope
