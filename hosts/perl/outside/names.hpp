// Reads names out of a Perl in another process. All throw `remote::Unreadable`.
#pragma once

#include "remote/memory.hpp"

#include "hosts/perl/vm.hpp"

namespace opscope::perl::outside {

using remote::expect;
using remote::Memory;

/// `Package::name`.
std::string name_of_sub(const Memory& memory, const CV* code);

std::string file_of(const Memory& memory, const COP* statement);

/// Empty unless it holds a string.
std::string text_of(const Memory& memory, const SV* scalar);

/// The sub that an `entersub` op would call for this value; null if that cannot be told.
const CV* sub_in(const Memory& memory, const SV* value);
bool is_xs(const Memory& memory, const CV* code);

} // namespace opscope::perl::outside
