// opscope convert: writes a profile as a web page, or in the format of another viewer.
#include "cli/convert.hpp"

#include "cli/load.hpp"
#include "cli/newest.hpp"
#include "cli/output_file.hpp"
#include "cli/profile_options.hpp"
#include "cli/subcommands.hpp"
#include "profile/read/container/replay.hpp"
#include "profile/transform/natives.hpp"
#include "reports/exports/callgrind.hpp"
#include "reports/exports/exports.hpp"
#include "reports/html/html.hpp"
#include "reports/sources.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace opscope::cli {
namespace {

using profile::Profile;

struct Job {
    const Arguments& arguments;
    std::vector<std::string> paths;
    std::vector<std::string> base_paths{};

    [[nodiscard]] Profile load() const { return load_one_run(paths, arguments); }
};

/// pprof text cannot hold sources. Any other profile that lacks them was told to keep none, and a
/// page that may be mailed must not put them back.
Profile with_sources(Profile profile) {
    if (profile.calls_inferred) {
        reports::add_sources_from_disk(profile);
    }
    return profile;
}

void to_html(const Job& job, std::ostream& out) {
    std::optional<Profile> base;
    if (!job.base_paths.empty()) {
        base = load(job.base_paths, job.arguments);
    }
    Profile profile = with_sources(job.load());
    if (base) {
        keep_shared_natives(*base, profile);
    }
    reports::write_html(profile, base ? &*base : nullptr, out);
}

template <auto Write>
void from_self_costs(const Job& job, std::ostream& out) {
    const Profile profile = natives_as_functions(job.load());
    require_self_costs(profile);
    Write(profile, out);
}

void to_chrome(const Job& job, std::ostream& out) {
    profile::ReadOptions options;
    options.keep_frames = true;
    reports::write_chrome(load(job.paths, job.arguments, options), out);
}

void to_chicken(const Job& job, std::ostream& out) {
    reports::write_chicken(natives_as_functions(job.load()), out);
}

void to_pprof(const Job& job, std::ostream& out) {
    profile::ReadOptions options;
    options.thread = job.arguments.get<std::uint32_t>("thread");
    std::ranges::for_each(profile::replay_as_pprof(job.paths, out, options), warn);
}

struct Target {
    std::string_view name;
    void (*write)(const Job&, std::ostream&);
    std::array<const char*, 3> file_names; ///< Shell patterns. The first target that fits wins.
    bool has_main_metric = true;           ///< `--metric` chooses what it shows, or shows first.
};

constexpr std::array<Target, 8> targets{{
    {"html", to_html, {"*.html", "*.htm"}},
    {"proto", from_self_costs<reports::write_proto>, {"*.pb.gz", "*.pb"}},
    {"folded", from_self_costs<reports::write_folded>, {"*.folded", "*.collapsed"}},
    {"speedscope",
     from_self_costs<reports::write_speedscope>,
     {"*.speedscope.json", "*.speedscope"}},
    {"chrome", to_chrome, {"*.json"}, false},
    {"pprof", to_pprof, {"*.pprof", "*.pprof.[0-9]*"}, false},
    {"callgrind",
     from_self_costs<reports::write_callgrind>,
     {"callgrind.out*", "*.callgrind"},
     false},
    {"chicken", to_chicken, {"PROFILE", "PROFILE.*", "*.chicken"}, false},
}};

Target chosen_target(const Arguments& arguments, const std::string& output) {
    if (const auto named = arguments.get<Target>("to")) {
        return *named;
    }
    const std::string file = std::filesystem::path(output).filename();
    for (const Target& target : targets) {
        for (const char* pattern : target.file_names) {
            if (pattern != nullptr && fnmatch(pattern, file.c_str(), 0) == 0) {
                return target;
            }
        }
    }
    throw UsageError(fmt::format("the name '{}' does not tell the format: give -t", output));
}

/// With `--base`, each side takes in its children's files, as in `diff`.
Job job_for(const Arguments& arguments) {
    const auto base = arguments.text("base");
    if (!base) {
        return {arguments, profile_paths(arguments)};
    }
    const auto& named = arguments.operands;
    return {arguments, named.size() == 1 ? with_children(named.front()) : profile_paths(arguments),
            with_children(*base)};
}

int convert(const Arguments& arguments) {
    const auto output = arguments.text("output");
    if (!output) {
        throw UsageError("name the output with -o FILE, or -o - for standard output");
    }
    const Target target = chosen_target(arguments, *output);
    if (arguments.has("base") && target.name != "html") {
        throw UsageError("--base is for -t html: on a terminal, use 'opscope diff'");
    }
    if (target.name == "pprof") {
        refuse_options(arguments, {"collapse", "mine"}, "pprof text, which has every op");
    }
    if (!target.has_main_metric) {
        refuse_options(arguments, {"metric"},
                       fmt::format("-t {}, whose figures are fixed", target.name));
    }
    if (*output == "-" && target.name == "proto" && isatty(STDOUT_FILENO) != 0) {
        throw UsageError("proto is binary, and standard output is a terminal: give -o FILE");
    }
    const Job job = job_for(arguments);
    std::vector<std::string> inputs = job.paths;
    inputs.insert(inputs.end(), job.base_paths.begin(), job.base_paths.end());
    write_output(*output, inputs, [&](std::ostream& out) { target.write(job, out); });
    return 0;
}

} // namespace

void write_html_report(const std::vector<std::string>& paths, const std::string& output) {
    write_output(output, paths, [&](std::ostream& out) {
        reports::write_html(with_sources(profile::read(paths, {.compensate = true})), nullptr, out);
    });
}

Command convert_command() {
    return {"opscope convert",
            "Write a profile as a web page, or for another viewer.",
            "[OPTION...] -o FILE [PROFILE...]",
            {"opscope convert -o report.html", "opscope convert -o profile.pb.gz app.opscope",
             "opscope convert --base old.opscope -o change.html new.opscope",
             "opscope convert -t folded -o - app.opscope"},
            with_load_options({
                {"to,t", one_of("FORMAT", targets), "by default the output's name decides"},
                {"output,o", text("FILE"), "the file to write; - is standard output"},
                {"base", text("PROFILE"), "for html: also show what changed since this profile"},
            }),
            convert};
}

} // namespace opscope::cli
