// The pprof2cg command: converts a profile to the Callgrind format, as Parrot's script does.
#include "cli/load.hpp"
#include "cli/output_file.hpp"
#include "profile/transform/natives.hpp"
#include "reports/exports/callgrind.hpp"
#include "reports/text.hpp"

#include <iostream>

namespace opscope::cli {
namespace {

/// Parrot's rule, applied to the file's own name: a folder's name is left alone.
std::string output_for(std::string path) {
    if (path == "-") {
        return path;
    }
    for (const std::string_view suffix : {".gz", ".zst"}) {
        path.resize(path.size() - (path.ends_with(suffix) ? suffix.size() : 0));
    }
    constexpr std::string_view pprof = "pprof";
    const std::size_t at = path.find(pprof, path.rfind('/') + 1);
    return at == std::string::npos ? path + ".out" : path.replace(at, pprof.size(), "out");
}

int convert(const Arguments& arguments) {
    if (arguments.has("version")) {
        std::cout << "pprof2cg " OPSCOPE_VERSION "\n";
        return 0;
    }
    const auto& inputs = arguments.operands;
    if (inputs.empty() || (inputs.size() > 1 && !arguments.has("output"))) {
        throw UsageError(inputs.empty() ? "name a profile, or - for standard input"
                                        : "to merge several profiles, name the output with -o");
    }
    const std::string output = arguments.text("output").value_or(output_for(inputs.front()));
    check_output(output, inputs);
    const profile::Profile profile =
        natives_as_functions(load(inputs, arguments, {.compensate = false}));
    require_self_costs(profile);
    write_output(output, inputs,
                 [&](std::ostream& out) { reports::write_callgrind(profile, out); });
    if (output != "-") {
        std::cerr << "pprof2cg: wrote " << reports::printable(output)
                  << ", for kcachegrind or callgrind_annotate\n";
    }
    return 0;
}

} // namespace
} // namespace opscope::cli

int main(int argc, char** argv) {
    using namespace opscope::cli;
    return execute(
        {"pprof2cg",
         "Converts a profile to the Callgrind format.",
         "[-o OUT] [--high-level] FILE|-",
         {"pprof2cg app.pprof && callgrind_annotate app.out",
          "PARROT_PROFILING_FILENAME=stdout opscope run script.pl | pprof2cg -o script.out -"},
         {{"output,o", text("OUT"),
           "where to write, - for standard output (default: FILE with its first 'pprof' turned "
           "into 'out', else FILE.out)"},
          {"high-level", no_value(), "place ops by their 'file' and 'line' annotations"},
          {"version", no_value(), "print the version"}},
         convert},
        {argv + 1, argv + argc});
}
