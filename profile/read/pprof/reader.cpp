#include "profile/read/pprof/reader.hpp"

#include "emitters/pprof.hpp"
#include "profile/read/foreign.hpp"
#include "profile/read/parse.hpp"
#include "profile/read/pprof/findings.hpp"
#include "profile/read/pprof/run.hpp"

#include <fmt/core.h>

namespace opscope::profile {
namespace {

using namespace pprof;

constexpr std::string_view blanks = " \t\r\x1a"; // The last is the end-of-file mark of DOS.

std::string_view trimmed(std::string_view line) {
    return line.substr(0, line.find_last_not_of(blanks) + 1);
}

bool may_span_lines(std::string_view line) {
    return line.starts_with(switch_start) || line.starts_with(annotation_start);
}

class TextReader {
public:
    explicit TextReader(const Reading& reading)
        : reading_(reading), input_(reading.input), limits_(reading.options.limits),
          foreign_(describe_foreign(input_.peek(1))) {}

    void read() {
        constexpr std::size_t least = 1;
        std::string_view bytes = input_.peek(least);
        while (!bytes.empty()) {
            const std::size_t partial = read_lines(bytes).size();
            input_.consume(bytes.size() - partial);
            // Doubling keeps the search for the end of a long line linear.
            bytes = input_.peek(2 * partial + least);
            if (bytes.size() == partial) {
                at_line([&] { read_odd_line(bytes); });
                break;
            }
        }
        finish_file();
    }

private:
    template <class Work>
    void at_line(Work work) {
        try {
            work();
        } catch (const BadInput& fault) {
            throw BadInput(fmt::format("line {}: {}", line_, fault.what()));
        }
    }

    /// Returns the unfinished last line.
    std::string_view read_lines(std::string_view bytes) {
        at_line([&] {
            for (std::size_t end = 0; (end = bytes.find('\n')) != npos; ++line_) {
                const std::string_view line = bytes.substr(0, end);
                if (!plain_ || !read_record(line)) [[unlikely]] {
                    read_odd_line(line);
                }
                bytes.remove_prefix(end + 1);
            }
            if (bytes.size() > limits_.record_bytes) {
                bytes = shorten(bytes);
            }
        });
        return bytes;
    }

    /// A program's line may be of any length, and only its end can hold a record.
    std::string_view shorten(std::string_view line) {
        if (may_span_lines(line) || line.starts_with(op_start)) {
            throw BadInput(
                fmt::format("a record is longer than the limit of {} bytes", limits_.record_bytes));
        }
        const std::size_t dropped = line.size() - limits_.record_bytes / 2;
        pass_over(dropped);
        return line.substr(dropped);
    }

    [[gnu::always_inline]] bool read_record(std::string_view line) {
        if (Op op; parse_op(line, op)) {
            if (op.wrapped) [[unlikely]] {
                found_.wrapped.add(line_);
            }
            if (op.time == 0 && line.ends_with(pprof_filler_end)) [[unlikely]] {
                return true;
            }
            return run_->add(op);
        }
        if (const auto record = parse_switch(line)) {
            return run_->add(*record);
        }
        if (line == "END_OF_RUNLOOP:1") {
            run_->end_runloop();
            return true;
        }
        return line.starts_with(name_start) ? run_->add_name(line) : run_->add_annotation(line);
    }

    /// Takes a record that follows anything other than a record.
    bool recover(std::string_view line) {
        if (!run_) {
            if (!parse_switch(line)) {
                return false;
            }
            refuse_other_version();
            run_.emplace(reading_.options);
            found_.headless = true;
        }
        if (!read_record(line)) {
            return false;
        }
        forget_command();
        passed_over_ = 0;
        plain_ = true;
        return true;
    }

    [[gnu::noinline]] void read_odd_line(std::string_view raw) {
        if (plain_ && raw.ends_with('\r') && recover(trimmed(raw))) {
            return;
        }
        plain_ = false;
        take(raw, byte_order_mark); // Files that have one may have been concatenated.
        std::string_view line = trimmed(raw);
        if (read_notice(line)) {
            return;
        }
        const std::size_t glued = glued_record(line);
        if (!unfinished_.empty() && glued == 0 && continue_record(raw)) {
            return;
        }
        abandon_record();
        if (glued > 0 && (run_ || !line.starts_with("CLI:"))) {
            if (trimmed(line.substr(0, glued)) == "#") { // A record that is commented out.
                return;
            }
            read_other(line.substr(0, glued));
            raw.remove_prefix(glued);
            line.remove_prefix(glued);
        }
        if (recover(line)) {
            return;
        }
        if (may_span_lines(line) && raw.size() <= limits_.record_bytes) {
            take_last(raw, "\r");
            unfinished_ = raw;
            unfinished_line_ = line_;
        } else {
            read_other(line);
        }
    }

    /// The same words inside a record or a command line are no notice.
    bool read_notice(std::string_view line) {
        const std::optional<Notice> notice = find_notice(line);
        if (!notice) {
            return false;
        }
        const std::string_view before = line.substr(0, notice->at);
        if (before.find("{x{") != npos || before.find("CLI:") != npos) {
            return false;
        }
        abandon_record();
        read_other(before);
        (command_line_ != 0 ? after_command_ : found_.notices).add(*notice);
        return true;
    }

    /// Parrot writes a newline in a name as it is.
    bool continue_record(std::string_view raw) {
        if (may_span_lines(raw) || raw.starts_with(op_start) ||
            raw.starts_with("END_OF_RUNLOOP:") || raw.starts_with("VERSION:") ||
            raw.starts_with("CLI:") || unfinished_.size() + raw.size() > limits_.record_bytes) {
            return false;
        }
        take_last(raw, "\r");
        unfinished_ += '\n';
        unfinished_ += raw;
        if (trimmed(raw).ends_with(field_end) && ++attempts_ <= most_attempts &&
            recover(trimmed(unfinished_))) {
            unfinished_.clear();
            attempts_ = 0;
        }
        return true;
    }

    void abandon_record() {
        if (!unfinished_.empty()) {
            found_.broken.add(unfinished_line_);
            pass_over(std::exchange(unfinished_, {}).size());
            attempts_ = 0;
        }
    }

    void read_other(std::string_view line) {
        pass_over(line.size() + 1);
        if (line.starts_with("PROFILING RUNCORE: wrote profile to") ||
            line.ends_with("to generate Callgrind-compatible output from this file.")) {
            found_.ended = true;
        } else if (const std::size_t at = line.find("CLI:"); at != npos) {
            read_command(line.substr(0, at), line.substr(at + 4));
        } else if (!read_version(line) && !line.empty() && !line.starts_with('#')) {
            count_lost(line);
        }
    }

    void count_lost(std::string_view text) {
        const bool is_record =
            text.starts_with("OP:{") || text.starts_with("CS:{") || text.find("}x}{x{") != npos;
        (is_record ? found_.broken : found_.skipped).add(line_);
    }

    /// The line may yet prove to be the program's own, if no version follows.
    void read_command(std::string_view before, std::string_view command) {
        forget_command();
        take_last(before, byte_order_mark);
        // A file with no final newline may have had another run put after it.
        command_counted_ = !before.empty() && !recover(trimmed(before));
        plain_ = false;
        if (command_counted_) {
            count_lost(before);
        }
        take(command, " ");
        command_ = unescape(command);
        command_line_ = line_;
    }

    void forget_command() {
        if (command_line_ != 0 && !command_counted_) {
            found_.skipped.add(command_line_);
        }
        found_.notices.take_from(after_command_);
        command_.clear();
        command_line_ = 0;
    }

    bool read_version(std::string_view line) {
        if (!take(line, "VERSION:") || line.empty() ||
            line.find_first_not_of("0123456789.") != npos || (run_ && command_line_ == 0)) {
            return false;
        }
        if (line != "2") {
            other_version_ = fmt::format("pprof version {}, and we read only version 2", line);
            if (command_line_ != 0) {
                refuse_other_version();
            }
            other_version_line_ = line_;
            return false;
        }
        if (run_) {
            finish_run();
        }
        run_.emplace(reading_.options);
        found_.command = std::exchange(command_, {});
        found_.notices.take_from(after_command_);
        command_line_ = 0;
        other_version_.clear();
        return true;
    }

    void refuse_other_version() {
        if (!other_version_.empty()) {
            line_ = other_version_line_ != 0 && !run_ ? other_version_line_ : line_;
            throw BadInput("it is " + other_version_);
        }
    }

    void pass_over(std::size_t size) {
        passed_over_ += size;
        if (passed_over_ > limits_.skipped_bytes) {
            throw BadInput(fmt::format("more than the limit of {} bytes hold no pprof record",
                                       limits_.skipped_bytes));
        }
    }

    void finish_file() {
        at_line([&] {
            abandon_record();
            forget_command();
            refuse_other_version();
        });
        if (!run_) {
            throw BadInput(foreign_.empty()
                               ? "line 1: it is not a profile: it has neither opscope's binary "
                                 "header nor pprof text's VERSION line"
                               : fmt::format("line 1: it seems to be {}", foreign_));
        }
        found_.cut = input_.cut();
        finish_run();
    }

    void finish_run() {
        Builder builder;
        if (reading_.wants_thread(0)) {
            run_->finish(builder);
        }
        found_.ended = found_.ended || run_->at_end();
        found_.canonical = run_->canonical();
        run_.reset();
        std::exchange(found_, {}).describe(builder, reading_);
        reading_.runs.add(std::move(builder.profile()));
    }

    /// Each attempt reads the whole record again.
    static constexpr int most_attempts = 16;

    const Reading& reading_;
    Input& input_;
    const Limits& limits_;
    std::string_view foreign_;
    std::uint64_t line_ = 1;
    bool plain_ = false; ///< The last line was a record, so nothing below is pending.
    std::optional<Run> run_;
    Findings found_;

    std::uint64_t passed_over_ = 0;
    std::string unfinished_;
    std::uint64_t unfinished_line_ = 0;
    int attempts_ = 0;
    std::string command_;
    std::uint64_t command_line_ = 0;
    bool command_counted_ = false;
    Notices after_command_; ///< They are the next run's, if the command proves to begin one.
    std::string other_version_;
    std::uint64_t other_version_line_ = 0;
};

} // namespace

void read_pprof(const Reading& reading) {
    TextReader(reading).read();
}

} // namespace opscope::profile
