#include "hosts/python/paths.hpp"

namespace opscope::python {
namespace {

/// The op that does the work of a dispatch at `pc`. On 3.11 a specialised PRECALL makes the call
/// itself. So a CALL is counted with its PRECALL, and gets the time and the callees of both.
const Unit* working_op([[maybe_unused]] const Code& code, const Unit* pc) {
#if PY_MINOR_VERSION == 11
    if (code.at(pc).opcode == PRECALL) {
        return pc + code.at(pc).size;
    }
#endif
    return pc;
}

/// A loop that ends jumps past these, unless it has been specialised for a generator.
bool ends_loop([[maybe_unused]] const Code& code, [[maybe_unused]] const Unit* pc) {
#if PY_MINOR_VERSION >= 12
    return code.at(pc).opcode == END_FOR ||
           (PY_MINOR_VERSION == 13 && pc > code.begin() && code.at(pc - 1).opcode == END_FOR);
#else
    return false;
#endif
}

/// The op after `last`, if `last` has run that too: as a superinstruction does, a comparison that
/// jumps, an append that stores or pops, and a branch that steps over its NOT_TAKEN. Otherwise
/// null.
const Unit* absorbed_op(const Code& code, const Unit* last, const Unit* pc) {
    const Unit* next = last + code.at(last).size;
    return !code.leads_to(last, pc) && next < code.end() && code.leads_to(last, next) &&
                   code.leads_to(next, pc)
               ? next
               : nullptr;
}

} // namespace

void trace_path(const Code& code, const Unit* from, const Unit* pc, unsigned opcode, Path& path) {
    if (pc == from && !code.leads_to(pc, pc)) {
        path.subject = pc;
        path.is_retry = true;
        return;
    }
    path.form = opcodes[opcode].form;
    path.subject = path.form.empty() ? nullptr : pc;
    if (from == nullptr && pc == code.start()) {
        for (const Unit* op = code.begin(); op < pc; op += code.at(op).size) {
            path.ops.push_back(op);
        }
    } else if (from != nullptr) {
        const Unit* last = working_op(code, from);
        if (pc == last && last != from) {
            return;
        }
        if (const Unit* absorbed = absorbed_op(code, last, pc)) {
            path.ops.push_back(absorbed);
        }
    }
    if (!ends_loop(code, pc)) {
        path.ops.push_back(pc);
    }
    if (working_op(code, pc) != pc) {
        path.ops.push_back(working_op(code, pc));
    }
    path.operand = code.at(working_op(code, pc)).callee_slot;
}

} // namespace opscope::python
