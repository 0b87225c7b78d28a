// What a command is: its options, its help, and how its failures become exit statuses.
#pragma once

#include "cli/values.hpp"

#include <boost/program_options/variables_map.hpp>

#include <optional>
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

/// A parsed command line, whose values have been validated. Options go by their long names.
struct Arguments {
    boost::program_options::variables_map options;
    std::vector<std::string> operands;

    [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }

    /// `T` is the type that the option's `Value` yields.
    template <class T>
    [[nodiscard]] std::optional<T> get(const std::string& name) const {
        return has(name) ? std::optional(options[name].as<T>()) : std::nullopt;
    }

    /// The text of a switch is empty.
    [[nodiscard]] std::optional<std::string> text(const std::string& name) const {
        return get<std::string>(name);
    }
};

struct Option {
    const char* names; ///< `output`, or `output,o` with a short form.
    Value value;
    std::string help; ///< Follows the list of the value's choices, if it has any.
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
    /// Sees the words before they are parsed, and throws for a well-known mistake. May be null.
    void (*check_words)(const std::vector<std::string>& words) = nullptr;
};

/// Parses `words` and runs the command. Reports any failure on stderr, a failed write to stdout
/// included, and returns the exit status.
int execute(const Command& command, const std::vector<std::string>& words);

/// Prints `opscope: warning: ...` on stderr. Takes raw bytes.
void warn(std::string_view message);

} // namespace opscope::cli
