#include "reports/exports/json.hpp"

#include "reports/lines.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>
#include <utility>

namespace opscope::reports {
namespace {

std::string figure(bool measured, std::uint64_t value) {
    return measured ? std::to_string(value) : "null";
}

/// Writes a row a line as it goes: a document built first would take several times as long.
class Writer {
public:
    Writer(const Profile& profile, std::ostream& out)
        : profile_(profile), has_(profile.measured), out_(out) {
        for (const profile::File& file : profile.files) {
            files_.push_back(json_string(file.name));
        }
        for (const std::string& op : profile.ops) {
            ops_.push_back(json_string(op));
        }
    }

    void write() {
        out_ << fmt::format(R"({{"schema": 1, "command": {}, "mode": "{}", "clock": {}, )"
                            R"("complete": {}, "total_ns": {}, "ops": {}, "samples": {}, )"
                            R"("overhead_ns": {}, "compensated": {})",
                            json_string(profile_.command), name_of(profile_.mode),
                            has_.time ? json_string(profile_.clock) : "null", profile_.complete,
                            figure(has_.time, profile_.total.ns),
                            figure(has_.ops, profile_.total.ops), samples(profile_.total),
                            figure(profile_.overhead_ns != 0, profile_.overhead_ns),
                            profile_.compensated);
        table("functions", profile_.functions);
        table("calls", calls_by_line(profile_));
        table("lines", by_line(profile_));
        table("opcodes", by_opcode(profile_));
        table("sites", profile_.sites);
        table("pairs", profile_.pairs);
        table("threads", profile_.threads);
        out_ << "}\n";
    }

private:
    template <class Row>
    void table(std::string_view name, const std::vector<Row>& rows) {
        out_ << ",\n\"" << name << "\": [";
        const char* separator = "\n  {";
        for (const Row& row : rows) {
            if (const std::string text = fields(row); !text.empty()) {
                out_ << std::exchange(separator, ",\n  {") << text << '}';
            }
        }
        out_ << ']';
    }

    [[nodiscard]] std::string samples(const Cost& cost) const {
        return figure(has_.samples, cost.samples);
    }

    [[nodiscard]] std::string fields(const profile::Function& function) const {
        return fmt::format(R"("name": {}, "file": {}, "line": {}, "calls": {}, "ops": {}, )"
                           R"("self_ns": {}, "inclusive_ns": {}, "samples": {})",
                           json_string(function.name), files_[function.file], function.line,
                           figure(has_.calls, function.calls), figure(has_.ops, function.self.ops),
                           figure(has_.time && !profile_.inclusive_only, function.self.ns),
                           figure(has_.time, function.inclusive.ns), samples(function.self));
    }

    [[nodiscard]] std::string fields(const profile::Call& call) const {
        return fmt::format(
            R"("caller": {}, "callee": {}, "line": {}, "count": {}, "inclusive_ns": {})",
            call.caller, call.callee, call.line, figure(has_.calls, call.count),
            figure(has_.time, call.inclusive.ns));
    }

    [[nodiscard]] std::string fields(const Line& line) const {
        return fmt::format(R"("file": {}, "line": {}, "hits": {}, "ops": {}, "self_ns": {})",
                           files_[line.file], line.line, figure(has_.ops, line.hits),
                           figure(has_.ops, line.self.ops), figure(has_.op_time, line.self.ns));
    }

    [[nodiscard]] std::string fields(const Opcode& opcode) const {
        return fmt::format(R"("name": {}, "count": {}, "self_ns": {})", ops_[opcode.op],
                           figure(has_.ops, opcode.self.ops), figure(has_.op_time, opcode.self.ns));
    }

    [[nodiscard]] std::string fields(const profile::Site& site) const {
        if (site.self == Cost{}) {
            return {};
        }
        return fmt::format(R"("function": {}, "offset": {}, "line": {}, "op": {}, "count": {}, )"
                           R"("self_ns": {}, "escapes": {})",
                           site.function, site.offset, site.line, ops_[site.op],
                           figure(has_.ops, site.self.ops), figure(has_.op_time, site.self.ns),
                           figure(has_.ops, site.escapes));
    }

    [[nodiscard]] std::string fields(const profile::Pair& pair) const {
        return fmt::format(R"("first": {}, "second": {}, "count": {})", ops_[pair.first],
                           ops_[pair.second], pair.count);
    }

    [[nodiscard]] std::string fields(const profile::Thread& thread) const {
        return fmt::format(R"("pid": {}, "number": {}, "name": {}, "ops": {}, "self_ns": {})",
                           figure(thread.pid != 0, thread.pid), thread.number,
                           json_string(thread.name), figure(has_.ops, thread.self.ops),
                           figure(has_.time, thread.self.ns));
    }

    const Profile& profile_;
    profile::Measured has_;
    std::ostream& out_;
    std::vector<std::string> files_;
    std::vector<std::string> ops_;
};

} // namespace

std::string json_text(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string json_string(std::string_view bytes) {
    return json_text(valid_utf8(bytes));
}

void write_json(const Profile& profile, std::ostream& out) {
    Writer(profile, out).write();
}

} // namespace opscope::reports
