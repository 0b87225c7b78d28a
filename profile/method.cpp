#include "profile/method.hpp"

namespace opscope::profile {

const Language* noted_language(const Profile& run) {
    return find_language(run.note("language"));
}

std::optional<RunMethod> noted_method(const Profile& run) {
    RunMethod noted{run.note("language"), run.note("method"), run.note("no_wrapper"), run.mode};
    if (noted.method.empty() && !noted.language.empty()) {
        const Language* row = noted_language(run);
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
