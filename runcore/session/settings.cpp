#include "runcore/session/settings.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <span>
#include <stdexcept>

namespace opscope {
namespace {

constexpr std::array<std::string_view, 2> switch_names{"0", "1"};
constexpr std::array<std::string_view, 12> keys{"mode",   "format",      "clock",     "output",
                                                "rate",   "annotations", "canonical", "sources",
                                                "paused", "children",    "quiet",     "method"};
constexpr std::uint32_t highest_rate = 20'000;

struct Value {
    std::string text;
    std::string origin; ///< Where the user wrote it.
};
using Values = std::map<std::string, Value, std::less<>>;

std::string converted(std::string_view text, int (*convert)(int)) {
    std::string out;
    for (const unsigned char letter : text) {
        out += static_cast<char>(convert(letter));
    }
    return out;
}

std::string listed(std::span<const std::string_view> names) {
    std::string out;
    for (const std::string_view name : names) {
        out += (out.empty() ? "" : name == names.back() ? " or " : ", ") + std::string(name);
    }
    return out;
}

/// Returns whether any of Parrot's variables is set.
bool read_parrot_variables(Values& values) {
    struct Variable {
        const char* name;
        const char* key;
        bool is_switch;
    };
    bool any = false;
    for (const Variable& variable : {Variable{"PARROT_PROFILING_OUTPUT", "format", false},
                                     {"PARROT_PROFILING_FILENAME", "output", false},
                                     {"PARROT_PROFILING_ANNOTATIONS", "annotations", true},
                                     {"PARROT_PROFILING_CANONICAL_OUTPUT", "canonical", true}}) {
        if (const char* text = std::getenv(variable.name)) {
            any = true;
            values[variable.key] = {variable.is_switch ? "1" : text, variable.name};
        }
    }
    return any;
}

void read_own_variables(Values& values) {
    for (const std::string_view key : keys) {
        const std::string name = "OPSCOPE_" + converted(key, toupper);
        const bool is_parrots = key == "annotations" || key == "canonical";
        if (const char* text = std::getenv(name.c_str()); text && *text != '\0' && !is_parrots) {
            values[std::string(key)] = {text, name};
        }
    }
}

void read_options(Values& values, std::string_view options) {
    for (std::size_t at = 0; at < options.size(); ++at) {
        std::string item;
        for (; at < options.size() && options[at] != ','; ++at) {
            at += options[at] == '\\' && at + 1 < options.size() ? 1 : 0;
            item += options[at];
        }
        const std::size_t equals = item.find('=');
        const std::string key = item.substr(0, equals);
        if (std::ranges::find(keys, key) != keys.end()) {
            values[key] = {equals == std::string::npos ? "1" : item.substr(equals + 1), ""};
        } else if (!item.empty()) {
            throw std::invalid_argument("unknown option '" + key + "': use " + listed(keys));
        }
    }
}

[[noreturn]] void refuse_value(std::string_view key, const Value& value, const std::string& mend) {
    throw std::invalid_argument("'" + value.text + "' is not a valid " + std::string(key) +
                                (value.origin.empty() ? "" : " (from " + value.origin + ")") +
                                ": use " + mend);
}

template <class T>
std::optional<T> choice(const Values& values, std::string_view key,
                        std::span<const std::string_view> names) {
    const auto given = values.find(key);
    if (given == values.end()) {
        return std::nullopt;
    }
    const auto found = std::ranges::find(names, given->second.text);
    if (found == names.end()) {
        refuse_value(key, given->second, listed(names));
    }
    return static_cast<T>(found - names.begin());
}

std::uint32_t rate_from(const Value& value) {
    std::uint32_t rate = 0;
    const char* end = value.text.data() + value.text.size();
    if (std::from_chars(value.text.data(), end, rate).ptr != end || rate == 0 ||
        rate > highest_rate) {
        refuse_value("rate", value, "1 to " + std::to_string(highest_rate) + " samples a second");
    }
    return rate;
}

void choose_format_and_mode(Settings& settings, const Values& values, const Defaults& defaults) {
    const auto mode = choice<Mode>(values, "mode", mode_names);
    const bool needs_totals = mode && *mode != Mode::timed;
    settings.format = choice<Format>(values, "format", format_names)
                          .value_or(needs_totals ? Format::totals : defaults.format);
    if (needs_totals && settings.format != Format::totals) {
        throw std::invalid_argument("format " + std::string(name_of(settings.format)) +
                                    " times every op, so it cannot go with mode " +
                                    std::string(name_of(*mode)) +
                                    ": use mode timed or format totals");
    }
    settings.mode =
        mode.value_or(settings.format == Format::totals ? defaults.totals_mode : Mode::timed);
}

Settings settings_from(Values values, const Defaults& defaults) {
    Settings settings;
    choose_format_and_mode(settings, values, defaults);
    settings.clock = choice<ClockKind>(values, "clock", clock_names).value_or(settings.clock);
    settings.method =
        choice<MethodChoice>(values, "method", method_choice_names).value_or(settings.method);
    for (const auto& [key, on] : {std::pair{"annotations", &settings.annotations},
                                  {"canonical", &settings.canonical},
                                  {"sources", &settings.sources},
                                  {"paused", &settings.paused},
                                  {"children", &settings.children},
                                  {"quiet", &settings.quiet}}) {
        *on = choice<bool>(values, key, switch_names).value_or(*on);
    }
    if (const auto rate = values.find("rate"); rate != values.end()) {
        settings.rate = rate_from(rate->second);
    }
    settings.output = values["output"].text;
    if (const std::string lower = converted(settings.output, tolower);
        lower == "stdout" || lower == "stderr") {
        settings.output = lower;
    }
    if (values["output"].origin.starts_with("PARROT_")) {
        settings.owner = OutputOwner::borrower;
    }
    return settings;
}

} // namespace

std::string_view name_of(Format format) {
    return format_names[static_cast<std::size_t>(format)];
}

std::string_view name_of(ClockKind clock) {
    return clock_names[static_cast<std::size_t>(clock)];
}

Settings Settings::resolve(std::string_view options, const Defaults& defaults) {
    Values values;
    const bool as_in_parrot = read_parrot_variables(values);
    read_own_variables(values);
    read_options(values, options);
    const bool has_format = as_in_parrot || values.contains("format");
    Settings settings = settings_from(
        std::move(values), {as_in_parrot ? Format::pprof : defaults.format, defaults.totals_mode});
    settings.options = options;
    settings.is_pprof_by_default = !has_format && settings.format == Format::pprof;
    if (const char* run = std::getenv("OPSCOPE_RUN")) {
        settings.run = run;
    }
    return settings;
}

Settings Settings::for_parrots_profiler(bool part_of_a_run) {
    Values values;
    read_own_variables(values);
    std::erase_if(values, [](const auto& value) { return value.first != "clock"; });
    read_parrot_variables(values);
    Settings settings = part_of_a_run ? settings_from(std::move(values), {}) : resolve("");
    if (settings.owner == OutputOwner::borrower || settings.output.empty()) {
        settings.owner = OutputOwner::parrots_profiler;
    }
    settings.is_pprof_by_default = false;
    return settings;
}

// Whether a region records is up to the region, so `paused` does not count.
bool Settings::agree_with(std::string_view later) const try {
    const Settings before = resolve(options, {format, mode});
    Settings after = resolve(options + "," + std::string(later), {format, mode});
    after.options = before.options;
    after.paused = before.paused;
    after.is_pprof_by_default = before.is_pprof_by_default;
    return after == before;
} catch (const std::invalid_argument&) {
    return false;
}

std::string Settings::default_output(long pid) const {
    return (format == Format::pprof ? "parrot.pprof." : "opscope.out.") + std::to_string(pid);
}

} // namespace opscope
