// The table of languages: all that the code outside a host's folder knows about its language.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace opscope {

/// How a host sees ops.
enum class Method : std::uint8_t {
    wrapper, ///< It wraps the VM's dispatch loop or table.
    hook,    ///< The VM calls it at each op.
};

/// What timing adds to a run, which profile/transform/overhead.cpp takes out again. These are
/// nanoseconds on the machine of docs/modes.md, fitted to about 18 kinds of loop per language. Only
/// their ratios matter: a run's floor, the time of its cheapest ops, scales them to its machine.
struct Prices {
    double hook;       ///< The floor, less one read of the clock.
    double margin;     ///< How far above the floor a cheap op can be.
    double cheap_op;   ///< What an op at the top of that margin costs unprofiled.
    double timed_call; ///< The overhead of a call and its return, beyond that of their ops.
    double lone_call;  ///< The same in mode `calls`, less two reads of the clock.
    double slowest;    ///< Past this multiple of the usual floor, the ops themselves are slow.
    std::string_view entry_op; ///< Runs whenever a frame starts or resumes, if the VM has one.
    double timed_native = 0;   ///< The overhead of a call of a native.
};

/// For a VM whose prices were not fitted: Perl's, except that it may have no cheap ops at all.
inline constexpr Prices default_prices{2.5, 0.7, 4.8, 80, 55, 4, {}};

/// What the stubs of a wrapped dispatch table add. All but `most` are nanoseconds on a core that
/// runs the loop of `measure_pace` in `usual_pace_ns`.
struct StubPrices {
    double dispatch;
    double call;    ///< The part of the call-outs for a call and its return that is still sampled.
    double most;    ///< The stubs' share of the time of the cheapest code.
    Prices clocked; ///< For modes `timed` and `calls`.
    double native;  ///< As `call`, for a call of a native.
};

inline constexpr double usual_pace_ns = 400;

struct Language {
    /// The host's folder and Meson option, its interpreter without a version, and the `language`
    /// that its profiles note.
    std::string_view name;
    std::string_view title; ///< As help texts write it.
    Method unnoted_method;  ///< Of a profile that has no `method` note, as release 0.1 wrote them.
    bool specialises = false; ///< Its VM rewrites hot ops to faster forms, but not under a hook.
    /// pprof text spells a function `perl;Foo;bar`. Its name is the parts after the language,
    /// joined by this. If this is empty, its name is that whole spelling.
    std::string_view name_separator;
    std::string_view extensions; ///< Of its scripts, with spaces between.
    std::string_view comment;    ///< Starts a comment that ends with the line.
    std::string_view keywords;   ///< For the HTML report to colour, with spaces between.
    /// What ends a line of its source besides LF and CRLF, with spaces between. The longer comes
    /// first.
    std::string_view other_line_ends{};
    /// A function's first line holds its name or one of these words. Empty if it need not.
    std::string_view defining_words{};
    // These three are POSIX extended expressions.
    /// A folder of installed libraries. What follows the match in a path names the package.
    std::string_view libraries{};
    std::string_view common_names{}; ///< Functions that any file may have, such as its top level.
    std::string_view common_files{}; ///< Files that any folder may have.
    Prices prices;                   ///< Under `unnoted_method`.
    std::optional<StubPrices> stub_prices{};
};

inline constexpr std::array languages{
    Language{.name = "perl",
             .title = "Perl",
             .unnoted_method = Method::wrapper,
             .name_separator = "::",
             .extensions = ".pl .PL .pm .t",
             .comment = "#",
             .keywords = "and continue do else elsif eq for foreach goto if last local my ne next "
                         "not or our package return sub unless until use while",
             .libraries = "/(share|lib|lib64)/([^/]+/)?perl(5|-base|/5[^/]*)/|"
                          "/lib/(site_perl|5\\.[0-9.]+)/",
             .prices = {2.5, 0.7, 4.8, 80, 55, 16, {}}},
    Language{.name = "lua",
             .title = "Lua",
             .unnoted_method = Method::hook,
             .name_separator = ";",
             .extensions = ".lua",
             .comment = "--",
             .keywords = "and break do else elseif end for function goto if in local not or repeat "
                         "return then until while",
             .other_line_ends = "\n\r \r",
             .libraries = "/(share|lib|lib64)/lua/5\\.[0-9]/",
             .common_names = "^main chunk$",
             .common_files = "/init\\.lua$",
             .prices = {13, 5, 4.4, 100, 70, 16, {}, 20},
             .stub_prices = StubPrices{1.3, 16, 0.45, {2, 1, 3.6, 85, 30, 16, {}, 5}, 4}},
    Language{.name = "python",
             .title = "Python",
             .unnoted_method = Method::hook,
             .specialises = true,
             .name_separator = ";",
             .extensions = ".py .pyz",
             .comment = "#",
             .keywords = "and break class continue def elif else except finally for from if import "
                         "in lambda not or raise return try while with yield",
             .other_line_ends = "\r",
             .defining_words = "def class lambda @",
             .libraries = "^<frozen |^.*/(site|dist)-packages/|^.*/lib(64)?/python3[0-9.]*t?/",
             .common_names = "^<[a-z]+>$",
             .common_files = "/__(init|main)__\\.py$",
             .prices = {14.5, 11, 5.2, 125, 100, 16, "RESUME", 20},
             .stub_prices = StubPrices{1.9, 0.5, 0.6, {2, 1, 2.6, 85, 30, 16, "RESUME", 5}, 2}},
    Language{.name = "parrot",
             .title = "Parrot",
             .unnoted_method = Method::wrapper,
             .name_separator = "",
             .extensions = ".pir .pbc .pasm",
             .comment = "#",
             .keywords = "goto if unless",
             .libraries = "/lib/parrot/[^/]+/(library|languages)/|/runtime/parrot/library/",
             .prices = default_prices},
};

static_assert(std::ranges::none_of(languages,
                                   [](const Language& row) {
                                       return row.title.empty() || row.extensions.empty() ||
                                              row.comment.empty() || row.prices.hook <= 0;
                                   }),
              "a language needs a title, extensions, a comment marker and prices");

/// Whether `test` holds for any word of one of a row's lists.
template <class Test>
constexpr bool any_word_of(std::string_view list, Test test) {
    while (!list.empty()) {
        const std::string_view word = list.substr(0, list.find(' '));
        if (test(word)) {
            return true;
        }
        list.remove_prefix(std::min(list.size(), word.size() + 1));
    }
    return false;
}

/// Null for a language with no row, such as an embedder's.
constexpr const Language* find_language(std::string_view name) {
    const auto* found = std::ranges::find(languages, name, &Language::name);
    return found == languages.end() ? nullptr : found;
}

} // namespace opscope
