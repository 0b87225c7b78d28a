#include "runcore/session/session.hpp"

#include "runcore/record/recorder.hpp"
#include "runcore/session/process_hooks.hpp"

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
    tell_user({"opscope: ", cause, ". The program goes on, unprofiled.\n"});
}

bool reads_clock(Mode mode) {
    return mode == Mode::timed || mode == Mode::calls;
}

} // namespace

void prepare_to_throw() {
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

bool refuse_program(std::string_view cause) {
    const char* run = std::getenv("OPSCOPE_RUN");
    const bool lacks_memory = cause == std::bad_alloc().what();
    if (lacks_memory || !is_first_process(run ? run : "")) {
        tell_not_profiled(lacks_memory ? "out of memory" : cause);
        return false;
    }
    tell_user({"opscope: ", cause, "\n"});
    return true;
}

Session::Session(const Settings& settings, std::string_view language, std::optional<Clock> clock)
    : settings_(settings), language_(language),
      clock_(clock                        ? *clock
             : reads_clock(settings.mode) ? Clock::of_kind(settings.clock)
                                          : Clock([] { return Nanoseconds{0}; })),
      recording_(!settings.paused), destination_(settings, current_folder()),
      sources_(current_folder()), sampler_(settings.rate, settings.clock) {
    notes_["language"] = language;
    if (!clock && reads_clock(settings.mode)) {
        notes_["clock_read_ps"] = std::to_string(clock_.measure_cost());
    }
    try {
        open_output(false);
    } catch (const std::system_error& error) {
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
    parents_outputs_.reserve(parents_outputs_.size() + 1); // So that a fork allocates nothing.
    output_ = std::make_unique<Output>(settings_, destination_, std::move(sink), notes_);
}

Recorder& Session::open_thread(Host& host, std::string_view name, pthread_t owner) {
    const KeepErrno keep;
    prepare_to_throw();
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
        recorder.interrupt();
    }
}

bool Session::connect(Recorder& recorder) {
    std::unique_lock lock(mutex_);
    try {
        if (needs_output_) {
            open_output(true);
            needs_output_ = false;
        }
        if (finished_ || !output_) {
            return false;
        }
        if (!recorder.emitter_) {
            recorder.emitter_ = output_->add_thread(recorder.name_);
        } else if (std::exchange(recorder.renamed_, false)) {
            output_->rename_thread(*recorder.emitter_, recorder.name_);
        }
    } catch (const std::system_error& error) {
        if (std::exchange(needs_output_, false)) {
            parents_outputs_.back()->note_lost_child(error.code().value());
        } else if (whole_) {
            output_->set_loss(container::Loss::write_failed);
        }
        if (std::exchange(whole_, false)) {
            tell_not_profiled(error.what());
        }
        return false;
    }
    if (takes_samples(settings_.mode)) {
        auto& totals = static_cast<Totals&>(*recorder.emitter_);
        const totals::LongOp* long_op = settings_.mode == Mode::mixed ? &totals.long_op() : nullptr;
        const pthread_t owner = thread_of(recorder).owner;
        lock.unlock();
        try {
            sampler_.add(recorder.mailbox_, *recorder.host_, long_op, owner);
        } catch (const std::system_error& error) {
            lock.lock();
            give_up_sampling(error);
        }
    }
    return true;
}

void Session::give_up_sampling(const std::exception& error) {
    if (output_) {
        output_->set_loss(container::Loss::no_sampler);
    }
    if (std::exchange(whole_, false)) {
        tell_user({"opscope: ", error.what(), ". The program goes on, with no times recorded.\n"});
    }
}

void Session::disconnect(Recorder& recorder) {
    sampler_.remove(recorder.mailbox_);
}

void Session::notify_threads() {
    for (Thread& thread : threads_) {
        thread.recorder->mailbox_.raise(Mailbox::session_changed);
    }
}

void Session::switch_recording(bool on) {
    recording_ = on && !finished_;
    notify_threads();
}

// A block that was left by longjmp never ends, so a stop forgets those that are open.
void Session::set_recording(bool on) {
    const std::lock_guard lock(mutex_);
    if (!on) {
        open_blocks_ = 0;
        ++stops_;
    }
    switch_recording(on);
}

Session::Block Session::begin_block() {
    const std::lock_guard lock(mutex_);
    const Block block{recording_, stops_};
    if (open_blocks_++ == 0) {
        recording_outside_blocks_ = recording_;
    }
    switch_recording(true);
    return block;
}

void Session::end_block(Block block) {
    const std::lock_guard lock(mutex_);
    const bool was_forgotten = block.stops != stops_;
    open_blocks_ -= was_forgotten ? 0 : 1;
    if (open_blocks_ == 0) {
        switch_recording(was_forgotten ? block.was_recording : recording_outside_blocks_);
    }
}

void Session::suspend_sampler() {
    const KeepErrno keep;
    sampler_.suspend();
}

void Session::resume_sampler() {
    const KeepErrno keep;
    try {
        sampler_.resume();
    } catch (const std::exception& error) {
        const std::lock_guard lock(mutex_);
        give_up_sampling(error);
    }
}

void Session::give_up_for_lack_of_memory() {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    if (is_out_of_memory_.exchange(true)) {
        return;
    }
    whole_ = false;
    notify_threads();
    if (output_ && !finished_) {
        output_->set_loss(container::Loss::out_of_memory);
    } else if (needs_output_) {
        parents_outputs_.back()->note_lost_child(ENOMEM);
    }
    tell_user("opscope: out of memory, so recording stops here. The program goes on.\n");
}

void Session::note(std::string_view key, std::string_view value) {
    const std::lock_guard lock(mutex_);
    notes_[std::string(key)] = value;
    if (output_) {
        output_->note(key, value);
    }
}

void Session::warn(std::string_view text) {
    guard([&] {
        const std::lock_guard lock(mutex_);
        if (warnings_.emplace(text).second) {
            tell_user({"opscope: ", text, "\n"});
            if (output_) {
                output_->warn(text);
            }
        }
    });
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

/// Other threads may be inside an op, so theirs can only be sent mail.
template <class Visit>
void Session::for_each_own_recorder(Visit visit) {
    std::unique_lock lock(mutex_);
    // By index: the list can grow.
    for (std::size_t i = 0; i < threads_.size(); ++i) { // NOLINT(modernize-loop-convert)
        if (threads_[i].open && pthread_equal(threads_[i].owner, pthread_self()) != 0) {
            Recorder& recorder = *threads_[i].recorder;
            lock.unlock();
            visit(recorder);
            lock.lock();
        }
    }
}

bool Session::finish() {
    const KeepErrno keep;
    sampler_.suspend();
    for_each_own_recorder([this](Recorder& recorder) { close_thread(recorder); });
    const std::lock_guard lock(mutex_);
    needs_output_ = false;
    if (!std::exchange(finished_, true)) {
        switch_recording(false);
        try {
            whole_ = (!output_ || output_->finish()) && whole_;
        } catch (const std::bad_alloc&) {
            whole_ = false;
            output_->set_loss(container::Loss::out_of_memory);
            tell_user("opscope: out of memory, so the profile could not be finished.\n");
        }
    }
    return whole_;
}

// If the `exec` fails, each recorder starts again at its next poll.
void Session::prepare_for_exec() {
    if (reads_clock(settings_.mode)) { // Other modes have nothing that is not in the file yet.
        for_each_own_recorder(std::mem_fn(&Recorder::interrupt));
    }
}

void Session::set_ending(container::Ending ending) {
    if (output_) {
        output_->set_ending(ending);
    }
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
        std::construct_at(&sampler_, settings_.rate, settings_.clock);
        if (output_) {
            parents_outputs_.push_back(std::move(output_));
        }
        needs_output_ = !parents_outputs_.empty() && !finished_;
        ++forks_;
        notify_threads();
    }
    mutex_.unlock();
}

} // namespace opscope
