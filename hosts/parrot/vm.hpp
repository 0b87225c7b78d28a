// Parrot's headers, and short ways to the parts of a context that the host reads.
#pragma once

// A runcore reads the interpreter's structure, which only the core is shown.
#define PARROT_IN_CORE

extern "C" {
#include <parrot/parrot.h>

#include <parrot/runcore_api.h>
#include <pmc/pmc_continuation.h>
#include <pmc/pmc_namespace.h>
#include <pmc/pmc_proxy.h>
#include <pmc/pmc_sub.h>
}

namespace opscope::parrot {

using Sub = Parrot_Sub_attributes;

inline bool is_null(const PMC* pmc) {
    return pmc == nullptr || pmc == PMCNULL;
}

inline Parrot_Context& fields(PMC* context) {
    return *CONTEXT_STRUCT(context);
}

/// Null for a context that runs no bytecode, such as an interpreter's first.
inline const Sub* sub_of(Interp* interp, PMC* context) {
    PMC* pmc = fields(context).current_sub;
    const Sub* sub = nullptr;
    if (!is_null(pmc)) {
        PMC_get_sub(interp, pmc, sub);
    }
    return sub && sub->seg ? sub : nullptr;
}

inline const opcode_t* first_op(const Sub& sub) {
    return sub.seg->base.data + sub.start_offs;
}

inline bool holds(const PackFile_ByteCode& segment, const opcode_t* pc) {
    return pc >= segment.base.data && pc < segment.base.data + segment.base.size;
}

} // namespace opscope::parrot
