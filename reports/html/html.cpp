// The rows written here are read by page/model.js.
#include "reports/html/html.hpp"

#include "lineinfo/languages.hpp"
#include "reports/exports/json.hpp"
#include "reports/html/page.hpp"
#include "reports/match.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"
#include "reports/views/diff.hpp"

#include <fmt/format.h>

#include <ostream>
#include <utility>

namespace opscope::reports {
namespace {

using namespace profile;

/// With no `<` in it, nothing in the data can end its script element or open a comment.
std::string text(std::string_view printable_text) {
    std::string safe;
    for (const char letter : json_text(printable_text)) {
        safe.append(letter == '<' ? "\\u003c" : std::string_view(&letter, 1));
    }
    return safe;
}

std::string name(std::string_view bytes) {
    return text(printable(bytes));
}

/// `no_index` becomes -1.
std::int64_t reference(Index index) {
    return index == no_index ? -1 : std::int64_t{index};
}

template <class Row>
std::string list(const std::vector<Row>& rows);

std::string row(const std::string& bytes) {
    return name(bytes);
}

std::string row(const Cost& cost) {
    return fmt::format("[{},{},{}]", cost.ops, cost.ns, cost.samples);
}

std::string row(const File& file) {
    std::vector<std::string> lines;
    for (const std::string_view line : split_lines(file.source)) {
        lines.push_back(printable_source(line));
    }
    return fmt::format("[{},{}]", name(file.name), text(joined(lines, "\n")));
}

std::string row(const Function& function) {
    return fmt::format("[{},{},{},{},{},{}]", name(function.name), function.file, function.line,
                       function.calls, row(function.self), row(function.inclusive));
}

std::string row(const Site& site) {
    if (site.self == Cost{}) {
        return {};
    }
    return fmt::format("[{},{},{},{},{},{},{}]", site.function, site.file, site.op, site.offset,
                       site.line, row(site.self), site.escapes);
}

std::string row(const Call& call) {
    return fmt::format("[{},{},{},{},{}]", reference(call.caller), call.callee, call.line,
                       call.count, row(call.inclusive));
}

std::string row(const Node& node) {
    return fmt::format("[{},{},{},{}]", reference(node.parent), reference(node.function),
                       node.calls, row(node.self));
}

std::string row(const Pair& pair) {
    return fmt::format("[{},{},{}]", pair.first, pair.second, pair.count);
}

std::string row(const Span& span) {
    return fmt::format("[{},{},{}]", span.start_ns, span.duration_ns, reference(span.function));
}

std::string row(const Thread& thread) {
    if (thread.timeline.empty()) {
        return {};
    }
    const std::string process = thread.pid == 0 ? "" : fmt::format(" of process {}", thread.pid);
    const std::string own = thread.name.empty() ? std::to_string(thread.number) : thread.name;
    return fmt::format(R"({{"name":{},"spans":{}}})", name("Thread " + own + process),
                       list(thread.timeline));
}

std::string row(const FunctionMatch& match) {
    const bool both = match.before != no_index && match.after != no_index;
    return both ? fmt::format("[{},{}]", match.before, match.after) : "";
}

std::string row(const Language& language) {
    return fmt::format("[{},{},{}]", text(language.extensions), text(language.comment),
                       text(language.keywords));
}

/// An empty row is left out.
template <class Row>
std::string list(const std::vector<Row>& rows) {
    std::string all = "[";
    const char* separator = "";
    for (const Row& item : rows) {
        if (const std::string one = row(item); !one.empty()) {
            all.append(std::exchange(separator, ",\n")).append(one);
        }
    }
    return all + ']';
}

std::string trust(const Profile& profile) {
    std::string advice = mode_advice(profile);
    if (profile.overhead_ns != 0 && !profile.compensated) {
        advice += fmt::format(" About {:.0f}% of the time is the profiler's own.",
                              100 * share(profile.overhead_ns, profile.total.ns));
    }
    return advice;
}

std::string about(const Profile& profile) {
    const Measured& has = profile.measured;
    std::vector<std::string> warnings = caveats(profile);
    warnings.insert(warnings.end(), profile.warnings.begin(), profile.warnings.end());
    return fmt::format(
        R"({{"command":{},"mode":"{}","clock":{},"runs":{},"total":{},"trust":{},"warnings":{},)"
        R"("ranked_by":"{}","enough_samples":{},"measured":{{"ops":{},"calls":{},"time":{},)"
        R"("op_time":{},"samples":{},"self":{}}}}})",
        name(profile.command), name_of(profile.mode), name(profile.clock), profile.runs,
        row(profile.total), text(trust(profile)), list(warnings),
        metric_of(profile) == Metric::time ? "time" : "ops", enough_samples_for_a_figure, has.ops,
        has.calls, has.time, has.op_time, has.samples, !profile.inclusive_only);
}

/// The page shows no source, pairs or timeline of a base profile.
void write_data(const Profile& profile, bool is_base, std::ostream& out) {
    std::vector<File> bare_files;
    for (const File& file : profile.files) {
        bare_files.push_back({file.name, {}});
    }
    out << R"({"about":)" << about(profile);
    out << R"(,"files":)" << list(is_base ? bare_files : profile.files);
    out << R"(,"ops":)" << list(profile.ops);
    out << R"(,"functions":)" << list(profile.functions);
    out << R"(,"sites":)" << list(profile.sites);
    out << R"(,"calls":)" << list(profile.calls);
    out << R"(,"tree":)" << list(profile.tree);
    out << R"(,"pairs":)" << (is_base ? "[]" : list(profile.pairs));
    out << R"(,"threads":)" << (is_base ? "[]" : list(profile.threads)) << '}';
}

} // namespace

void write_html(const Profile& profile, const Profile* base, std::ostream& out) {
    out << page::before_data << R"({"profile":)";
    write_data(profile, false, out);
    if (base != nullptr) {
        out << R"(,"base":)";
        write_data(*base, true, out);
        out << R"(,"matches":)" << list(match_functions(*base, profile));
        out << R"(,"time_mismatch":)" << text(mismatch(*base, profile, Metric::time));
    }
    out << R"(,"languages":)" << list(std::vector(languages.begin(), languages.end()));
    out << '}' << page::after_data;
}

} // namespace opscope::reports
