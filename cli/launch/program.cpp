#include "cli/launch/program.hpp"

#include "profile/read/parse.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool is_file(const std::string& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

bool is_executable(const std::string& path) {
    return is_file(path) && access(path.c_str(), X_OK) == 0;
}

bool has_folder(const std::string& name) {
    return name.find('/') != std::string::npos;
}

std::optional<std::string> find_executable(const std::string& name) {
    if (has_folder(name)) {
        return is_executable(name) ? std::optional(name) : std::nullopt;
    }
    const char* path = std::getenv("PATH");
    std::istringstream folders(path == nullptr ? "/bin:/usr/bin" : path);
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (std::string file = fs::path(folder.empty() ? "." : folder) / name;
            is_executable(file)) {
            return file;
        }
    }
    return std::nullopt;
}

/// Finds the program as a shell would, except that a script in the current folder needs no `./`.
std::string locate(const std::string& name) {
    if (launcher_of_script(name) != nullptr && is_file(name)) {
        return name;
    }
    if (auto file = find_executable(name)) {
        return *file;
    }
    if (is_file(name)) {
        return name;
    }
    throw std::runtime_error(fmt::format("cannot run {}: {}", name,
                                         fs::exists(name)   ? "it is not a file"
                                         : has_folder(name) ? "there is no such file"
                                                            : "it is neither here nor on PATH"));
}

struct Shebang {
    Words interpreter;         ///< With its flags; empty if the file has no `#!` line.
    bool suits_kernel = false; ///< The script would start if it were executed.
};

/// `env perl` and `env -S perl -w` become the command that they run. A line with quotes,
/// variables or other options is left for `env` to work out.
Words without_env(Words words) {
    if (words.size() != 2 || fs::path(words[0]).filename() != "env" ||
        words[1].find_first_of("\"'\\$#") != std::string::npos) {
        return words;
    }
    std::istringstream rest(words[1].substr(words[1].starts_with("-S") ? 2 : 0));
    Words command(std::istream_iterator<std::string>{rest}, {});
    return !command.empty() && launcher_of_interpreter(command[0]) != nullptr ? command : words;
}

Shebang read_shebang(const std::string& file) {
    std::string start(256, '\0'); // The kernel reads no further.
    std::ifstream(file).read(start.data(), std::ssize(start));
    std::string_view line = start.c_str();
    line = line.substr(0, line.find('\n'));
    const bool is_clean = line.starts_with("#!") && !line.ends_with('\r');
    line = profile::without_byte_order_mark(line);
    if (!line.starts_with("#!") || (line = reports::trimmed(line.substr(2))).empty()) {
        return {};
    }
    // As in the kernel, all that follows the interpreter is one argument.
    const std::size_t gap = line.find_first_of(" \t");
    Words words{std::string(line.substr(0, gap))};
    if (gap != std::string_view::npos) {
        words.emplace_back(reports::trimmed(line.substr(gap)));
    }
    Words interpreter = without_env(words);
    const bool env_would_fail =
        interpreter != words && interpreter.size() > 1 && !words[1].starts_with("-S");
    return {std::move(interpreter), is_clean && has_folder(words[0]) && !env_would_fail};
}

std::string default_interpreter(const Launcher& launcher, const std::string& script) {
    const auto front_end = launcher.front_ends.find(fs::path(script).extension());
    const Words names =
        front_end == launcher.front_ends.end() ? launcher.interpreters : Words{front_end->second};
    for (const std::string& name : names) {
        if (find_executable(name)) {
            return name;
        }
    }
    throw std::runtime_error(fmt::format("cannot run {}: there is no {} on PATH", script,
                                         reports::joined(names, " or ")));
}

/// The words to put before `file` to run it; none if it runs by itself.
Words interpreter_for(const std::string& file, const Shebang& shebang) {
    if (!shebang.interpreter.empty()) {
        if (!find_executable(shebang.interpreter[0])) {
            throw std::runtime_error(
                fmt::format("cannot run {0}: its #! line names {1}, which is not installed. Name "
                            "one that is: opscope run INTERPRETER {0}",
                            file, shebang.interpreter[0]));
        }
        return shebang.interpreter;
    }
    if (const Launcher* launcher = launcher_of_script(file)) {
        return {default_interpreter(*launcher, file)};
    }
    if (!is_executable(file)) {
        throw std::runtime_error(
            fmt::format("cannot run {0}: it is not executable, and has no #! line or known "
                        "extension. Name its interpreter: opscope run INTERPRETER {0}",
                        file));
    }
    return {};
}

} // namespace

Program prepare_program(const Words& words, bool children) {
    Program program{{words, {}}, nullptr, locate(words[0])};
    const std::string& file = program.file;
    Words& argv = program.launch.argv;

    // The name counts before the `#!` line, since a version manager's `python3` is a shell script.
    const bool runs_as_found = has_folder(file) && is_executable(file);
    program.launcher = runs_as_found ? launcher_of_interpreter(file) : nullptr;
    if (program.launcher != nullptr) {
        program.interpreter = file;
        load_recorder(program.launch, program.launcher, children);
        return program;
    }

    const Shebang shebang = read_shebang(file);
    const Words interpreter = interpreter_for(file, shebang);
    if (interpreter.empty()) {
        argv[0] = has_folder(file) ? words[0] : "./" + file;
    } else {
        program.launcher = launcher_of_interpreter(interpreter[0]);
        program.interpreter = find_executable(interpreter[0]).value_or("");
        argv[0] = file.starts_with('-') ? "./" + file : file;
        argv.insert(argv.begin(), interpreter.begin(), interpreter.end());
    }
    const Words before = argv;
    load_recorder(program.launch, program.launcher, children);
    // A script that is executed itself keeps its own name in `ps`.
    if (argv == before && shebang.suits_kernel && runs_as_found) {
        argv = words;
    }
    return program;
}

} // namespace opscope::cli
