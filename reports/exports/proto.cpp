// Google's pprof format. The field numbers are those of its profile.proto.
#include "reports/exports/exports.hpp"
#include "reports/stacks.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <protozero/pbf_builder.hpp>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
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

struct Measure {
    std::string type;
    const char* unit;
    std::uint64_t (*of)(const profile::Node&);
};

/// Some readers ignore `default_sample_type` and show the last, so the default comes last.
std::vector<Measure> measures_of(const Profile& profile) {
    using profile::Node;
    std::vector<Measure> measures;
    if (profile.measured.calls) {
        measures.push_back({"calls", "count", [](const Node& node) { return node.calls; }});
    }
    if (profile.measured.samples) {
        measures.push_back({"samples", "count", [](const Node& it) { return it.self.samples; }});
    }
    if (profile.measured.time) {
        measures.push_back({printable(profile.clock), "nanoseconds",
                            [](const Node& node) { return node.self.ns; }});
    }
    if (profile.measured.ops) {
        measures.insert(metric_of(profile) == Metric::ops ? measures.end() : measures.begin(),
                        {"ops", "count", [](const Node& node) { return node.self.ops; }});
    }
    return measures;
}

class Writer {
public:
    explicit Writer(const Profile& profile) : profile_(profile), measures_(measures_of(profile)) {}

    std::string message() && {
        intern("");
        add_types();
        for_each_stack(profile_, std::bind_front(&Writer::add_sample, this));
        add_mapping();
        const std::vector<std::string> labels = function_labels(profile_);
        for (Index i = 0; i < labels.size(); ++i) {
            add_function(i, labels[i]);
        }
        top_.add_int64(Top::comment, intern(printable(profile_.command)));
        for (const std::string* text : strings_) {
            top_.add_string(Top::string_table, *text);
        }
        return std::move(bytes_);
    }

private:
    static constexpr std::uint64_t only_mapping = 1;

    /// A function and its one location share an id, and 0 is none.
    static std::uint64_t id_of(Index function) { return std::uint64_t{function} + 1; }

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

    void add_sample(std::span<const Index> stack, const profile::Node& node) {
        std::vector<std::uint64_t> numbers;
        std::transform(stack.rbegin(), stack.rend(), std::back_inserter(numbers), id_of);
        pbf_builder<Sample> sample(top_, Top::sample);
        sample.add_packed_uint64(Sample::location_id, numbers.begin(), numbers.end());
        numbers.clear();
        for (const Measure& measure : measures_) {
            numbers.push_back(measure.of(node));
        }
        sample.add_packed_uint64(Sample::value, numbers.begin(), numbers.end());
    }

    /// Says that the names are all there, so that no reader looks for a binary.
    void add_mapping() {
        pbf_builder<Mapping> mapping(top_, Top::mapping);
        mapping.add_uint64(Mapping::id, only_mapping);
        mapping.add_bool(Mapping::has_functions, true);
        mapping.add_bool(Mapping::has_filenames, true);
        mapping.add_bool(Mapping::has_line_numbers, true);
    }

    /// There is no `system_name`: pprof would take `<lambda>` for a C++ template and erase it.
    void add_function(Index index, const std::string& label) {
        const bool real = index < profile_.functions.size();
        const std::uint32_t line = real ? profile_.functions[index].line : 0;
        const std::string file = real ? profile_.files[profile_.functions[index].file].name : "";
        {
            pbf_builder<Function> function(top_, Top::function);
            function.add_uint64(Function::id, id_of(index));
            function.add_int64(Function::name, intern(label));
            function.add_int64(Function::filename, intern(printable(file)));
            function.add_int64(Function::start_line, line);
        }
        pbf_builder<Location> location(top_, Top::location);
        location.add_uint64(Location::id, id_of(index));
        location.add_uint64(Location::mapping_id, only_mapping);
        pbf_builder<SourceLine> place(location, Location::line);
        place.add_uint64(SourceLine::function_id, id_of(index));
        place.add_int64(SourceLine::line, line);
    }

    const Profile& profile_;
    std::vector<Measure> measures_;
    std::string bytes_;
    pbf_builder<Top> top_{bytes_};
    std::unordered_map<std::string, std::int64_t> indexes_;
    std::vector<const std::string*> strings_;
};

} // namespace

void write_proto(const Profile& profile, std::ostream& out) {
    write_gzip(Writer(profile).message(), out);
}

} // namespace opscope::reports
