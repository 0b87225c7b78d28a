// Decides whether a Parrot records for `opscope run`, or writes the file that its caller expects.
#pragma once

#include "runcore/session/settings.hpp"

namespace opscope::parrot {

/// Tells `opscope run` of a profile that goes elsewhere. Throws as `Settings::resolve` does.
Settings choose_settings(bool asked_for_profiling);

} // namespace opscope::parrot
