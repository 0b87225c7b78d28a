#include "cli/command.hpp"

#include "reports/text.hpp"

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <map>
#include <system_error>

namespace opscope::cli {
namespace {

namespace po = boost::program_options;

/// Has Program_options validate and convert an option's value as its `Value` says.
class ValidatedValue : public po::typed_value<std::string> {
public:
    explicit ValidatedValue(const Option& option) : typed_value(nullptr), option_(option) {
        value_name(option.value.name);
    }

    void xparse(boost::any& stored, const std::vector<std::string>& words) const override {
        try {
            stored = option_.value.validate(words.front());
        } catch (const std::invalid_argument& error) {
            const std::string_view names = option_.names;
            throw UsageError(
                fmt::format("--{} takes {}", names.substr(0, names.find(',')), error.what()));
        }
    }

private:
    const Option& option_;
};

/// packaging/completion.bash finds an option's choices by the words `one of`.
std::string help_of(const Option& option) {
    const auto& choices = option.value.choices;
    return choices.empty()
               ? option.help
               : fmt::format("one of {}; {}", reports::joined(choices, ", "), option.help);
}

po::options_description describe(const Command& command) {
    po::options_description description("Options");
    for (const Option& option : command.options) {
        if (option.value.name == nullptr) {
            description.add_options()(option.names, option.help.c_str());
        } else {
            // The description owns the value.
            description.add_options()(option.names, new ValidatedValue(option),
                                      help_of(option).c_str());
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
        std::map<std::string, po::option> latest; // Of a repeated option, the last one counts.
        for (const po::option& option : parser.run().options) {
            if (option.string_key.empty()) {
                arguments.operands.push_back(option.value.front());
            } else {
                latest[option.string_key] = option;
            }
        }
        po::parsed_options wanted(&description);
        for (const auto& [name, option] : latest) {
            if (name == "help" || !latest.contains("help")) { // A bad value must not hide the help.
                wanted.options.push_back(option);
            }
        }
        po::store(wanted, arguments.options);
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

int execute(const Command& command, const std::vector<std::string>& words) {
    const std::string_view name = command.name;
    const std::string_view program = name.substr(0, name.find(' '));
    try {
        if (command.check_words != nullptr) {
            command.check_words(words);
        }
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
