// Reads the threads and stacks of a CPython in another process.
#include "hosts/python/outside/codes.hpp"

#include "hosts/python/frame_walk.hpp"
#include "hosts/python/outside/natives.hpp"
#include "hosts/python/outside/offsets.h"
#include "remote/reader.hpp"

#include <deque>
#include <set>

namespace opscope::python::outside {
namespace {

/// The op that names the callee of the op at `pc`. In 3.11, `PRECALL` may make the call that the
/// `CALL` after it stands for.
const Unit* calling_op(const Code& code, const Unit* pc) {
    const Unit* next = pc + code.at(pc).size;
    return opcodes[code.at(pc).opcode].name == "PRECALL" && next < code.end() ? next : pc;
}

class PythonReader final : public remote::Reader {
public:
    explicit PythonReader(const remote::Target& target)
        : runtime_(target.symbol("_PyRuntime")),
          codes_(target.memory(), target.symbol("PyCode_Type")) {}

    std::vector<remote::VmThread> threads(const Memory& memory) override {
        std::vector<remote::VmThread> found;
        std::map<Identity, std::string> names;
        std::size_t steps = 0;
        for (const auto* interpreter =
                 follow<PyInterpreterState>(memory, runtime_, python_offsets.first_interpreter);
             interpreter; interpreter = follow<PyInterpreterState>(
                              memory, interpreter, python_offsets.next_interpreter)) {
            expect(++steps <= remote::most_threads);
            for (const auto* address =
                     follow<PyThreadState>(memory, interpreter, python_offsets.first_thread);
                 address;) {
                const PyThreadState state = memory.read(address);
                expect(state.interp == interpreter && ++steps <= remote::most_threads);
                const Identity identity{address, state.id};
                const auto known = names_.find(identity);
                // Until a thread has run, its state may hold the id of the thread that made it.
                if (std::string name =
                        known != names_.end() ? known->second : name_of(memory, address, state);
                    !name.empty()) {
                    found.push_back({address, static_cast<pid_t>(state.native_thread_id), name});
                    names.emplace(identity, std::move(name));
                }
                address = state.next;
            }
        }
        names_ = std::move(names);
        return found;
    }

    void copy_stack(const Memory& memory, const void* state, bool is_running,
                    remote::RawStack& stack) override {
        // Some stacks are whole and yet never end where most do, as when C resumes a generator.
        constexpr unsigned patience = 6;
        const bool strictly = is_running && ++failures_ <= patience;
        expect(FrameWalk(memory, {}).copy_stack(as<PyThreadState>(state), frames_, strictly));
        stack.is_truncated = frames_.size() > remote::depth_limit;
        frames_.resize(std::min(frames_.size(), remote::depth_limit));
        for (const RawFrame& frame : frames_) {
            stack.frames.push_back({frame.code, frame.address, frame.pc,
                                    frame.may_be_in_c ? callee_of(memory, frame) : nullptr});
        }
    }

    std::vector<remote::Frame> describe(const Memory& memory, const void* /*state*/,
                                        remote::RawStack& stack) override {
        codes_.forget_if_many();
        natives_.clear();
        std::vector<remote::Frame> frames;
        std::set<const void*> verified;
        for (const remote::RawFrame& raw : stack.frames) {
            if (verified.insert(raw.code).second) {
                codes_.verify(memory, as<PyCodeObject>(raw.code));
            }
            const KnownCode& known = codes_.at(as<PyCodeObject>(raw.code));
            const Unit* pc = known.op_at(as<Unit>(raw.pc));
            if (known.is_shim()) {
                continue;
            }
            remote::Frame& frame = frames.emplace_back(
                remote::Frame{{known.name,
                               known.file,
                               static_cast<std::uint32_t>(known.fields.co_firstlineno),
                               {},
                               known.code.variant()}});
            if (raw.callee) {
                frame.native =
                    natives_.emplace_back(native_names_.name_of(memory, as<PyObject>(raw.callee)));
            }
            known.code.describe(frame.native.empty() ? pc : calling_op(known.code, pc),
                                frame.site.emplace());
        }
        failures_ = 0;
        return frames;
    }

private:
    using Identity = std::pair<const PyThreadState*, std::uint64_t>;

    template <class T>
    const T* follow(const Memory& memory, const void* object, std::size_t offset) const {
        if (PY_MINOR_VERSION >= 13) {
            offset = memory.read(at_offset<std::uint64_t>(runtime_, offset));
        }
        return memory.read(at_offset<const T*>(object, offset));
    }

    /// Empty if it has no frame. A thread of `threading` is `self` in its outermost.
    std::string name_of(const Memory& memory, const PyThreadState* address,
                        const PyThreadState& state) try {
        if (!FrameWalk(memory, {}).copy_stack(address, frames_, false) || frames_.empty()) {
            return {};
        }
        if (const RawFrame& first = frames_.back();
            codes_.at(first.code).name == "Thread._bootstrap") {
            const PyObject* self = object_in(memory.read(&first.address->localsplus[0]));
            if (const PyObject* name = attribute_of(memory, self, "_name")) {
                return text_of(memory, name);
            }
        }
        return state.id == 1 ? "MainThread" : "thread " + std::to_string(state.id);
    } catch (const remote::Unreadable&) {
        return "thread " + std::to_string(state.id);
    }

    /// As `callee_in`. Null if the frame is at no call.
    const PyObject* callee_of(const Memory& memory, const RawFrame& frame) {
        if (!holds(frame.code, units_in(&codes_.at(frame.code).fields), frame.pc)) {
            codes_.verify(memory, frame.code);
        }
        const KnownCode& known = codes_.at(frame.code);
        const std::uint16_t slot =
            known.code.at(calling_op(known.code, known.op_at(frame.pc))).callee_slot;
        if (slot == 0) {
            return nullptr;
        }
        const auto* slots = &frame.address->localsplus[0] + slot;
        const PyObject* first = object_in(memory.read(slots - 1));
        const PyObject* callee = first ? first : object_in(memory.read(slots));
        NativeNames::read_ahead(memory, callee);
        return callee;
    }

    const void* runtime_;
    Codes codes_;
    NativeNames native_names_;
    std::map<Identity, std::string> names_;
    std::vector<RawFrame> frames_;
    std::deque<std::string> natives_;
    unsigned failures_ = 0; ///< Copies of a running thread's stack since one was last described.
};

void check_version(const remote::Target& target) {
    const auto* address = as<unsigned long>(target.symbol("Py_Version"));
    if (!address) {
        throw std::runtime_error("is a CPython older than 3.11, which opscope cannot read");
    }
    const unsigned long version = target.memory().read(address);
    if (version >> 16 != PY_VERSION_HEX >> 16) {
        throw std::runtime_error("is CPython " + std::to_string(version >> 24) + "." +
                                 std::to_string(version >> 16 & 0xff) +
                                 ", which this opscope was not built for: build it with "
                                 "-Dpythons=PATH, where PATH is that python");
    }
    if (python_offsets.is_free_threaded != 0 &&
        target.memory().read(at_offset<std::uint64_t>(target.symbol("_PyRuntime"),
                                                      python_offsets.is_free_threaded)) != 0) {
        throw std::runtime_error("is a free-threaded CPython, which opscope cannot read");
    }
}

} // namespace
} // namespace opscope::python::outside

opscope::remote::Reader* opscope_make_reader(opscope::remote::Target& target) {
    opscope::python::outside::check_version(target);
    return new opscope::python::outside::PythonReader(target);
}
