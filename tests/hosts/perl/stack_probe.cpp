// An XS function `stack(pid)`: the stack as the host reads it, in a forked child or, for pid 0, in
// this process. It returns a line for each frame: the addresses of its root and of its first op.
#include "tests/hosts/other_process.hpp"

// Last, for the sake of Perl's macros.
#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl {
namespace {

template <class Memory>
std::string lines_of(FrameWalkIn<Memory> walk) {
    std::string lines = walk.is_at_start() ? "at its start\n" : "";
    for (; walk.key() != 0; walk.next()) {
        lines += std::to_string(word(walk.root())) + " " + std::to_string(word(walk.entrance()));
        lines += '\n';
    }
    return lines;
}

} // namespace

extern "C" [[gnu::visibility("default")]] void stack(pTHX_ CV* /*unused*/) {
    dXSARGS;
    const auto pid = static_cast<pid_t>(items > 0 ? SvIV(ST(0)) : 0);
    const std::string lines = pid == 0 ? lines_of(FrameWalk(aTHX, true))
                                       : lines_of(FrameWalkIn(aTHX, true, OtherProcess{pid}));
    XSRETURN_PV(lines.c_str());
}

} // namespace opscope::perl
