// Names Parrot's subs, and turns its strings into text.
#pragma once

#include <string>

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/vm.hpp"

namespace opscope::parrot {

/// Parrot's own stream has a Latin-1 name as it is, so ours does too. All other text is UTF-8.
enum class Latin1 : bool { convert, keep };

std::string text_of(Interp* interp, const STRING* string, Latin1 latin1 = Latin1::convert);

/// The language, the namespaces and the sub: `parrot;Foo;bar`.
std::string full_name(Interp* interp, const Sub& sub, Latin1 latin1);

} // namespace opscope::parrot
