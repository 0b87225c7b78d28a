#include "hosts/python/opcodes.hpp"
#include "hosts/python/vm.hpp"
// Python's header must come first.
#include "hosts/python/known_program.hpp"
#include "hosts/python/unrecorded.hpp"
#include "lineinfo/hash.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace opscope::python {
namespace {

// It has calls from Python and from C, a generator, a closure, an exception, and enough rounds for
// ops to be specialised. It uses no builtin, since the program may have replaced any. It leaves no
// garbage for the collector.
constexpr const char* source = R"(
def pairs(n):
    yield n, -n
    yield [n, 1.5]
def work(n, *rest, step=1):
    scale = lambda x: x * n
    total = ~n
    for a, b in pairs(n):
        total += scale(a) - b if a is n else 0
    names = {"n": n, "text": f"{n:3}"[1:] + "x"}
    try:
        names[step] = names["missing"]
    except error:
        del names["n"]
    items = [*rest, {n, step}]
    items.append(n in names or not items)
    [n].sort(key=scale)
    while n > 2040 and total:
        n -= step
    return total
def main(rounds):
    while rounds:
        work(rounds, 1, step=2)
        rounds = rounds >> 1
main(2048)
)";
constexpr std::uint64_t rounds = 12;

/// The JIT's code does not go through the table.
bool has_jit() {
    if (PY_MINOR_VERSION == 13) {
        // Only a build with the JIT has this function.
        using GetOptimizer = PyObject* (*)();
        for (const char* name : {"PyUnstable_GetOptimizer", "_Py_GetOptimizer"}) {
            if (void* function = dlsym(RTLD_DEFAULT, name)) {
                return Owned(reinterpret_cast<GetOptimizer>(function)()) != nullptr;
            }
        }
    }
    PyObject* jit = PY_MINOR_VERSION >= 14 ? PySys_GetObject("_jit") : nullptr;
    return jit && Owned(PyObject_CallMethod(jit, "is_enabled", nullptr)).get() == Py_True;
}

class PythonProgram final : public KnownProgram {
public:
    const void* interpreter() const override {
        // A function's own address may be that of a jump to it, in the program that loaded us.
        return reinterpret_cast<const void*>(PyCode_Type.tp_repr);
    }
    std::size_t table_size() const override { return opcodes.size(); }
    bool is_table_writable() const override { return PY_MINOR_VERSION >= 15; }

    std::vector<Count> run() override {
        const Unrecorded unrecorded;
        if (has_jit()) {
            throw std::runtime_error("Python's JIT is on");
        }
        globals_.reset(Py_BuildValue("{sO}", "error", PyExc_KeyError));
        const Owned code(Py_CompileString(source, "<opscope>", Py_file_input));
        const Owned result(globals_ && code
                               ? PyEval_EvalCode(code.get(), globals_.get(), globals_.get())
                               : nullptr);
        if (!result && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) {
            PyErr_SetInterrupt(); // It was meant for the program.
        }
        if (globals_) {
            PyDict_Clear(globals_.get());
        }
        if (!result) {
            throw std::runtime_error("the wrapper's self-check could not be run");
        }
        return {{UNARY_INVERT, rounds},  {UNARY_NEGATIVE, rounds}, {BUILD_SET, rounds},
                {DELETE_SUBSCR, rounds}, {PUSH_EXC_INFO, rounds},  {IS_OP, 2 * rounds}};
    }

    std::optional<Truth> truth(unsigned opcode) const override {
        const Frame* frame = current_frame(PyThreadState_Get());
        const bool is_ours =
            frame && !is_shim(*frame) && globals_ && frame->f_globals == globals_.get();
        return is_ours && !opcodes[opcode].announces ? std::optional(Truth{word(frame)})
                                                     : std::nullopt;
    }

    bool is_pc(Address value, unsigned opcode) const override {
        const PyCodeObject* code = code_of(*current_frame(PyThreadState_Get()));
        const std::size_t offset = value - word(bytecode_of(code));
        if (offset % sizeof(Unit) != 0 || offset / sizeof(Unit) >= units_in(code)) {
            return false;
        }
        const Opcode& found = opcodes[bytecode_of(code)[offset / sizeof(Unit)].opcode];
        return found.announces || found.number == opcodes[opcode].number;
    }

private:
    Owned globals_;
};

} // namespace

std::unique_ptr<KnownProgram> make_known_program() {
    return std::make_unique<PythonProgram>();
}

} // namespace opscope::python
