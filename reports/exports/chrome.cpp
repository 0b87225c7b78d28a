// The Trace Event format, for Perfetto and Chrome's performance panel.
#include "profile/thread_starts.hpp"
#include "reports/exports/exports.hpp"
#include "reports/json_writer.hpp"
#include "reports/stacks.hpp"
#include "reports/text.hpp"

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

double microseconds(std::uint64_t grains) {
    return static_cast<double>(grains) * (grain_ns / 1000.0);
}

const std::vector<Span>& spans_of(const Thread& thread) {
    return thread.frames.empty() ? thread.timeline : thread.frames;
}

class ChromeWriter {
public:
    ChromeWriter(const Profile& profile, std::ostream& out)
        : profile_(profile), labels_(function_labels(profile)), json_(out) {
        for (const profile::File& file : profile.files) {
            files_.push_back(valid_utf8(file.name));
        }
    }

    void write() {
        json_.object([&] {
            json_.field("displayTimeUnit", "ns");
            json_.key("traceEvents").array([&] {
                const auto starts = thread_starts(profile_);
                for (std::size_t i = 0; i < starts.size(); ++i) {
                    if (!spans_of(profile_.threads[i]).empty()) {
                        write_thread(profile_.threads[i], starts[i].value_or(0));
                    }
                }
            });
        });
    }

private:
    /// A pid and a tid.
    using Track = std::pair<std::uint64_t, std::uint64_t>;

    /// Merged runs may have no pid, or the same one, and must not share a track.
    Track new_track(const Thread& thread) {
        Track track{std::max(thread.pid, 1U), std::uint64_t{thread.number} + 1};
        while (!tracks_.insert(track).second) {
            track.first = tracks_.rbegin()->first + 1;
        }
        return track;
    }

    void write_common_fields(std::string_view phase, std::string_view category, Track track) {
        json_.field("ph", phase);
        json_.field("cat", category);
        json_.field("pid", track.first);
        json_.field("tid", track.second);
    }

    void write_name(Track track, std::string_view kind, std::string_view name) {
        json_.on_new_line().object([&] {
            write_common_fields("M", "__metadata", track);
            json_.field("ts", 0);
            json_.field("name", kind);
            json_.key("args").object([&] { json_.field("name", valid_utf8(name)); });
        });
    }

    void write_span(Track track, Index function, std::uint64_t start, std::uint64_t end) {
        json_.on_new_line().object([&] {
            write_common_fields("X", "opscope", track);
            json_.field("ts", microseconds(start));
            json_.field("dur", microseconds(end - start));
            const bool is_guest = function != no_index;
            json_.field("name",
                        is_guest ? std::string_view(labels_[function]) : "[outside guest code]");
            json_.key("args").object([&] {
                if (is_guest) {
                    json_.field("file", files_[profile_.functions[function].file]);
                    json_.field("line", profile_.functions[function].line);
                }
            });
        });
    }

    void write_thread(const Thread& thread, std::uint64_t origin) {
        const Track track = new_track(thread);
        write_name(track, "process_name", profile_.command);
        write_name(track, "thread_name",
                   thread.name.empty() ? fmt::format("thread {}", thread.number) : thread.name);
        for (const Span& span : spans_of(thread)) {
            const std::uint64_t start = in_grains(origin) + in_grains(span.start_ns);
            const std::uint64_t end =
                in_grains(origin) + in_grains(span.start_ns + span.duration_ns);
            if (end > start) {
                write_span(track, span.function, start, end);
            }
        }
    }

    const Profile& profile_;
    std::vector<std::string> labels_;
    std::vector<std::string> files_;
    JsonWriter json_;
    std::set<Track> tracks_;
};

} // namespace

void write_chrome(const Profile& profile, std::ostream& out) {
    if (std::ranges::all_of(profile.threads, [](const auto& it) { return spans_of(it).empty(); })) {
        throw std::runtime_error(
            fmt::format("chrome needs a timeline, and this profile (mode {}) has none: record with "
                        "'opscope run -f trace', or with -m sample for a long run",
                        name_of(profile.mode)));
    }
    ChromeWriter(profile, out).write();
    out << '\n';
}

} // namespace opscope::reports
