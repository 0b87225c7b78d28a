#include "profile/read/chicken/reader.hpp"

#include "profile/read/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace opscope::profile {
namespace {

constexpr std::string_view white_space = " \t\r\n";

struct Row {
    std::string name;
    std::optional<std::uint64_t> count; ///< None if CHICKEN's counter overflowed.
    std::uint64_t ns = 0;
};

/// The little of Scheme's syntax that these files use.
class Scanner {
public:
    Scanner(Input& input, const Limits& limits) : input_(input), limits_(limits) {}

    [[nodiscard]] std::uint64_t line() const { return line_; }

    /// What follows any blanks; nothing at the end.
    std::optional<char> next() {
        while (!at_end() && white_space.find(front()) != std::string_view::npos) {
            take();
        }
        return at_end() ? std::nullopt : std::optional(front());
    }

    std::string atom() {
        std::string text;
        bool in_bars = false;
        for (next(); !at_end() && (in_bars || !ends_atom(front()));) {
            if (const char letter = take(); letter == '|') {
                in_bars = !in_bars;
            } else {
                text += letter == '\\' && !at_end() ? escaped() : letter;
            }
            if (text.size() > limits_.record_bytes) {
                throw BadInput(fmt::format("a name is longer than the limit of {} bytes",
                                           limits_.record_bytes));
            }
        }
        return text;
    }

    /// At a `(`. Gives nothing if the input ends inside the row.
    std::optional<Row> row() {
        take();
        std::string name = atom();
        const std::string count_text = atom();
        const double ns = 1e6 * parsed<double>(atom()).value_or(-1);
        if (!next()) {
            return std::nullopt;
        }
        const auto count = parsed<std::uint64_t>(count_text);
        const bool in_range = ns >= 0 && ns <= static_cast<double>(largest_figure);
        if (take() != ')' || (!count && count_text != "#f") || !in_range) {
            throw BadInput("a row of a CHICKEN profile must be (name count milliseconds)");
        }
        return Row{std::move(name), count, static_cast<std::uint64_t>(std::llround(ns))};
    }

private:
    static bool ends_atom(char letter) {
        return letter == '(' || letter == ')' || white_space.find(letter) != std::string_view::npos;
    }

    bool at_end() { return input_.peek(1).empty(); }
    char front() { return input_.peek(1).front(); }

    char take() {
        const char letter = front();
        input_.consume(1);
        line_ += letter == '\n' ? 1 : 0;
        return letter;
    }

    char escaped() {
        const char letter = take();
        const std::string_view digits = input_.peek(2).substr(0, 2);
        if (const auto byte = parsed<std::uint8_t>(digits, 16); letter == 'x' && byte) {
            input_.consume(digits.size());
            return static_cast<char>(*byte);
        }
        const std::size_t known = std::string_view("nrt").find(letter);
        return known == std::string_view::npos ? letter : "\n\r\t"[known];
    }

    Input& input_;
    const Limits& limits_;
    std::uint64_t line_ = 1;
};

/// The sampler names a place: `file.scm:4: name`.
Function placed(const std::string& name, Builder& builder) {
    const std::size_t end = name.find(": ");
    const std::size_t colon = end == std::string::npos || end == 0 ? end : name.rfind(':', end - 1);
    Function function;
    if (colon < end) {
        if (const auto line = parsed<std::uint32_t>(name.substr(colon + 1, end - colon - 1))) {
            function.name = name.substr(end + 2);
            function.file = builder.file(name.substr(0, colon));
            function.line = *line;
            return function;
        }
    }
    function.name = name;
    function.file = builder.file("");
    return function;
}

class ChickenReader {
public:
    explicit ChickenReader(const Reading& reading)
        : reading_(reading), scanner_(reading.input, reading.options.limits) {}

    void read() {
        try {
            while (const auto next = scanner_.next()) {
                *next == '(' ? read_row() : read_header();
            }
        } catch (const BadInput& fault) {
            throw BadInput(fmt::format("line {}: {}", scanner_.line(), fault.what()));
        }
        finish();
    }

private:
    /// Files that were joined end to end have a header each.
    void read_header() {
        const std::string word = scanner_.atom();
        if (word != "instrumented" && word != "statistical") {
            throw BadInput("a CHICKEN profile holds only its header and (name count milliseconds)");
        }
        if (!builder_.profile().functions.empty() && sampled_ != (word == "statistical")) {
            throw BadInput("it has both instrumented and statistical rows, which do not add up");
        }
        sampled_ = word == "statistical";
    }

    void read_row() {
        const std::optional<Row> row = scanner_.row();
        if (!row) {
            builder_.profile().complete = false;
            return;
        }
        if (!row->count) {
            builder_.warn(reading_.about(fmt::format(
                "a count of {} overflowed, so its calls are more than shown", row->name)));
        }
        Function function = placed(row->name, builder_);
        function.calls = sampled_ ? 0 : row->count.value_or(0);
        function.inclusive[Metric::time] = row->ns;
        function.self[Metric::time] = sampled_ ? row->ns : 0;
        const Function& sum = builder_.profile().functions.at(builder_.add(function));
        std::uint64_t& total = builder_.profile().total[Metric::time];
        // Inclusive times overlap: like chicken-profile, take the longest for the whole run.
        total = sampled_ ? total + row->ns : std::max(total, sum.inclusive[Metric::time]);
        if (std::max({total, function.calls, sum.calls}) > largest_figure) {
            throw BadInput("its figures are too large to add up");
        }
    }

    void finish() {
        Profile& profile = builder_.profile();
        profile.complete = profile.complete && !reading_.input.cut();
        if (!profile.complete) {
            builder_.warn(reading_.about("it is cut short"));
        }
        profile.command = reading_.name;
        profile.mode = sampled_ ? Mode::sample : Mode::calls;
        profile.clock = "cpu";
        profile.measured = {.metrics = {Metric::time}, .calls = !sampled_};
        profile.inclusive_only = !sampled_;
        profile.notes["format"] = "chicken";
        if (reading_.wants_thread(0)) {
            profile.threads.emplace_back().self = profile.total;
            reading_.runs.add(std::move(profile));
        }
    }

    const Reading& reading_;
    Scanner scanner_;
    Builder builder_;
    bool sampled_ = false;
};

} // namespace

bool is_chicken(std::string_view head) {
    if (head.find("VERSION:") != std::string_view::npos) {
        return false; // pprof text, after a program's own output.
    }
    const Limits limits;
    Input input = open_memory(head);
    Scanner scanner(input, limits);
    try {
        if (scanner.next() == '(') {
            return scanner.row().has_value();
        }
        const std::string word = scanner.atom();
        return (word == "instrumented" || word == "statistical") &&
               scanner.next().value_or('(') == '(';
    } catch (const BadInput&) {
        return false;
    }
}

void read_chicken(const Reading& reading) {
    ChickenReader(reading).read();
}

} // namespace opscope::profile
