#include "profile/source_text.hpp"

#include "profile/method.hpp"
#include "profile/read/parse.hpp"

#include <map>

namespace opscope::profile {

std::string with_usual_line_ends(std::string_view text, const Language* language) {
    if (language == nullptr || text.find('\r') == std::string_view::npos) {
        return std::string(text);
    }
    std::string changed;
    while (!text.empty()) {
        const auto take = [&](std::string_view end) {
            const bool is_here = text.starts_with(end);
            text.remove_prefix(is_here ? end.size() : 0);
            return is_here;
        };
        if (take("\r\n") || any_word_of(language->other_line_ends, take)) {
            changed += '\n';
        } else {
            changed += text.front();
            text.remove_prefix(1);
        }
    }
    return changed;
}

void drop_texts_that_did_not_run(Profile& profile) {
    // pprof text does not say where a function is defined, and runs of two languages have one note.
    const Language* language = noted_language(profile);
    const auto is_of_another = [&](const RunMethod& runs) {
        return runs.language != language->name;
    };
    if (language == nullptr || language->defining_words.empty() || profile.calls_inferred ||
        std::ranges::any_of(profile.methods, is_of_another)) {
        return;
    }
    std::map<Index, std::vector<std::string_view>> lines;
    for (const Function& function : profile.functions) {
        File& file = profile.files[function.file];
        const std::string_view name =
            std::string_view(function.name).substr(function.name.rfind('.') + 1);
        if (file.source.empty() || name.find_first_of("<[_") == 0 || function.line == 0) {
            continue; // The VM makes up some such functions.
        }
        auto& all = lines[function.file];
        if (all.empty()) {
            all = split_lines(file.source);
        }
        const std::string_view line = function.line <= all.size() ? all[function.line - 1] : "";
        const auto has = [&](std::string_view word) {
            return line.find(word) != std::string_view::npos;
        };
        if (!has(name) && !any_word_of(language->defining_words, has)) {
            file.source.clear();
            file.is_other_text = true;
        }
    }
}

} // namespace opscope::profile
