// Sees calls of C functions and of the methods that PMCs have in C, and names them.
#pragma once

#include "runcore/record/recorder.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/vm.hpp"

namespace opscope::parrot {

/// Has `recorder` told of each such call that `interp` makes on the calling thread.
void follow_natives(Interp* interp, Recorder& recorder);

} // namespace opscope::parrot
