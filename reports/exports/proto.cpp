// Google's pprof format. The field numbers are those of its profile.proto.
#include "profile/transform/merge.hpp"
#include "reports/calls.hpp"
#include "reports/exports/exports.hpp"
#include "reports/exports/stack_lines.hpp"
#include "reports/stacks.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <protozero/pbf_builder.hpp>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <optional>
#include <ostream>
#include <unordered_map>

namespace opscope::reports {
namespace {

using protozero::pbf_builder;
using Tag = protozero::pbf_tag_type;

enum class Top : Tag {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    time_nanos = 9,
    duration_nanos = 10,
    comment = 13,
    default_sample_type = 14,
};
enum class ValueType : Tag { type = 1, unit = 2 };
enum class Sample : Tag { location_id = 1, value = 2 };
enum class Mapping : Tag { id = 1, has_functions = 7, has_filenames = 8, has_line_numbers = 9 };
enum class Location : Tag { id = 1, mapping_id = 2, line = 4 };
enum class SourceLine : Tag { function_id = 1, line = 2 };
enum class Function : Tag { id = 1, name = 2, filename = 4, start_line = 5 };

/// With no time in its header, so that equal profiles give equal bytes.
void write_gzip(std::string_view bytes, std::ostream& out) {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    constexpr std::size_t step = 1 << 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    std::string packed;
    std::array<Bytef, step> buffer{};
    for (int status = Z_OK; status == Z_OK;) {
        const std::size_t offered = std::min(bytes.size(), step);
        stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream.avail_in = static_cast<uInt>(offered);
        stream.next_out = buffer.data();
        stream.avail_out = step;
        status = deflate(&stream, offered == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
        bytes.remove_prefix(offered - stream.avail_in);
        packed.append(buffer.data(), stream.next_out);
    }
    deflateEnd(&stream);
    out << packed;
}

/// One of the values that each sample has.
struct Measure {
    std::string type;
    const char* unit;
    std::optional<Metric> metric; ///< None for the count of calls.
};

/// Some readers ignore `default_sample_type` and show the last, so the default comes last.
std::vector<Measure> measures_of(const Profile& profile) {
    std::vector<Measure> measures;
    const auto add = [&](Metric metric) {
        // On the CPU clock, the time itself is called `cpu`.
        if (profile.measured.has(metric) && (metric != Metric::cpu || profile.clock != "cpu")) {
            measures.push_back(
                {kind_of(profile, metric), is_duration(metric) ? "nanoseconds" : "count", metric});
        }
    };
    add(Metric::ops);
    if (profile.measured.calls) {
        measures.push_back({"calls", "count", std::nullopt});
    }
    for (std::size_t i = metrics.size(); i-- > 0;) {
        if (metrics[i].id != Metric::ops) {
            add(metrics[i].id);
        }
    }
    std::stable_partition(measures.begin(), measures.end(), [&](const Measure& measure) {
        return measure.metric != metric_of(profile);
    });
    return measures;
}

using CallLines = std::map<std::pair<Index, Index>, std::pair<Index, std::uint32_t>>;

/// For each caller and callee, the calling file and line. A path does not say which of several it
/// took, so then the line is 0.
CallLines calling_lines(const Profile& profile) {
    CallLines lines;
    for (const LineCall& call : calls_by_line(profile)) {
        const auto [entry, is_new] =
            lines.try_emplace({call.caller, call.callee}, call.file, call.line);
        if (!is_new || call.behind != no_index) {
            entry->second.second = 0;
        }
    }
    return lines;
}

class ProtoWriter {
public:
    explicit ProtoWriter(const Profile& profile) : profile_(profile) {}

    std::string message() && {
        intern("");
        add_types();
        add_mapping();
        add_times();
        const std::vector<std::vector<Line>> lines = lines_of_stacks(profile_);
        auto next = lines.begin();
        for_each_stack(profile_, [&](std::span<const Index> stack, const profile::Node& node) {
            add_path(stack, node, *next++);
        });
        top_.add_int64(Top::comment, intern(printable(profile_.command)));
        for (const std::string* text : strings_) {
            top_.add_string(Top::string_table, *text);
        }
        return std::move(bytes_);
    }

private:
    static constexpr std::uint64_t only_mapping = 1;

    /// Counts from 1, since 0 is none.
    using Id = std::uint64_t;

    std::int64_t intern(std::string text) {
        const auto [entry, is_new] = indexes_.try_emplace(std::move(text), strings_.size());
        if (is_new) {
            strings_.push_back(&entry->first);
        }
        return entry->second;
    }

    void add_types() {
        for (const Measure& measure : measures_) {
            pbf_builder<ValueType> type(top_, Top::sample_type);
            type.add_int64(ValueType::type, intern(measure.type));
            type.add_int64(ValueType::unit, intern(measure.unit));
        }
        top_.add_int64(Top::default_sample_type, intern(measures_.back().type));
    }

    /// Threads run side by side, so the duration is that of the longest.
    void add_times() {
        if (const std::int64_t start = profile::start_time(profile_); start != 0) {
            top_.add_int64(Top::time_nanos, start);
        }
        std::uint64_t duration = profile_.threads.empty() ? profile_.total[Metric::time] : 0;
        for (const profile::Thread& thread : profile_.threads) {
            duration = std::max(duration, thread.self[Metric::time]);
        }
        if (duration != 0) {
            top_.add_uint64(Top::duration_nanos, duration);
        }
    }

    /// A sample for each line. Calls, and cost that has no line, go to the function's first.
    void add_path(std::span<const Index> stack, const profile::Node& node,
                  const std::vector<Line>& lines) {
        std::vector<Id> locations{start_of(stack.back())};
        for (std::size_t callee = stack.size() - 1; callee > 0; --callee) {
            const auto call = calling_lines_.find({stack[callee - 1], stack[callee]});
            const auto [file, line] =
                call == calling_lines_.end() ? CallLines::mapped_type() : call->second;
            locations.push_back(line == 0 ? start_of(stack[callee - 1])
                                          : location_id(stack[callee - 1], file, line));
        }
        if (node.calls != 0 || lines.empty()) {
            add_sample(locations,
                       {.calls = node.calls, .self = lines.empty() ? node.self : Cost{}});
        }
        for (const Line& line : lines) {
            locations.front() = location_id(line.function, line.file, line.line);
            add_sample(locations, {.self = line.self});
        }
    }

    void add_sample(const std::vector<Id>& locations, const profile::Node& figures) {
        std::vector<std::uint64_t> values;
        values.reserve(measures_.size());
        for (const Measure& measure : measures_) {
            values.push_back(measure.metric ? figures.self[*measure.metric] : figures.calls);
        }
        pbf_builder<Sample> sample(top_, Top::sample);
        sample.add_packed_uint64(Sample::location_id, locations.begin(), locations.end());
        sample.add_packed_uint64(Sample::value, values.begin(), values.end());
    }

    /// Says that the names are all there, so that no reader looks for a binary.
    void add_mapping() {
        pbf_builder<Mapping> mapping(top_, Top::mapping);
        mapping.add_uint64(Mapping::id, only_mapping);
        mapping.add_bool(Mapping::has_functions, true);
        mapping.add_bool(Mapping::has_filenames, true);
        mapping.add_bool(Mapping::has_line_numbers, true);
    }

    /// A line of the function's own file; 0 for its first.
    Id start_of(Index function) {
        if (function == profile_.functions.size()) {
            return location_id(function, no_index, 0);
        }
        const profile::Function& defined = profile_.functions[function];
        return location_id(function, defined.file, defined.line);
    }

    Id location_id(Index function, Index file, std::uint32_t line) {
        const Id owner = function_id(function, file);
        const auto [entry, is_new] = locations_.try_emplace({owner, line}, locations_.size() + 1);
        if (is_new) {
            pbf_builder<Location> location(top_, Top::location);
            location.add_uint64(Location::id, entry->second);
            location.add_uint64(Location::mapping_id, only_mapping);
            pbf_builder<SourceLine> place(location, Location::line);
            place.add_uint64(SourceLine::function_id, owner);
            place.add_int64(SourceLine::line, line);
        }
        return entry->second;
    }

    /// Only a function has a file here, so one with code in several is written once for each.
    /// There is no `system_name`: pprof would take `<lambda>` for a C++ template and erase it.
    Id function_id(Index index, Index file) {
        const auto [entry, is_new] = functions_.try_emplace({index, file}, functions_.size() + 1);
        if (is_new) {
            pbf_builder<Function> function(top_, Top::function);
            function.add_uint64(Function::id, entry->second);
            function.add_int64(Function::name, intern(labels_[index]));
            if (file != no_index) {
                function.add_int64(Function::filename,
                                   intern(printable(profile_.files[file].name)));
                function.add_int64(Function::start_line, profile_.functions[index].line);
            }
        }
        return entry->second;
    }

    const Profile& profile_;
    std::vector<Measure> measures_ = measures_of(profile_);
    std::vector<std::string> labels_ = function_labels(profile_);
    CallLines calling_lines_ = calling_lines(profile_);
    std::map<std::pair<Index, Index>, Id> functions_;
    std::map<std::pair<Id, std::uint32_t>, Id> locations_;
    std::string bytes_;
    pbf_builder<Top> top_{bytes_};
    std::unordered_map<std::string, std::int64_t> indexes_;
    std::vector<const std::string*> strings_;
};

} // namespace

void write_proto(const Profile& profile, std::ostream& out) {
    write_gzip(ProtoWriter(profile).message(), out);
}

} // namespace opscope::reports
