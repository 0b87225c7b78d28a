#include "hosts/python/tracer.hpp"

#include "hosts/python/instrumentation.hpp"
#include "hosts/python/names.hpp"
#include "hosts/python/natives.hpp"

namespace opscope::python {
namespace {

[[gnu::noinline]] const Code& decode(PyCodeObject* object, Recorder& recorder) {
    const Untimed scope = recorder.untimed();
    const KeepException keep;
    keep_op_listeners(object);
    // Unlike the live bytecode, this copy has no instrumentation in it.
    const Owned plain(PyCode_GetCode(object));
    const std::lock_guard lock(profiler().mutex());
    return profiler().codes().add(
        object, plain ? reinterpret_cast<const Unit*>(PyBytes_AS_STRING(plain.get()))
                      : bytecode_of(object));
}

/// While an exception is thrown through `yield from` or `await`, the waiting generators are linked
/// into the stack, though they do not run and raise no events.
bool is_suspended(const Frame& frame, const Code& code) {
    const std::uint8_t opcode = code.at(code.op_around(pc_of(frame))).opcode;
    return frame.owner == FRAME_OWNED_BY_GENERATOR && (opcode == YIELD_VALUE || opcode == RESUME);
}

} // namespace

Tracer& Tracer::open() {
    return open_for_system_thread(current_);
}

void Tracer::describe(Pc pc, SiteInfo& site) {
    top().code->describe(static_cast<const Unit*>(pc), site);
}

inline const Code& Tracer::code_for(const Frame& frame) {
    PyCodeObject* object = code_of(frame);
    const Code* known = profiler().codes().find(object);
    return known ? *known : decode(object, recorder());
}

template <Plan P>
inline void Tracer::push(Frame& frame, Entry entry) {
    Frame* caller = started(frame.previous);
    if (caller != top().frame) [[unlikely]] {
        resynchronise(caller);
        locate_top();
    }
    bool nested = caller == nullptr;
    if (nested) {
        set_state(PyThreadState_Get());
    }
    if (caller != nullptr && counts_ops_) {
        // The interpreter also calls properties and `__getitem__` without going through C.
        nested = is_called_from_c(frame) || recorder().site().traits->kind == OpKind::plain;
    } else if (caller != nullptr) {
        recorder().locate(top().code->op_around(pc_of(*caller)));
    }
    const Code& code = code_for(frame);
    Function& function = function_of(code, code_of(frame));
    if (nested) {
        recorder().push_nested(word(&frame), function, entry);
    } else if (recorder().is_in<P>()) [[likely]] {
        recorder().push<P>(word(&frame), function, entry);
    } else {
        recorder().push(word(&frame), function, entry);
    }
    note_push(frame, code);
}

template <Plan P>
void Tracer::enter(Frame& frame) {
    const PyCodeObject* object = code_of(frame);
    const Unit* resume = pc_of(frame);
    const bool starts = resume == bytecode_of(object) + object->_co_firsttraceable;
    recorder().poll();
    push<P>(frame, starts ? Entry::start : Entry::resume);
    if (counts_ops_) {
        // The ops that set up cells and generators ran before the frame was shown to anyone.
        const Code& code = *top().code;
        for (const Unit* pc = starts ? bytecode_of(object) : resume; pc < resume;
             pc += code.at(pc).size) {
            recorder().step(pc);
        }
        if (!recorder().try_step<P>(resume)) {
            recorder().step(resume);
        }
    }
}

#define INSTANTIATE(P) template void Tracer::enter<P>(Frame&);
OPSCOPE_EACH_OP_HOOK_PLAN(INSTANTIATE)
OPSCOPE_EACH_CALL_HOOK_PLAN(INSTANTIATE)

void Tracer::enter_to_throw(Frame& frame) {
    recorder().poll();
    push<any_plan>(frame, Entry::resume);
}

void Tracer::leave_slow_path(Frame& frame) {
    recorder().poll();
    follow(frame);
    std::size_t kept = depth() - 1;
    while (at_depth(kept).is_relay) {
        --kept;
    }
    unwind_to(kept);
}

void Tracer::call_if_native(const Unit* op, PyObject* callee) {
    if (const NativeKey key = recorder().plan().names_natives() ? native_key(callee) : 0) {
        recorder().locate(counts_ops_ ? nullptr : op);
        recorder().call_native(key, [&] { return native_name(callee); });
    }
}

/// The top frame is about to run the op at its pc.
void Tracer::look_for_native(const Frame& frame) {
    if (const std::uint16_t slot = top().code->at(pc_of(frame)).callee_slot) {
        call_if_native(pc_of(frame), callee_in(frame, slot));
    }
}

void Tracer::on_call(Frame& frame, PyObject* callee) {
    on_native_return(frame);
    const Unit* op = top().code->op_around(pc_of(frame));
    if (top().code->at(op).callee_slot != 0) {
        call_if_native(op, PyMethod_Check(callee) ? PyMethod_GET_FUNCTION(callee) : callee);
    }
}

void Tracer::on_native_return(Frame& frame) {
    recorder().poll();
    follow(frame);
    recorder().leave_native();
}

void Tracer::on_op_in_mode_calls(Frame& frame) {
    on_native_return(frame);
    look_for_native(frame);
}

void Tracer::step_past_prefix(const Unit* pc) {
    while (top().code->at(pc).opcode == EXTENDED_ARG) {
        recorder().step(++pc);
    }
}

/// The depth of `frame`; 0 if it is not among the top few, which bounds the cost of the search.
std::size_t Tracer::depth_near_top(const Frame& frame) const {
    constexpr std::size_t reach = 16;
    for (std::size_t found = depth(); found > 0 && found + reach > depth(); --found) {
        const Activation& known = at_depth(found);
        if (known.frame == &frame && known.code == profiler().codes().find(code_of(frame))) {
            return found;
        }
    }
    return 0;
}

/// Makes `innermost` the top frame, pushing the frames that began or were resumed with no event.
void Tracer::resynchronise(Frame* innermost) {
    recorder().poll();
    Frame* known = innermost;
    std::size_t kept = 0;
    while (known != nullptr && (kept = depth_near_top(*known)) == 0) {
        known = started(known->previous);
    }
    unwind_to(kept);
    if (known == innermost) {
        return;
    }
    snapshot_.start_above(recorder().depth());
    for (Frame* frame = innermost; frame != known;) {
        Frame* const caller = started(frame->previous);
        snapshot_.add_caller({.key = word(frame),
                              .function = &function_of(code_for(*frame)),
                              .code = frame,
                              .is_nested = caller == nullptr});
        frame = caller;
    }
    locate_top();
    match_stack(recorder(), snapshot_, [&](const StackSnapshot::Frame& pushed) {
        const Frame& frame = *static_cast<const Frame*>(pushed.code);
        note_push(frame, code_for(frame));
        top().is_relay = is_suspended(frame, *top().code);
        if (pushed.code != innermost) {
            locate_top();
        }
    });
}

/// Places the call that the top frame, if there is one, is making. That frame must be alive.
void Tracer::locate_top() {
    if (depth() > 0) {
        recorder().locate(top().code->op_around(pc_of(*top().frame)));
    }
}

void warn_if_python(PyObject* hook) {
    if (hook != nullptr && (PyFunction_Check(hook) || PyMethod_Check(hook))) {
        profiler().session().warn("the program has a trace, profile or monitoring function, and "
                                  "Python hides what runs inside one: that code is not recorded");
    }
}

} // namespace opscope::python
