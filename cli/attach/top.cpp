// opscope top: a live table of where a running process spends its time.
#include "cli/attach/attachment.hpp"
#include "cli/attach/root_process.hpp"
#include "cli/attach/screen.hpp"
#include "cli/attach/stop_signals.hpp"
#include "cli/subcommands.hpp"
#include "profile/read/read.hpp"
#include "profile/transform/natives.hpp"
#include "reports/headline.hpp"
#include "reports/text.hpp"
#include "reports/views/view.hpp"

#include <fmt/format.h>

#include <deque>
#include <iostream>

namespace opscope::cli {
namespace {

using namespace std::chrono_literals;
using reports::Sort;

constexpr std::size_t seconds_shown = 5;

struct LiveView {
    std::string_view name; ///< Its first letter is its key.
    std::string (*render)(const profile::Profile&, const reports::ViewOptions&);
    bool has_callees;
};

constexpr std::array<LiveView, 3> live_views{{
    {"function", reports::function_view, true},
    {"line", reports::line_view, false},
    {"native", reports::native_view, true},
}};

constexpr std::array<std::pair<Sort, std::string_view>, 3> orders{
    {{Sort::self, "self"}, {Sort::inclusive, "inclusive"}, {Sort::name, "name"}}};

/// What the user has chosen to see.
struct Choices {
    LiveView view;
    std::size_t order = 0;
    bool shows_waits = true;

    void press(int key) {
        if (const auto* found = std::ranges::find(
                live_views, key, [](const LiveView& each) { return each.name[0]; });
            found != live_views.end()) {
            view = *found;
            order = 0;
        }
        if (key == 's') {
            do {
                order = (order + 1) % orders.size();
            } while (orders[order].first == Sort::inclusive && !view.has_callees);
        }
        if (key == 'w') {
            shows_waits = !shows_waits;
        }
    }

    [[nodiscard]] std::string keys() const {
        return fmt::format("q quit  f function  l line  n native  s sort: {}  w {} waits",
                           orders[order].second, shows_waits ? "hide" : "show");
    }
};

/// The profile of the last few seconds, which is renewed once a second.
class Recent {
public:
    explicit Recent(Attachment& attachment)
        : attachment_(attachment), moments_{attachment.start()} {}

    [[nodiscard]] bool is_due() const { return std::chrono::steady_clock::now() >= due_; }

    void renew() {
        due_ = std::chrono::steady_clock::now() + 1s;
        moments_.push_back(attachment_.look());
        if (moments_.size() > seconds_shown + 1) {
            moments_.pop_front();
        }
        attachment_.forget_ended_before(moments_.front());
        const std::set<std::string> warnings = attachment_.warnings();
        const std::string bytes = profile_between(moments_.front(), moments_.back(), warnings);
        profile_.reset();
        warnings_.assign(warnings.begin(), warnings.end());
        if (!bytes.empty()) {
            profile_ = natives_as_functions(
                profile::read_bytes(bytes, attachment_.title(), {.compensate = true}));
            warnings_ = profile_->warnings;
        }
    }

    /// The heading and the tables, in `rows` rows at most.
    std::string text(const Choices& choices, const reports::Terminal& terminal, std::size_t rows) {
        std::string text = terminal.line(
            fmt::format("{}: the last {}", reports::printable(attachment_.title()),
                        reports::duration(moments_.back().time_ns - moments_.front().time_ns)));
        text += terminal.paragraph(
            profile_               ? reports::headline(*profile_)
            : moments_.size() == 1 ? ""
                                   : "It has run no code. 'opscope stack' shows where it waits.");
        for (const std::string& warning : warnings_) {
            text += terminal.line("warning: " + reports::printable(warning));
        }
        if (!profile_) {
            return text;
        }
        constexpr std::size_t rows_around_table = 3;
        const bool is_apart = profile_->measured.has(Metric::wait);
        const bool has_waits = is_apart && choices.shows_waits && profile_->total[Metric::wait] > 0;
        const std::size_t used =
            reports::split_lines(text).size() + rows_around_table * (has_waits ? 2 : 1);
        const std::size_t free = std::max(rows, used + 2) - used;
        const std::size_t for_waits = has_waits ? std::max<std::size_t>(free / 3, 1) : 0;
        text += table(choices, terminal, is_apart ? std::optional(Metric::cpu) : std::nullopt,
                      free - for_waits);
        return has_waits ? text + table(choices, terminal, Metric::wait, for_waits) : text;
    }

private:
    std::string table(const Choices& choices, const reports::Terminal& terminal,
                      std::optional<Metric> metric, std::size_t limit) {
        profile_->chosen_metric = metric;
        const std::string title = !metric                 ? "\n"
                                  : metric == Metric::cpu ? "\nWork\n"
                                                          : "\nWaiting\n";
        try {
            return title + choices.view.render(*profile_, {.terminal = terminal,
                                                           .limit = limit,
                                                           .sort = orders[choices.order].first,
                                                           .brief = true,
                                                           .footnote = false});
        } catch (const std::runtime_error& error) { // The run's mode does not record that.
            return title + terminal.paragraph(error.what());
        }
    }

    Attachment& attachment_;
    std::deque<Moment> moments_;
    std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + 500ms;
    std::optional<profile::Profile> profile_;
    std::vector<std::string> warnings_;
};

void show_live(Attachment& attachment, Choices choices, StopSignals& stop) {
    Recent recent(attachment);
    Screen screen;
    for (int key = 0; key != 'q' && !stop.wait() && !attachment.is_over();
         key = screen.take_key()) {
        const bool is_due = recent.is_due();
        if (is_due) {
            recent.renew();
        }
        if (is_due || key != Screen::no_key) {
            choices.press(key);
            screen.show(recent.text(choices, {.width = screen.width()}, screen.height() - 1),
                        choices.keys());
        }
    }
}

/// For a pipe or a file: prints the tables once a second, until the end or until a write fails.
void print_snapshots(Attachment& attachment, const Choices& choices, StopSignals& stop) {
    constexpr std::size_t rows = 24;
    Recent recent(attachment);
    for (bool is_last = false; !is_last && std::cout;) {
        is_last = stop.wait() || attachment.is_over();
        if (is_last || recent.is_due()) {
            recent.renew();
            std::cout << recent.text(choices, {}, rows) << std::endl;
        }
    }
}

int top(const Arguments& arguments) {
    const pid_t pid = pid_operand(arguments);
    const Choices choices{arguments.get<LiveView>("by").value_or(live_views.front())};
    StopSignals stop(arguments.get<double>("duration"));
    Attachment attachment(pid);
    stop.start_clock();
    const char* type = std::getenv("TERM");
    if (isatty(STDOUT_FILENO) != 0 && type && std::string_view(type) != "dumb") {
        show_live(attachment, choices, stop);
    } else {
        print_snapshots(attachment, choices, stop);
    }
    if (attachment.is_over()) {
        std::ranges::for_each(attachment.warnings(), warn);
        std::cerr << "opscope: the recording of " << reports::printable(attachment.title())
                  << " is over\n";
    }
    return 0;
}

} // namespace

Command top_command() {
    return {"opscope top",
            "Watch where a running process spends its time.",
            "[OPTION...] PID",
            {"opscope top 4242", "opscope top --by line --duration 60 4242 > top.log"},
            {{"by", one_of("VIEW", live_views), "by default function"},
             {"duration", seconds(), "quit after this long"}},
            top};
}

} // namespace opscope::cli
