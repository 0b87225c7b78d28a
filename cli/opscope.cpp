// The opscope command: picks a subcommand from the table.
#include "cli/subcommands.hpp"
#include "lineinfo/languages.hpp"

#include <fmt/format.h>

#include <iostream>

namespace opscope::cli {
namespace {

std::vector<Command> subcommands() {
    return {
        run_command(),    attach_command(),   top_command(),  stack_command(),
        report_command(), annotate_command(), diff_command(), convert_command(),
    };
}

std::string_view word_for(const Command& command) {
    const std::string_view name = command.name;
    return name.substr(name.find(' ') + 1);
}

std::string overview() {
    std::string text = "Usage: opscope COMMAND [OPTION...] [ARGUMENT...]\n\n"
                       "An opcode-level profiler for";
    for (const Language& language : languages) {
        text += fmt::format(" {}{}", language.title, &language == &languages.back() ? "" : ",");
    }
    text += " and your own VM.\n\nCommands:\n";
    std::string examples;
    for (const Command& command : subcommands()) {
        text += fmt::format("  {:10}{}\n", word_for(command), command.summary);
        examples += fmt::format("  {}\n", command.examples.front());
    }
    return fmt::format("{}\nExamples:\n{}\n'opscope COMMAND --help' lists a command's options, "
                       "and 'opscope --version'\ngives the version.\n",
                       text, examples);
}

int without_subcommand(const Arguments& arguments) {
    const std::string& word = arguments.operands.front();
    if (word == "--version") {
        std::cout << "opscope " OPSCOPE_VERSION "\n";
    } else if (word == "--help" || word == "-h" || word == "help") {
        std::cout << overview();
    } else {
        throw UsageError(fmt::format("unknown command '{}'", word));
    }
    return 0;
}

int dispatch(std::vector<std::string> words) {
    if (words.empty()) {
        std::cerr << overview();
        return exit_usage;
    }
    if (words.size() == 2 && words[0] == "help") {
        words = {words[1], "--help"};
    }
    for (const Command& command : words[0].starts_with('_') ? private_commands() : subcommands()) {
        if (words[0] == word_for(command)) {
            return execute(command, {words.begin() + 1, words.end()});
        }
    }
    return execute({"opscope", "", "", {}, {}, without_subcommand}, {"--", words[0]});
}

} // namespace
} // namespace opscope::cli

int main(int argc, char** argv) {
    return opscope::cli::dispatch({argv + 1, argv + argc});
}
