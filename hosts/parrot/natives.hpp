// Sees calls of C functions and of the methods that PMCs have in C, and names them.
#pragma once

#include "runcore/record/recorder.hpp"

// Last, for the sake of its macros.
#include "hosts/parrot/vm.hpp"

namespace opscope::parrot {

/// From now on, those that `interp` makes on the calling thread are told to `recorder`.
void follow_natives(Interp* interp, Recorder& recorder);

} // namespace opscope::parrot
