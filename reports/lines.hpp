// Sums a profile's sites by line and by opcode.
#pragma once

#include "profile/profile.hpp"

#include <vector>

namespace opscope::reports {

using profile::Cost;
using profile::Index;
using profile::no_index;
using profile::Profile;

struct Line {
    Index file = 0;
    std::uint32_t line = 0;
    Index function = 0;     ///< Where several share the line, that of its most executed op.
    std::uint64_t hits = 0; ///< The count of its most executed op.
    Cost self;
};

struct Opcode {
    Index op = 0;
    Cost self;
};

/// For each function, whether its sites count. Empty means that all do.
using Kept = std::vector<bool>;

/// The lines that ran, in order of file index and line.
std::vector<Line> by_line(const Profile& profile, const Kept& kept = {});

/// As `by_line`, but a line comes once for each function that has code on it. It leaves out
/// natives, unless it is `with_natives`.
std::vector<Line> by_line_and_function(const Profile& profile, bool with_natives = false);

/// The opcodes that ran, in order of index.
std::vector<Opcode> by_opcode(const Profile& profile, const Kept& kept = {});

/// The sites that ran, in order of file index, line, function and offset.
std::vector<Index> sites_by_line(const Profile& profile, const Kept& kept = {});

/// False where the mode knows only functions.
inline bool has_sites(const Profile& profile) {
    return profile.measured.has(Metric::ops) || profile.measured.op_time;
}

/// Throws `std::runtime_error` if the profile's format keeps no call tree.
void require_tree(const Profile& profile);

/// False for pprof text, which does not say where in its function an op is.
bool has_offsets(const Profile& profile);

/// False for a function with no calls and no cost, which reports leave out.
bool ran(const profile::Function& function);

} // namespace opscope::reports
