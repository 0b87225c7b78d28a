#include "profile/method.hpp"

#include "lineinfo/languages.hpp"

namespace opscope::profile {

std::optional<RunMethod> noted_method(const Profile& run) {
    const auto note = [&](const std::string& key) {
        const auto found = run.notes.find(key);
        return found == run.notes.end() ? "" : found->second;
    };
    RunMethod noted{note("language"), note("method"), note("no_wrapper"), run.mode};
    if (noted.method.empty() && !noted.language.empty()) {
        const Language* row = find_language(noted.language);
        noted.method = row != nullptr && row->unnoted_method == Method::hook ? "hook" : "wrapper";
    }
    return noted.method.empty() || noted.method == "none" ? std::nullopt : std::optional(noted);
}

std::string_view method_of(const Profile& profile) {
    if (std::ranges::any_of(profile.methods, &RunMethod::is_hook)) {
        return "hook";
    }
    return profile.methods.empty() ? std::string_view() : profile.methods.begin()->method;
}

bool specialises(const RunMethod& runs) {
    const Language* row = find_language(runs.language);
    return row != nullptr && row->specialises;
}

// A VM that specialises has no hook in mode `sample`, though release 0.1 did not note that.
bool ran_under_hook(const RunMethod& runs) {
    return runs.is_hook() && (runs.mode != Mode::sample || !specialises(runs));
}

} // namespace opscope::profile
