#include "runcore/session/parrots_file.hpp"

#include "emitters/io/descriptor.hpp"
#include "emitters/io/file_lock.hpp"
#include "emitters/io/owned_descriptor.hpp"
#include "runcore/session/destination.hpp"
#include "runcore/session/numbered_name.hpp"

#include <fcntl.h>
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

/// The command line in the file's header. Empty if the file does not begin as pprof text does.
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

bool is_from_parrots_profiler(const std::string& path) {
    const std::string command = command_in(path);
    return chooses_profiling(command) || repeats_first_word(command);
}

/// Whether this is the output of the present `opscope run`, and something has been written to it.
bool holds_part_of_this_run(const std::string& path) {
    const char* output = output_of_run();
    if (!output) {
        return false;
    }
    const OwnedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const OwnedFd reserved(open(output, O_PATH | O_CLOEXEC));
    return FileIdentity::of(reserved.get()).is_open_as(file.get()) &&
           lseek(file.get(), 0, SEEK_END) > 0;
}

/// Renames the file to `path.PID`. A symbolic link stays, and leads to the new file.
void move_aside(const std::string& path) {
    std::array<char, PATH_MAX> target{};
    if (realpath(path.c_str(), target.data())) {
        NumberedName name(target.data() + std::string("."), getpid());
        while (access(name.c_str(), F_OK) == 0) {
            name.next();
        }
        std::rename(target.data(), name.c_str());
    }
}

} // namespace

std::string marked_as_profiling(std::string command) {
    return chooses_profiling(command) ? std::move(command) : command + " (as with -R profiling)";
}

std::optional<std::string> settle_with_parrots_profiler(OutputOwner owner,
                                                        const std::string& path) {
    if (owner == OutputOwner::borrower && is_from_parrots_profiler(path)) {
        return "is the profile of a parrot -R profiling";
    }
    if (owner == OutputOwner::parrots_profiler &&
        (is_being_recorded(path) ||
         (holds_part_of_this_run(path) && !is_from_parrots_profiler(path)))) {
        move_aside(path);
    }
    return std::nullopt;
}

} // namespace opscope
