#include "reports/exports/callgrind.hpp"

#include "profile/call_files.hpp"
#include "reports/lines.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <tuple>

namespace opscope::reports {
namespace {

using namespace profile;

/// Callgrind's name for no file: its readers do not look for the source.
constexpr std::string_view no_file = "???";

/// Readers trim a name, which would join `a` and `a `, and take `(1)` alone as a reference.
std::string spelled(std::string_view bytes) {
    std::string name = printable(bytes);
    if (name.ends_with(' ')) {
        name.replace(name.size() - 1, 1, "\\x20");
    }
    if (name.starts_with(' ')) {
        name.replace(0, 1, "\\x20");
    }
    return name.empty() ? std::string(no_file) : name;
}

/// Spells a name out the first time, and gives only its number after that.
class NameTable {
public:
    void add(std::string name) { names_.push_back(std::move(name)); }

    std::string operator()(Index index) {
        const auto [entry, is_new] = numbers_.try_emplace(index, numbers_.size() + 1);
        return is_new ? fmt::format("({}) {}", entry->second, names_[index])
                      : fmt::format("({})", entry->second);
    }

private:
    std::vector<std::string> names_;
    std::map<Index, std::size_t> numbers_;
};

struct Position {
    Index file;
    std::uint32_t line;
    std::uint32_t offset;

    bool operator<(const Position& other) const {
        return std::tie(file, line, offset) < std::tie(other.file, other.line, other.offset);
    }
};

struct Block {
    std::map<Position, Cost> costs;
    std::vector<const Call*> calls;
};

/// The metrics that become events. The format needs one at least.
std::vector<Metric> events_of(const Profile& profile) {
    std::vector<Metric> events;
    for (const MetricRow& metric : selectable_metrics) {
        if (profile.measured.has(metric.id)) {
            events.push_back(metric.id);
        }
    }
    return events.empty() ? std::vector{Metric::ops} : events;
}

class CallgrindWriter {
public:
    CallgrindWriter(const Profile& profile, std::ostream& out)
        : profile_(profile), out_(out), root_(static_cast<Index>(profile.functions.size())),
          with_offsets_(has_offsets(profile)), blocks_(profile.functions.size() + 1) {
        name_things();
        gather();
    }

    void write() {
        write_header();
        std::vector<Index> order(root_);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](Index index) { return sort_key(index); });
        write_block(root_);
        for (const Index function : order) {
            write_block(function);
        }
        out_ << "\ntotals:" << events(profile_.total) << '\n';
    }

private:
    [[nodiscard]] std::tuple<std::string_view, std::uint32_t, std::string_view, std::uint32_t>
    sort_key(Index index) const {
        const Function& function = profile_.functions[index];
        return {profile_.files[function.file].name, function.line, function.name, function.variant};
    }

    [[nodiscard]] Index file_of(Index function) const {
        return function == root_ ? static_cast<Index>(profile_.files.size())
                                 : profile_.functions[function].file;
    }

    [[nodiscard]] Index file_of(const Call& call) const {
        return call.caller == no_index   ? file_of(root_)
               : call.behind == no_index ? call_files_.of(call)
                                         : file_of(call.caller);
    }

    void name_things() {
        for (const File& file : profile_.files) {
            files_.add(spelled(file.name));
        }
        files_.add(std::string(no_file));
        // Readers know a function by its file and name alone.
        std::map<std::pair<Index, std::string_view>, int> uses;
        for (const Function& function : profile_.functions) {
            ++uses[{function.file, function.name}];
        }
        for (const Function& function : profile_.functions) {
            const bool shared = uses[{function.file, function.name}] > 1;
            functions_.add(
                spelled(function.name) + (shared ? fmt::format(" (line {})", function.line) : "") +
                (function.twins_before > 0 ? fmt::format(" #{}", function.twins_before + 1) : ""));
        }
        // Readers take the calls into a function as its inclusive cost, so all need a caller.
        functions_.add("(root)");
    }

    void gather() {
        std::vector<Cost> placed(root_);
        for (const Site& site : profile_.sites) {
            if (const Cost cost = site.outside_natives(); cost != Cost{}) {
                blocks_[site.function].costs[{site.file, site.line, site.offset}] += cost;
                placed[site.function] += cost;
            }
        }
        for (Index index = 0; index < root_; ++index) {
            const Function& function = profile_.functions[index];
            Cost rest;
            for (const Metric event : events_) {
                rest[event] = function.self[event] - placed[index][event];
            }
            if (rest != Cost{}) {
                blocks_[index].costs[{function.file, function.line, 0}] += rest;
            }
        }
        for (const Call& call : profile_.calls) {
            blocks_[call.caller == no_index ? root_ : call.caller].calls.push_back(&call);
        }
    }

    void write_header() {
        const Measured& measured = profile_.measured;
        out_ << "# callgrind format\nversion: 1\ncreator: opscope\n";
        if (profile_.runs == 1 && !profile_.threads.empty() && profile_.threads.front().pid != 0) {
            out_ << "pid: " << profile_.threads.front().pid << '\n';
        }
        if (!profile_.command.empty()) {
            out_ << "cmd: " << printable(profile_.command) << '\n';
        }
        out_ << "desc: Mode: " << name_of(profile_.mode) << '\n';
        if (profile_.calls_inferred || !measured.calls) {
            out_ << "desc: Calls: "
                 << (measured.calls ? "inferred from context switches" : "not counted, shown as 1")
                 << '\n';
        }
        if (!profile_.complete) {
            out_ << "desc: Warning: the profile is incomplete\n";
        }
        if (too_short_to_sample(profile_)) {
            out_ << "desc: Warning: the run was too short to sample, so its times say little\n";
        }
        out_ << (with_offsets_ ? "positions: instr line\n" : "positions: line\n");
        std::string keys;
        for (const Metric event : events_) {
            out_ << "event: " << row_of(event).key << " : " << row_of(event).description << '\n';
            keys.append(" ").append(row_of(event).key);
        }
        out_ << "events:" << keys << "\nsummary:" << events(profile_.total) << '\n';
    }

    [[nodiscard]] std::string events(const Cost& cost) const {
        std::string text;
        for (const Metric event : events_) {
            text.append(" ").append(fmt::to_string(cost[event]));
        }
        return text;
    }

    [[nodiscard]] std::string position(std::uint32_t offset, std::uint32_t line) const {
        return with_offsets_ ? fmt::format("{:#x} {}", offset, line) : fmt::to_string(line);
    }

    void write_block(Index function) {
        Block& block = blocks_[function];
        const Index own_file = file_of(function);
        out_ << "\nfl=" << files_(own_file) << "\nfn=" << functions_(function) << '\n';
        std::ranges::sort(block.calls, {}, [&](const Call* call) {
            return std::tuple(call->line, call->offset, sort_key(call->callee));
        });
        write_costs(block, own_file);
        write_calls(block, own_file);
        std::map<std::string_view, Index> other_files;
        for (const Call* call : block.calls) {
            if (const Index file = file_of(*call); file != own_file) {
                other_files.try_emplace(profile_.files[file].name, file);
            }
        }
        for (const auto& [at, cost] : block.costs) {
            if (at.file != own_file) {
                other_files.try_emplace(profile_.files[at.file].name, at.file);
            }
        }
        for (const auto& [name, file] : other_files) {
            out_ << "fi=" << files_(file) << '\n';
            write_costs(block, file);
            write_calls(block, file);
        }
    }

    void write_costs(const Block& block, Index file) {
        for (auto at = block.costs.lower_bound({file, 0, 0});
             at != block.costs.end() && at->first.file == file; ++at) {
            out_ << position(at->first.offset, at->first.line) << events(at->second) << '\n';
        }
    }

    void write_calls(const Block& block, Index file) {
        for (const Call* call : block.calls) {
            if (file_of(*call) == file) {
                write_call(*call);
            }
        }
    }

    /// After `calls=0`, which a mere resume would have, readers take the cost as self cost.
    void write_call(const Call& call) {
        const Function& callee = profile_.functions[call.callee];
        out_ << "cfi=" << files_(callee.file) << "\ncfn=" << functions_(call.callee)
             << "\ncalls=" << std::max<std::uint64_t>(call.count, 1) << ' '
             << position(0, callee.line) << '\n'
             << (call.behind == no_index ? position(call.offset, call.line) : position(0, 0))
             << events(call.inclusive) << '\n';
    }

    const Profile& profile_;
    std::ostream& out_;
    std::vector<Metric> events_ = events_of(profile_);
    CallFiles call_files_{profile_};
    Index root_;
    bool with_offsets_;
    std::vector<Block> blocks_;
    NameTable files_;
    NameTable functions_;
};

} // namespace

void write_callgrind(const profile::Profile& profile, std::ostream& out) {
    CallgrindWriter(profile, out).write();
}

} // namespace opscope::reports
