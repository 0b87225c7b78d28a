#include "hosts/perl/line_directives.hpp"

#include <charconv>
#include <optional>

namespace opscope::perl {
namespace {

struct Directive {
    std::uint32_t line;
    std::string_view file; ///< Empty if it stays the same.
};

bool skip(std::string_view& text, std::string_view letters) {
    const std::size_t skipped = std::min(text.find_first_not_of(letters), text.size());
    text.remove_prefix(skipped);
    return skipped > 0;
}

/// As perlsyn has it: `# line 42 "name"`, where the name or its quotes may be left out.
std::optional<Directive> directive_in(std::string_view line) {
    constexpr std::string_view blanks = " \t\r";
    if (!line.starts_with('#')) {
        return std::nullopt;
    }
    line.remove_prefix(1);
    skip(line, blanks);
    if (!line.starts_with("line") || !skip(line = line.substr(4), blanks)) {
        return std::nullopt;
    }
    Directive directive{};
    const auto [end, error] =
        std::from_chars(line.data(), line.data() + line.size(), directive.line);
    line.remove_prefix(end - line.data());
    if (error != std::errc() || (!skip(line, blanks) && !line.empty())) {
        return std::nullopt;
    }
    const std::size_t quote = line.starts_with('"') ? line.find('"', 1) : std::string_view::npos;
    const bool is_quoted = quote != std::string_view::npos;
    directive.file =
        is_quoted ? line.substr(1, quote - 1) : line.substr(0, line.find_first_of(blanks));
    line.remove_prefix(is_quoted ? quote + 1 : directive.file.size());
    skip(line, blanks);
    return line.empty() ? std::optional(directive) : std::nullopt;
}

} // namespace

void keep_redirected_lines(Session& session, const std::string& file, std::string_view text,
                           bool is_eval) {
    if (text.find("#line") == std::string_view::npos &&
        text.find("# line") == std::string_view::npos) {
        return;
    }
    std::map<std::string_view, SourceStore::Lines> files;
    Directive at{1, file};
    bool is_renumbered = false;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        if (const auto directive = directive_in(line)) {
            at = {directive->line, directive->file.empty() ? at.file : directive->file};
            is_renumbered = is_renumbered || at.file == file;
        } else {
            files[at.file][at.line++] = line;
        }
    }
    for (const auto& [name, lines] : files) {
        if (name != file || (is_eval && is_renumbered)) {
            session.keep_lines(name, lines, name == file);
        }
    }
}

} // namespace opscope::perl
