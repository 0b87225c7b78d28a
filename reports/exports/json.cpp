#include "reports/exports/json.hpp"

#include "profile/method.hpp"
#include "profile/thread_starts.hpp"
#include "profile/usage.hpp"
#include "reports/calls.hpp"
#include "reports/json_writer.hpp"
#include "reports/lines.hpp"
#include "reports/text.hpp"

#include <ostream>

namespace opscope::reports {
namespace {

/// The calls of a native from one site, or from all.
struct NativeCalls {
    std::uint64_t calls = 0;
    Cost self;
};

struct Native {
    std::string_view name;
    NativeCalls all;
    std::map<Index, NativeCalls> by_site;
};

std::vector<Native> natives_of(const Profile& profile) {
    std::vector<Native> natives(profile.natives.size());
    for (const profile::Node& node : profile.tree) {
        if (node.is_native()) {
            Native& native = natives[node.native];
            native.name = profile.natives[node.native];
            for (NativeCalls* sum : {&native.all, &native.by_site[node.site]}) {
                sum->calls += node.calls;
                sum->self += node.self;
            }
        }
    }
    return natives;
}

class ReportWriter {
public:
    ReportWriter(const Profile& profile, std::ostream& out)
        : profile_(profile), measured_(profile.measured), json_(out) {
        for (const profile::File& file : profile.files) {
            files_.push_back(valid_utf8(file.name));
        }
        for (const std::string& op : profile.ops) {
            ops_.push_back(valid_utf8(op));
        }
        Index listed = 0;
        for (const profile::Site& site : profile.sites) {
            listed_sites_.push_back(is_listed(site) ? listed++ : no_index);
        }
    }

    void write() {
        json_.object([&] {
            json_.field("schema", 1);
            json_.field("command", valid_utf8(profile_.command));
            json_.field("mode", name_of(profile_.mode));
            const std::string method = valid_utf8(method_of(profile_));
            field_or_null("method", !method.empty(), method);
            field_or_null("clock", measured_.has(Metric::time), valid_utf8(profile_.clock));
            json_.field("complete", profile_.complete);
            for (const MetricRow& metric : metrics) {
                field_or_null(metric.json.total, measured_.has(metric.id),
                              profile_.total[metric.id]);
            }
            const auto elapsed = elapsed_ns(profile_);
            field_or_null("elapsed_ns", elapsed && measured_.has(Metric::time),
                          elapsed.value_or(0));
            const auto discarded = discarded_stacks(profile_);
            field_or_null("discarded_stacks", discarded.has_value(), discarded.value_or(0));
            const auto [peak, is_of_all] = peak_memory(profile_);
            field_or_null("peak_memory_bytes", is_of_all && measured_.has(Metric::time), peak);
            field_or_null("overhead_ns", profile_.overhead_ns != 0, profile_.overhead_ns);
            json_.field("compensated", profile_.compensated);
            table("functions", profile_.functions);
            table("calls", calls_by_line(profile_));
            table("lines", by_line(profile_));
            table("opcodes", by_opcode(profile_));
            table("sites", profile_.sites);
            table("pairs", profile_.pairs);
            table("threads", profile_.threads);
            measured_.natives ? table("natives", natives_of(profile_))
                              : json_.field("natives", nullptr);
        });
    }

private:
    template <class Value>
    void field_or_null(std::string_view key, bool is_known, const Value& value) {
        is_known ? json_.field(key, value) : json_.field(key, nullptr);
    }

    template <class Row>
    void table(std::string_view name, const std::vector<Row>& rows) {
        json_.key(name).array([&] {
            for (const Row& row : rows) {
                if (is_listed(row)) {
                    json_.on_new_line().object([&] { fields(row); });
                }
            }
        });
    }

    static bool is_listed(const profile::Site& site) { return site.self != Cost{}; }
    static bool is_listed(const Native& native) { return !native.by_site.empty(); }
    static bool is_listed(const LineCall& call) { return call.caller != no_index; }
    static bool is_listed(const auto& /*row*/) { return true; }

    void inclusive_fields(const Cost& cost) {
        for (const MetricRow& metric : metrics) {
            if (!metric.json.inclusive.empty()) {
                field_or_null(metric.json.inclusive, measured_.has(metric.id), cost[metric.id]);
            }
        }
    }

    /// The cost of a site, or of a sum of sites. The tables differ in their key for op counts.
    void site_fields(const Cost& cost, std::string_view ops_key) {
        for (const MetricRow& metric : selectable_metrics) {
            field_or_null(metric.id == Metric::ops ? ops_key : metric.json.self,
                          measured_.sites_have(metric.id), cost[metric.id]);
        }
    }

    void fields(const profile::Function& function) {
        json_.field("name", valid_utf8(function.name));
        json_.field("file", files_[function.file]);
        json_.field("line", function.line);
        field_or_null("calls", measured_.calls, function.calls);
        for (const MetricRow& metric : metrics) {
            field_or_null(metric.json.self, measured_.has(metric.id) && !profile_.inclusive_only,
                          function.self[metric.id]);
        }
        inclusive_fields(function.inclusive);
    }

    void fields(const LineCall& call) {
        json_.field("caller", call.caller);
        json_.field("callee", call.callee);
        json_.field("file", files_[call.file]);
        json_.field("line", call.line);
        field_or_null("count", measured_.calls, call.count);
        inclusive_fields(call.inclusive);
    }

    void fields(const Line& line) {
        json_.field("file", files_[line.file]);
        json_.field("line", line.line);
        field_or_null("hits", measured_.has(Metric::ops), line.hits);
        site_fields(line.self, "ops");
    }

    void fields(const Opcode& opcode) {
        json_.field("name", ops_[opcode.op]);
        site_fields(opcode.self, "count");
    }

    void fields(const profile::Site& site) {
        json_.field("function", site.function);
        json_.field("offset", site.offset);
        json_.field("line", site.line);
        json_.field("op", ops_[site.op]);
        site_fields(site.self, "count");
        field_or_null("escapes", measured_.has(Metric::ops), site.escapes);
        field_or_null("retries", profile_.has_forms, site.retries);
        if (!profile_.has_forms) {
            return json_.field("forms", nullptr);
        }
        json_.key("forms").object([&] {
            for (const auto& [name, count] : site.forms) {
                json_.field(valid_utf8(name), count);
            }
        });
    }

    void fields(const NativeCalls& sum) {
        field_or_null("calls", measured_.calls, sum.calls);
        for (const MetricRow& metric : selectable_metrics) {
            if (metric.uses_clock) {
                field_or_null(metric.json.self, measured_.has(metric.id), sum.self[metric.id]);
            }
        }
    }

    void fields(const Native& native) {
        json_.field("name", valid_utf8(native.name));
        fields(native.all);
        json_.key("sites").array([&] {
            for (const auto& [site, sum] : native.by_site) {
                if (listed_sites_[site] != no_index) {
                    json_.value(listed_sites_[site]);
                }
            }
        });
        json_.key("callers").array([&] {
            for (const auto& entry : native.by_site) {
                json_.object([&] {
                    json_.field("function", profile_.sites[entry.first].function);
                    json_.field("line", profile_.sites[entry.first].line);
                    fields(entry.second);
                });
            }
        });
    }

    void fields(const profile::Pair& pair) {
        json_.field("first", ops_[pair.first]);
        json_.field("second", ops_[pair.second]);
        json_.field("count", pair.count);
    }

    void fields(const profile::Thread& thread) {
        field_or_null("pid", thread.pid != 0, thread.pid);
        json_.field("number", thread.number);
        json_.field("name", valid_utf8(thread.name));
        const auto start = starts_[static_cast<std::size_t>(&thread - profile_.threads.data())];
        field_or_null("start_ns", start && measured_.has(Metric::time), start.value_or(0));
        for (const MetricRow& metric : selectable_metrics) {
            field_or_null(metric.json.self, measured_.has(metric.id), thread.self[metric.id]);
        }
    }

    const Profile& profile_;
    profile::Measured measured_;
    JsonWriter json_;
    std::vector<std::string> files_;
    std::vector<std::string> ops_;
    std::vector<std::optional<std::uint64_t>> starts_ = thread_starts(profile_);
    std::vector<Index> listed_sites_; ///< Each site's index in the JSON.
};

} // namespace

void write_json(const Profile& profile, std::ostream& out) {
    ReportWriter(profile, out).write();
    out << '\n';
}

} // namespace opscope::reports
