// Names the subs that Perl makes for a `class`, which have no names of their own.
#pragma once

#include <algorithm>
#include <string_view>

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// `ADJUST` or `(fields)`; empty for any other sub. `code` is an address in `Memory`.
template <class Memory>
std::string_view part_of_class([[maybe_unused]] const Memory& memory,
                               [[maybe_unused]] const CV* code) {
#if PERL_VERSION >= 38
    const XPVCV body = memory.read(memory.read(&code->sv_any));
    HV stash =
        (body.xcv_flags & CVf_IsMETHOD) != 0 && body.xcv_stash ? memory.read(body.xcv_stash) : HV{};
    const xpvhv_aux extra = SvOOK(&stash) ? memory.read(HvAUX(&stash)) : xpvhv_aux{};
    if ((extra.xhv_aux_flags & HvAUXf_IS_CLASS) == 0) {
        return {};
    }
    if (extra.xhv_class_initfields_cv == code) {
        return "(fields)";
    }
    constexpr SSize_t most_blocks = 1000; // Another process's memory may hold any number.
    const AV* blocks = extra.xhv_class_adjust_blocks;
    const SSize_t last = blocks ? memory.read(&memory.read(&blocks->sv_any)->xav_fill) : -1;
    for (SSize_t i = 0; i <= std::min(last, most_blocks); ++i) {
        if (memory.read(memory.read(&blocks->sv_u.svu_array) + i) ==
            reinterpret_cast<const SV*>(code)) {
            return "ADJUST";
        }
    }
#endif
    return {};
}

} // namespace opscope::perl
