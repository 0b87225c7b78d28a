// The Trace Event format, for Perfetto and Chrome's performance panel.
#include "reports/exports/exports.hpp"
#include "reports/exports/json.hpp"
#include "reports/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>
#include <stdexcept>

namespace opscope::reports {
namespace {

using profile::Span;
using profile::Thread;

/// Viewers add `ts` and `dur` as floating-point microseconds, and drop a frame that then seems to
/// outlast its caller. Eighths of a microsecond add up exactly.
constexpr std::uint64_t grain_ns = 125;

std::uint64_t in_grains(std::uint64_t ns) {
    return (ns + grain_ns / 2) / grain_ns;
}

std::string microseconds(std::uint64_t grains) {
    return fmt::format("{}.{:03}", grains * grain_ns / 1000, grains * grain_ns % 1000);
}

const std::vector<Span>& spans_of(const Thread& thread) {
    return thread.frames.empty() ? thread.timeline : thread.frames;
}

/// The fields that all events of a function share; the last is for time outside guest code.
std::vector<std::string> describe_functions(const Profile& profile) {
    std::vector<std::string> fields = function_labels(profile);
    for (std::size_t i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        fields[i] = fmt::format(R"("name":{},"args":{{"file":{},"line":{}}})", json_text(fields[i]),
                                json_string(profile.files[function.file].name), function.line);
    }
    fields.back() = R"("name":"[outside guest code]","args":{})";
    return fields;
}

class Writer {
public:
    Writer(const Profile& profile, std::ostream& out)
        : profile_(profile), functions_(describe_functions(profile)), out_(out) {}

    void write() {
        out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
        for (const Thread& thread : profile_.threads) {
            if (!spans_of(thread).empty()) {
                write_thread(thread);
            }
        }
        out_ << "]}\n";
    }

private:
    /// Merged runs may have no pid, or the same one, and must not share a track.
    std::string new_track(const Thread& thread) {
        const std::uint64_t tid = std::uint64_t{thread.number} + 1;
        std::uint64_t pid = std::max(thread.pid, 1U);
        while (!tracks_.emplace(pid, tid).second) {
            pid = tracks_.rbegin()->first + 1;
        }
        return fmt::format(R"("pid":{},"tid":{})", pid, tid);
    }

    void write_name(std::string_view track, std::string_view kind, std::string_view name) {
        out_ << separator_
             << fmt::format(R"({{"ph":"M","cat":"__metadata","ts":0,{},"name":"{}",)"
                            R"("args":{{"name":{}}}}})",
                            track, kind, json_string(name));
        separator_ = ",\n";
    }

    void write_thread(const Thread& thread) {
        const std::string track = new_track(thread);
        write_name(track, "process_name", profile_.command);
        write_name(track, "thread_name",
                   thread.name.empty() ? fmt::format("thread {}", thread.number) : thread.name);
        for (const Span& span : spans_of(thread)) {
            const std::uint64_t start = in_grains(span.start_ns);
            const std::uint64_t end = in_grains(span.start_ns + span.duration_ns);
            if (end > start) {
                const auto function = std::min<std::size_t>(span.function, functions_.size() - 1);
                out_ << separator_
                     << fmt::format(R"({{"ph":"X","cat":"opscope","ts":{},"dur":{},{},{}}})",
                                    microseconds(start), microseconds(end - start), track,
                                    functions_[function]);
            }
        }
    }

    const Profile& profile_;
    std::vector<std::string> functions_;
    std::ostream& out_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> tracks_;
    const char* separator_ = "\n";
};

} // namespace

void write_chrome(const Profile& profile, std::ostream& out) {
    if (std::ranges::all_of(profile.threads, [](const auto& it) { return spans_of(it).empty(); })) {
        throw std::runtime_error(
            fmt::format("chrome needs a timeline, and this profile (mode {}) has none: record with "
                        "'opscope run -f trace', or with -m sample for a long run",
                        name_of(profile.mode)));
    }
    Writer(profile, out).write();
}

} // namespace opscope::reports
