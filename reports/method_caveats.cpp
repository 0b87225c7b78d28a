#include "reports/method_caveats.hpp"

#include "lineinfo/languages.hpp"
#include "profile/method.hpp"
#include "reports/text.hpp"

#include <fmt/core.h>

namespace opscope::reports {
namespace {

using profile::Profile;
using profile::RunMethod;

std::string title_of(const RunMethod& runs) {
    const Language* row = find_language(runs.language);
    return printable(row != nullptr ? row->title : runs.language);
}

std::string lost_specialisation(const Profile& profile, const RunMethod& runs) {
    const char* consequence =
        !profile.measured.has(Metric::time) ? ". That changes no count. For times, use mode sample."
        : runs.mode == Mode::count ? ". The times are from a run in mode sample, where it was on."
                                   : ", so times can be far off: check them with mode sample.";
    // A hook for calls alone stops it only in some versions.
    return fmt::format("Under the hook, {}'s specialisation {} off{}", title_of(runs),
                       runs.mode == Mode::calls ? "may have been" : "was", consequence);
}

bool was_also_wrapped(const Profile& profile, const RunMethod& hooked) {
    return std::ranges::any_of(profile.methods, [&](const RunMethod& runs) {
        return runs.language == hooked.language && !runs.is_hook() && !runs.is_remote();
    });
}

} // namespace

std::vector<std::string> method_caveats(const Profile& profile) {
    std::vector<std::string> sentences;
    const auto say = [&](std::string sentence) {
        if (std::ranges::count(sentences, sentence) == 0) {
            sentences.push_back(std::move(sentence));
        }
    };
    for (const RunMethod& runs : profile.methods) {
        if (!ran_under_hook(runs)) {
            continue;
        }
        if (!runs.no_wrapper.empty()) {
            say(fmt::format("The hook took over from the wrapper: {}.",
                            printable(runs.no_wrapper)));
        }
        if (was_also_wrapped(profile, runs)) {
            say(fmt::format(
                "Some runs of {} used the hook, and others the wrapper.{}", title_of(runs),
                profile.has_forms && specialises(runs) ? " The ops of the first all count as plain."
                                                       : ""));
        }
        if (specialises(runs)) {
            say(lost_specialisation(profile, runs));
        }
    }
    return sentences;
}

} // namespace opscope::reports
