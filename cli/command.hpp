// What a command is: its options, its help, and how its failures become exit statuses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::cli {

inline constexpr int exit_failure = 1; ///< Bad input, or a failed gate.
inline constexpr int exit_usage = 2;

/// A mistake on the command line. Any other exception is bad input.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A parsed command line. Options go by their long names, and a bad value throws `UsageError`.
struct Arguments {
    std::map<std::string, std::string> options;
    std::vector<std::string> operands;

    [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }
    [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
    [[nodiscard]] std::optional<std::uint32_t> whole_number(const std::string& name) const;
    /// Not negative; a `%` may follow.
    [[nodiscard]] std::optional<double> percentage(const std::string& name) const;
    /// The value's position among `choices`.
    [[nodiscard]] std::optional<std::size_t>
    choice(const std::string& name, std::span<const std::string_view> choices) const;
};

struct Option {
    const char* names; ///< `output`, or `output,o` with a short form.
    const char* value; ///< What help calls the value; null for a switch.
    const char* help;
};

struct Command {
    const char* name;    ///< As typed: `opscope report`.
    const char* summary; ///< One sentence.
    const char* usage;   ///< What follows the name.
    std::vector<const char*> examples;
    std::vector<Option> options; ///< `--help` is added to these.
    int (*run)(const Arguments&);
    /// The first operand ends the options: what follows is another program's command line.
    bool options_first = false;
};

/// Parses `words` and runs the command. Reports any failure on stderr, a failed write to stdout
/// included, and returns the exit status.
int execute(const Command& command, const std::vector<std::string>& words);

/// Prints `opscope: warning: ...` on stderr. Takes raw bytes.
void warn(std::string_view message);

} // namespace opscope::cli
