#include "cli/command.hpp"

#include "profile/read/parse.hpp"
#include "reports/text.hpp"

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <system_error>

namespace opscope::cli {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Command& command) {
    po::options_description description("Options");
    for (const Option& option : command.options) {
        if (option.value == nullptr) {
            description.add_options()(option.names, option.help);
        } else {
            description.add_options()(
                option.names, po::value<std::string>()->value_name(option.value), option.help);
        }
    }
    description.add_options()("help,h", "show this help");
    return description;
}

/// A Program_options style parser: from the first operand on, every word is an operand.
std::vector<po::option> rest_as_operands(std::vector<std::string>& words) {
    std::vector<po::option> operands;
    // A lone word is an operand anyway, and is also how the library asks about an option's value.
    if (words.size() > 1 && !words.front().starts_with('-')) {
        for (const std::string& word : words) {
            operands.emplace_back("", std::vector{word});
        }
        words.clear();
    }
    return operands;
}

Arguments parse(const Command& command, const std::vector<std::string>& words) {
    const po::options_description description = describe(command);
    po::command_line_parser parser(words);
    // An abbreviation that works today would be broken by tomorrow's option.
    parser.options(description)
        .style(po::command_line_style::default_style & ~po::command_line_style::allow_guessing);
    if (command.options_first) {
        parser.extra_style_parser(rest_as_operands);
    }
    Arguments arguments;
    try {
        for (const po::option& option : parser.run().options) {
            const std::string value = option.value.empty() ? "" : option.value.front();
            if (option.string_key.empty()) {
                arguments.operands.push_back(value);
            } else {
                arguments.options[option.string_key] = value;
            }
        }
    } catch (const po::error& error) {
        throw UsageError(error.what());
    }
    return arguments;
}

void print_help(const Command& command) {
    std::cout << "Usage: " << command.name << ' ' << command.usage << "\n\n"
              << command.summary << "\n\n"
              << describe(command) << "\nExamples:\n";
    for (const char* example : command.examples) {
        std::cout << "  " << example << '\n';
    }
}

void print_error(std::string_view prefix, std::string_view message) {
    std::cerr << prefix << ": ";
    for (const std::string_view line : reports::split_lines(message)) {
        std::cerr << reports::printable_source(line) << '\n';
    }
}

} // namespace

std::optional<std::string> Arguments::text(const std::string& name) const {
    return has(name) ? std::optional(options.at(name)) : std::nullopt;
}

std::optional<std::uint32_t> Arguments::whole_number(const std::string& name) const {
    if (!has(name)) {
        return std::nullopt;
    }
    if (const auto number = profile::parsed<std::uint32_t>(options.at(name))) {
        return number;
    }
    throw UsageError(fmt::format("--{} takes a whole number, not '{}'", name, options.at(name)));
}

std::optional<double> Arguments::percentage(const std::string& name) const {
    if (!has(name)) {
        return std::nullopt;
    }
    std::string_view value = options.at(name);
    value.remove_suffix(value.ends_with('%') ? 1 : 0);
    const auto number = profile::parsed<double>(value);
    if (number && std::isfinite(*number) && *number >= 0) {
        return number;
    }
    throw UsageError(
        fmt::format("--{} takes a percentage such as 2.5, not '{}'", name, options.at(name)));
}

std::optional<std::size_t> Arguments::choice(const std::string& name,
                                             std::span<const std::string_view> choices) const {
    if (!has(name)) {
        return std::nullopt;
    }
    const auto found = std::ranges::find(choices, options.at(name));
    if (found == choices.end()) {
        throw UsageError(fmt::format("--{} takes one of {}, not '{}'", name,
                                     reports::joined(choices, ", "), options.at(name)));
    }
    return static_cast<std::size_t>(found - choices.begin());
}

int execute(const Command& command, const std::vector<std::string>& words) {
    const std::string_view name = command.name;
    const std::string_view program = name.substr(0, name.find(' '));
    try {
        const Arguments arguments = parse(command, words);
        int status = 0;
        if (arguments.has("help")) {
            print_help(command);
        } else {
            status = command.run(arguments);
        }
        if (!std::cout.flush() || std::fflush(stdout) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
        }
        return status;
    } catch (const UsageError& error) {
        print_error(program, error.what());
        std::cerr << "Try '" << name << " --help'.\n";
        return exit_usage;
    } catch (const std::exception& error) {
        print_error(program, error.what());
        return exit_failure;
    }
}

void warn(std::string_view message) {
    std::cerr << "opscope: warning: " << reports::printable(message) << '\n';
}

} // namespace opscope::cli
