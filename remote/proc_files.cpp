#include "remote/proc_files.hpp"

#include "runcore/record/clock.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace opscope::remote {
namespace {

/// Removes the first word from `text`, and returns it. It is empty if only blanks were left.
std::string_view take_word(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    const std::string_view word = text.substr(0, text.find_first_of(" \t"));
    text.remove_prefix(word.size());
    return word;
}

/// 0 if the word does not begin with a number.
template <class Number>
Number number_in(std::string_view word, int base = 10) {
    Number number = 0;
    std::from_chars(word.data(), word.data() + word.size(), number, base);
    return number;
}

std::vector<pid_t> ids_in(const std::string& folder) {
    std::vector<pid_t> ids;
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folder, gone); entry != end(entry);
         entry.increment(gone)) {
        if (const auto id = number_in<pid_t>(entry->path().filename().native()); id > 0) {
            ids.push_back(id);
        }
    }
    return ids;
}

} // namespace

std::string read_proc_file(pid_t pid, std::string_view name) {
    std::ostringstream text;
    text << std::ifstream(fmt::format("/proc/{}/{}", pid, name)).rdbuf();
    return std::move(text).str();
}

std::vector<long> status_numbers(std::string_view status, std::string_view key) {
    const std::size_t start = status.find(fmt::format("\n{}:", key));
    std::string_view line = start == std::string_view::npos ? "" : status.substr(start + 1);
    line = line.substr(0, line.find('\n'));
    std::vector<long> numbers;
    take_word(line); // The key.
    // The line of `Groups` ends with a space, which must not be read as group 0.
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
        numbers.push_back(number_in<long>(word));
    }
    return numbers;
}

std::vector<pid_t> all_processes() {
    return ids_in("/proc");
}

std::vector<pid_t> threads_of(pid_t pid) {
    return ids_in(fmt::format("/proc/{}/task", pid));
}

// The name stands in brackets, and may hold anything. proc(5) numbers the fields.
std::optional<Stat> Stat::parse(std::string_view text) {
    const std::size_t open = text.find('(');
    const std::size_t close = text.rfind(')');
    if (close == std::string_view::npos || open > close) {
        return std::nullopt;
    }
    Stat stat{.name = std::string(text.substr(open + 1, close - open - 1))};
    text.remove_prefix(close + 1);
    std::array<std::string_view, 42> fields{};
    std::generate(fields.begin() + 3, fields.end(), [&] { return take_word(text); });
    stat.state = fields[3].empty() ? 'X' : fields[3].front();
    stat.parent = number_in<pid_t>(fields[4]);
    constexpr unsigned forked_without_exec = 0x40;
    stat.is_fork = (number_in<unsigned>(fields[9]) & forked_without_exec) != 0;
    stat.start_ticks = number_in<std::uint64_t>(fields[22]);
    stat.core = number_in<int>(fields[39]);
    stat.is_real_time =
        number_in<int>(fields[40]) != 0 || number_in<int>(fields[41]) == SCHED_DEADLINE;
    return stat.state == 'Z' || stat.state == 'X' ? std::nullopt : std::optional(stat);
}

std::uint64_t Stat::age_ns() const {
    const std::uint64_t start = start_ticks * (1'000'000'000 / sysconf(_SC_CLK_TCK));
    return std::max<std::uint64_t>(read_system_clock(CLOCK_BOOTTIME), start) - start;
}

std::vector<Mapping> mappings_of(pid_t pid) {
    constexpr std::string_view deleted = " (deleted)";
    std::error_code gone;
    const std::string program =
        std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), gone);
    std::vector<Mapping> mappings;
    std::istringstream lines(read_proc_file(pid, "maps"));
    for (std::string line; std::getline(lines, line);) {
        std::string_view rest = line;
        Mapping mapping;
        const std::string_view range = take_word(rest);
        mapping.start = number_in<std::uintptr_t>(range, 16);
        mapping.end = number_in<std::uintptr_t>(range.substr(range.find('-') + 1), 16);
        mapping.is_shared = take_word(rest).ends_with('s');
        mapping.offset = number_in<std::uint64_t>(take_word(rest), 16);
        take_word(rest); // The device.
        mapping.inode = number_in<std::uint64_t>(take_word(rest));
        if (const std::size_t slash = rest.find('/'); slash != std::string_view::npos) {
            rest.remove_prefix(slash);
            mapping.is_main_program = rest == program;
            mapping.is_deleted = rest.ends_with(deleted);
            rest.remove_suffix(mapping.is_deleted ? deleted.size() : 0);
            mapping.path = rest;
            mappings.push_back(std::move(mapping));
        }
    }
    return mappings;
}

std::vector<std::string> arguments_of(pid_t pid) {
    std::string text = read_proc_file(pid, "cmdline");
    text.erase(text.find_last_not_of('\0') + 1); // A process that set its title may have padded it.
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; std::getline(stream, word, '\0');) {
        words.push_back(word);
    }
    return words;
}

std::string command_line_of(pid_t pid) {
    return fmt::format("{}", fmt::join(arguments_of(pid), " "));
}

} // namespace opscope::remote
