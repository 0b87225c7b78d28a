// The one model of a profile: every reader makes it, and every report is a function of it.
#pragma once

#include "profile/cost.hpp"

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::profile {

/// A position in one of the profile's tables.
using Index = std::uint32_t;
inline constexpr Index no_index = std::numeric_limits<Index>::max();

/// All text in the model is raw bytes: escaping is the job of whatever shows it.
struct Function {
    std::string name;
    Index file = 0;
    std::uint32_t line = 0;
    std::uint64_t calls = 0; ///< Starts, not resumes: 0 if it was running when recording began.
    Cost self;
    Cost inclusive;                 ///< Counts a recursive function once.
    bool is_native = false;         ///< Only after `natives_as_functions`.
    std::uint32_t variant = 0;      ///< See `opscope::FunctionInfo`.
    std::uint32_t twins_before = 0; ///< How many others differ from it only by a lower `variant`.
};

/// The specialised ops that ran in place of a site's plain op, and how often each did.
using Forms = std::map<std::string, std::uint64_t>;

struct Site {
    Index function = 0;
    Index file = 0;
    Index op = 0;
    Index annotations = 0;
    std::uint32_t offset = 0;
    std::uint32_t line = 0;
    Cost self; ///< `Metric::ops` is how often it ran.
    std::uint64_t escapes = 0;
    std::uint64_t retries = 0; ///< How often the VM stopped here to try to specialise the op.
    Forms forms{};
    /// The part of `self` that `natives_as_functions` has moved from its function to natives.
    Cost in_natives{};

    [[nodiscard]] Cost outside_natives() const {
        Cost rest = self;
        return rest -= in_natives;
    }
};

/// All calls of one function from one site.
struct Call {
    Index caller = no_index; ///< `no_index` for a call from outside guest code.
    Index callee = 0;
    std::uint32_t line = 0; ///< Of the calling site; 0 if unknown.
    std::uint32_t offset = 0;
    std::uint64_t count = 0;
    /// Nothing for a call made while the callee was already on the stack, so the calls into a
    /// function sum to its inclusive cost.
    Cost inclusive;
    Index via = no_index; ///< The native that the caller was in, and that made the calls.
    /// After `natives_as_functions`, where the caller is a native: the function that called that.
    Index behind = no_index;

    /// The function that `line` and `offset` lie in.
    [[nodiscard]] Index place() const { return behind == no_index ? caller : behind; }
};

/// A node of the calling-context tree, with recursion folded. Parents come before children.
///
/// A function's self cost includes the natives that it calls. In the tree, each has a node under
/// the function's own, with the same `function`. What the native calls back lies under that.
struct Node {
    Index parent = no_index;
    Index function = no_index; ///< `no_index` is `[truncated]`: paths that did not fit.
    std::uint64_t calls = 0;
    Cost self;
    Index native = no_index;
    Index site = no_index; ///< The one that calls the native.

    [[nodiscard]] bool is_native() const { return native != no_index; }
};

/// How well a figure is known, from best to worst.
enum class Precision : std::uint8_t { counted, at_most, unknown };

/// Two opcodes that ran one after the other in the same frame.
struct Pair {
    Index first = 0;
    Index second = 0;
    std::uint64_t count = 0;
    /// The part of `count` in which the two were neighbours in the code.
    std::uint64_t adjacent = 0;
    Precision precision = Precision::counted; ///< Of `adjacent`.
};

/// A stretch of a timeline.
struct Span {
    std::uint64_t start_ns = 0;
    std::uint64_t duration_ns = 0;
    Index function = no_index; ///< `no_index` is time outside guest code.
};

struct Thread {
    std::uint32_t pid = 0; ///< 0 if unknown.
    std::uint32_t number = 0;
    std::string name;
    Cost self;
    std::vector<Span> timeline; ///< From its own start. Empty where there is none.
    /// Activations, which nest, in the order in which they began. See `ReadOptions::keep_frames`.
    std::vector<Span> frames{};
    std::uint64_t slot_ns = 0;  ///< The shortest stretch that its timeline can show.
    std::uint64_t start_ns = 0; ///< Since the epoch; 0 if unknown. See `thread_starts`.
    std::string run{};          ///< The same in all threads of one `opscope run`.
};

/// A figure is 0 if it is unknown.
struct Process {
    std::uint64_t start_ns = 0; ///< Since the epoch.
    std::uint64_t elapsed_ns = 0;
    std::uint64_t peak_bytes = 0;
    std::string run{};
    std::uint64_t discarded_stacks = 0; ///< They changed while they were read from outside.
};

struct File {
    std::string name;
    std::string source;         ///< As it was when it ran; empty if it was not kept.
    bool is_other_text = false; ///< What goes by this name is not what ran, so none is kept.
};

/// Whether a file's name is that of code which the program made as it ran, such as `<string>`.
inline bool is_generated_code(std::string_view file) {
    return file.find_first_of("<([") == 0;
}

using Annotations = std::map<std::string, std::string>;

/// How one or more of a profile's runs saw their ops.
struct RunMethod {
    std::string language;
    std::string method;     ///< `wrapper`, `hook` or `remote`.
    std::string no_wrapper; ///< Why the hook took over; empty if it was chosen.
    Mode mode = Mode::timed;

    [[nodiscard]] bool is_hook() const { return method == "hook"; }
    [[nodiscard]] bool is_remote() const { return method == "remote"; }
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 objects to a 0 in generated code.
    auto operator<=>(const RunMethod&) const = default;
};

struct Profile {
    std::string command;
    Mode mode = Mode::timed;
    std::string clock = "wall";
    Measured measured;
    bool complete = true;          ///< False if a run was killed, is still going, or is cut.
    bool calls_inferred = false;   ///< Read from pprof text, which has only context switches.
    bool inclusive_only = false;   ///< Self costs are unknown, and `total` is the longest call's.
    bool has_forms = false;        ///< A run could see sites' forms and retries.
    bool is_collapsed = false;     ///< Some functions were folded into their callers.
    std::uint32_t runs = 1;        ///< How many processes were merged.
    Cost total;                    ///< The sum of all functions' self costs.
    std::uint64_t overhead_ns = 0; ///< An estimate of how much recorded time was the profiler's.
    bool compensated = false;      ///< That time has been taken out of every cost.
    std::map<std::string, std::string> notes; ///< What the recorder noted, such as `language`.
    std::vector<std::string> warnings;        ///< For the user, from recording or reading.
    std::set<RunMethod> methods;
    std::optional<Metric> chosen_metric; ///< What the user asked reports to rank by.

    std::vector<File> files;
    std::vector<std::string> ops;
    std::vector<std::string> natives;
    std::vector<Annotations> annotations{{}}; ///< The first set is the empty one.
    std::vector<Function> functions;
    std::vector<Site> sites;
    std::vector<Call> calls;
    std::vector<Node> tree;
    std::vector<Pair> pairs;
    std::vector<Thread> threads;
    std::vector<Process> processes; ///< Of the runs whose format tells.

    /// Empty if there is no such note.
    [[nodiscard]] std::string note(const std::string& key) const {
        const auto found = notes.find(key);
        return found == notes.end() ? "" : found->second;
    }
};

/// For each node of the tree, its cost and that of all the nodes beneath it.
std::vector<Cost> inclusive_costs_of_nodes(const Profile& profile);

/// Whether each node is the first of its function on its path.
std::vector<bool> outermost_nodes(const Profile& profile);

/// Calls `change` with every cost that the profile has.
void for_each_cost(Profile& profile, const std::function<void(Cost&)>& change);

/// Cuts or raises the inclusive costs and those of the tree, so that they fit the self costs.
void fit_to_self_costs(Profile& profile);

/// Throws `std::runtime_error`, naming the rule, if an index dangles or the sums disagree.
void validate(const Profile& profile);

} // namespace opscope::profile
