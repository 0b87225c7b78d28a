// Mode `sample`. The sampler's thread reads each Python thread's stack and drives its recorder.
// Asking a thread to do so itself would not do: CPython listens only at calls and loops, so it
// would never be caught in the tail of a function, nor while it is blocked.
#include "hosts/python/names.hpp"
#include "hosts/python/next_call.hpp"
#include "hosts/python/preempt.hpp"
#include "hosts/python/profiler.hpp"
#include "hosts/python/stack_reader.hpp"

// After Python's header.
#include "hosts/python/attach.hpp"

#include <set>

namespace opscope::python {
namespace {

class SampledThread final : public Thread {
public:
    SampledThread(std::string_view name, const PyThreadState* state)
        : Thread(name, state->thread_id), state_(state),
          reader_(state, mapped_c_stack(state->thread_id), profiler().codes()) {
        set_state(state);
    }

private:
    void request_poll() override {
        if (holds_gil(state_)) {
            preempt(state_->thread_id);
        }
        // Whoever holds this may be waiting for the sampler. The tick then counts with the next.
        const std::unique_lock lock(profiler().mutex(), std::try_to_lock);
        guard([&] {
            if (lock && reader_.read(OwnMemory{})) {
                has_stack_ = true;
                recorder().poll();
                has_stack_ = false;
            }
        });
    }

    void rebuild_frames(Pc /*sampled*/) override {
        if (!has_stack_) {
            return drop_frames();
        }
        snapshot_.start_sample();
        for (const auto& [code, pc] : reader_.places()) {
            snapshot_.add_caller({.function = &function_of(*code), .pc = pc, .code = code});
        }
        if (reader_.is_truncated()) {
            snapshot_.truncate();
        }
        match_stack(recorder(), snapshot_);
    }

    void describe(Pc pc, SiteInfo& site) override {
        const auto* code = static_cast<const Code*>(snapshot_.at(recorder().depth()).code);
        code->describe(static_cast<const Unit*>(pc), site);
    }

    const PyThreadState* state_;
    StackReader reader_;
    StackSnapshot snapshot_;
    bool has_stack_ = false;
};

constexpr const char* capsule_name = "opscope.thread";

/// The ids of the thread states that have been met. One that is being cleared is not met again.
std::set<std::uint64_t>& met() {
    static auto* const ids = new std::set<std::uint64_t>;
    return *ids;
}

void end_thread(PyObject* capsule) {
    const KeepErrno keep;
    const std::lock_guard lock(profiler().mutex());
    auto* thread = static_cast<SampledThread*>(PyCapsule_GetContext(capsule));
    if (thread != nullptr) {
        thread->close();
        delete thread;
    }
}

/// A thread state's dictionary is cleared before the state and its stack are freed.
void adopt(PyThreadState* state, std::string_view name) {
    if (state->dict == nullptr) {
        state->dict = PyDict_New();
    }
    const Owned capsule(PyCapsule_New(state, capsule_name, end_thread));
    if (state->dict == nullptr || !capsule ||
        PyDict_SetItemString(state->dict, capsule_name, capsule.get()) != 0) {
        return;
    }
    const std::lock_guard lock(profiler().mutex());
    auto* thread = new SampledThread(name, state);
    PyCapsule_SetContext(capsule.get(), thread);
    thread->recorder().poll();
}

/// Returns whether no thread is left that has yet to run its first frame.
bool adopt_threads(PyThreadState* own, Frame* entering) {
    const std::set<std::uint64_t> known = std::exchange(met(), {});
    bool all = true;
    for (PyThreadState* state = PyInterpreterState_ThreadHead(own->interp); state != nullptr;
         state = PyThreadState_Next(state)) {
        const Frame* first = outermost(current_frame(state));
        if (!known.contains(state->id) && !(state == own && is_switching_thread())) {
            if (first == nullptr && state != own) {
                all = false;
                continue;
            }
            adopt(state, thread_name(state, first ? first : entering));
        }
        met().insert(state->id);
    }
    return all;
}

PyObjectArenaAllocator arena_allocator;

/// The chunks of the frame stack are freed here.
void free_arena(void* context, void* arena, std::size_t size) {
    const std::lock_guard lock(profiler().mutex());
    arena_allocator.free(context, arena, size);
}

class Sampling final : public Driver {
public:
    Sampling() {
        PyObject_GetArenaAllocator(&arena_allocator);
        PyObjectArenaAllocator guarded = arena_allocator;
        guarded.free = free_arena;
        PyObject_SetArenaAllocator(&guarded);
    }

    void start() override {
        const KeepException keep;
        const NoCollection no_collection;
        if (!adopt_threads(PyThreadState_Get(), nullptr)) {
            visit_next_calls(adopt_threads);
        }
    }

    void stop() override { stop_visiting_calls(); }

    void audit(std::string_view event, PyObject* /*unused*/) override {
        if (starts_thread(event)) {
            visit_next_calls(adopt_threads);
        }
    }
};

} // namespace

std::unique_ptr<Driver> make_sampling() {
    if (!StackReader::is_possible()) {
        throw std::runtime_error("mode sample needs the system call process_vm_readv, which is "
                                 "not allowed here: use mode calls or timed");
    }
    return std::make_unique<Sampling>();
}

} // namespace opscope::python
