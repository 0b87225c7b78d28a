#include "profile/read/foreign.hpp"

#include <algorithm>
#include <array>

namespace opscope::profile {
namespace {

using namespace std::string_view_literals;

struct Foreign {
    std::string_view magic;
    std::string_view description;
};

constexpr std::string_view google =
    "Google's pprof format, which shares only its name with Parrot's: open it with `go tool pprof`";
constexpr std::string_view callgrind =
    "a Callgrind file, which we write but do not read: open it with callgrind_annotate";
constexpr std::string_view json = "JSON: give the profile that it was made from";
constexpr std::string_view html = "an HTML page: give the profile that it was made from";

constexpr std::array foreign_formats{
    Foreign{"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"sv, google},
    Foreign{"heap profile:", google},
    Foreign{"# callgrind format", callgrind},
    Foreign{"version: 1", callgrind},
    Foreign{"events:", callgrind},
    Foreign{"NYTProf ", "a Devel::NYTProf profile: open it with nytprofhtml"},
    Foreign{"PERFILE2", "a Linux perf recording: open it with `perf report`"},
    Foreign{"gmon", "a gprof profile: open it with gprof"},
    Foreign{"\xfb", "a Python cProfile dump: open it with `python3 -m pstats`"},
    Foreign{"\xfd\x37zXZ", "compressed with xz: pipe it through `xz -dc`, and give `-`"},
    Foreign{"BZh", "compressed with bzip2: pipe it through `bzip2 -dc`, and give `-`"},
    Foreign{"PK\3\4", "a zip archive: unpack it first"},
    Foreign{"\xff\xfe\0\0"sv, "UTF-32 text: save it as UTF-8"},
    Foreign{"\177ELF", "a program: profile it with `opscope run`"},
    Foreign{"#!", "a script: profile it with `opscope run`"},
    Foreign{"<!DOCTYPE", html},
    Foreign{"<!doctype", html},
    Foreign{"{", json},
    Foreign{"[", json},
};

/// Protocol buffers have no magic, but a pprof message holds a `sample_type` near its start:
/// field 1, a short length, and then that message's own field 1. Go writes a time before it.
bool is_google_pprof(std::string_view head) {
    constexpr std::size_t reach = 64;
    constexpr char longest_type = 12;
    head = head.substr(0, reach);
    for (std::size_t at = 0; at + 2 < head.size(); ++at) {
        if (head[at] == '\x0a' && head[at + 1] >= 2 && head[at + 1] <= longest_type &&
            head[at + 2] == '\x08') {
            return true;
        }
    }
    return head.starts_with("\x32\0"sv); // The string table, whose first entry is empty.
}

} // namespace

std::string_view describe_foreign(std::string_view head) {
    const auto* found = std::ranges::find_if(
        foreign_formats, [&](const Foreign& format) { return head.starts_with(format.magic); });
    if (found != foreign_formats.end()) {
        return found->description;
    }
    if (head.find("\x89OPSCOPE") != std::string_view::npos) {
        return "a binary profile with other output before it: record it to a file of its own";
    }
    if (head.find("VERSION:2\rCS:") != std::string_view::npos) {
        return "pprof text whose lines end in carriage returns: pipe it through `tr '\\r' '\\n'`";
    }
    return is_google_pprof(head) ? google : std::string_view();
}

} // namespace opscope::profile
