#include "runcore/session/parrots_file.hpp"

#include "emitters/io/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace opscope {
namespace {

bool chooses_profiling(std::string_view command) {
    constexpr std::array spellings{" -R profiling", " -Rprofiling", " --runcore profiling",
                                   " --runcore=profiling"};
    return std::ranges::any_of(
        spellings, [&](const char* flag) { return command.find(flag) != std::string_view::npos; });
}

/// Parrot's own runcore drops the options, and names the executable twice.
bool repeats_first_word(std::string_view command) {
    const std::string_view first = command.substr(0, command.find(' ') + 1);
    return first.ends_with("parrot ") && command.substr(first.size()).starts_with(first);
}

/// Empty if the file does not begin as pprof text does.
std::string command_in(const std::string& path) {
    std::string command;
    if (std::FILE* file = std::fopen(path.c_str(), "re")) {
        constexpr std::string_view start = "CLI: ";
        if (std::ranges::all_of(start, [&](char letter) { return std::getc(file) == letter; })) {
            for (int letter = 0; (letter = std::getc(file)) != EOF && letter != '\n';) {
                command += static_cast<char>(letter);
            }
        }
        std::fclose(file);
    }
    return command;
}

bool is_output_of_this_run(int descriptor) {
    const char* output = std::getenv("OPSCOPE_OUTPUT");
    if (!output || !std::getenv("OPSCOPE_RUN")) {
        return false;
    }
    const int other = open(output, O_PATH | O_CLOEXEC);
    const bool same = FileIdentity::of(other).is_open_as(descriptor);
    close(other);
    return same;
}

} // namespace

std::string marked_as_profiling(std::string command) {
    return chooses_profiling(command) ? std::move(command) : command + " (as with -R profiling)";
}

bool is_from_parrots_profiler(const std::string& path) {
    const std::string command = command_in(path);
    return chooses_profiling(command) || repeats_first_word(command);
}

void move_others_profile_aside(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    const bool in_use = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const bool wanted = in_use || (lseek(file, 0, SEEK_END) > 0 && is_output_of_this_run(file) &&
                                   !is_from_parrots_profiler(path));
    close(file);
    std::array<char, PATH_MAX> target{}; // A symbolic link stays, and leads to the new file.
    if (wanted && realpath(path.c_str(), target.data())) {
        const std::string first_choice = target.data() + ("." + std::to_string(getpid()));
        std::string name = first_choice;
        for (int attempt = 2; access(name.c_str(), F_OK) == 0; ++attempt) {
            name = first_choice + "." + std::to_string(attempt);
        }
        std::rename(target.data(), name.c_str());
    }
}

} // namespace opscope
