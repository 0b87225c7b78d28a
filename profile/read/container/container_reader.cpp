#include "profile/read/container/container_reader.hpp"

#include "profile/method.hpp"
#include "profile/read/aggregator.hpp"
#include "profile/read/container/totals_reader.hpp"
#include "profile/read/container/trace_reader.hpp"
#include "profile/read/parse.hpp"
#include "profile/source_text.hpp"
#include "profile/transform/compensate.hpp"
#include "profile/transform/merge.hpp"
#include "profile/transform/overhead.hpp"

#include <fmt/core.h>

#include <numeric>

namespace opscope::profile {
namespace {

using container::ChunkType;

class RunReader {
public:
    explicit RunReader(const Reading& reading) : reading_(reading), aggregator_(reading.options) {}

    void read(const StoredChunk& chunk) {
        if (chunk.type == ChunkType::note) {
            read_note(chunk);
        } else if (chunk.type == ChunkType::source) {
            const auto [name, text] = chunk.key_and_value();
            const Index file = builder_.file(name);
            profile().files[file].source = with_usual_line_ends(text, noted_language(profile()));
        } else if (reading_.wants_thread(chunk.thread)) {
            read_counts(chunk);
        }
    }

    Profile finish(const std::vector<std::string>& shortfalls, const container::Status& status) && {
        const auto method = noted_method(profile());
        for (auto& [number, reader] : totals_) {
            reader.finish(number);
            // Steps would show any form, so the lack of one is a finding too.
            profile().has_forms |= reader.has_steps() && method && specialises(*method);
        }
        if (!traces_.empty()) {
            aggregator_.finish(builder_);
        }
        profile().complete = shortfalls.empty();
        for (const std::string& shortfall : shortfalls) {
            builder_.warn(reading_.about(shortfall));
        }
        apply_notes();
        const auto start =
            static_cast<std::uint64_t>(std::max<std::int64_t>(start_time(profile()), 0));
        profile().processes.push_back({start, std::min(status.elapsed_ns, largest_figure),
                                       status.peak_bytes, note("run"),
                                       number_noted("discarded_stacks")});
        return std::move(profile());
    }

private:
    Profile& profile() { return builder_.profile(); }

    void read_note(const StoredChunk& chunk) {
        const auto [key, value] = chunk.key_and_value();
        if (key == "thread") {
            thread_names_[chunk.thread] = value;
        } else if (key == "thread_start") {
            thread_starts_[chunk.thread] = parsed<std::uint64_t>(value).value_or(0);
        } else if (key == "warning") {
            builder_.warn(std::string(value));
        } else {
            profile().notes[std::string(key)] = value;
        }
    }

    void read_counts(const StoredChunk& chunk) {
        const Limits& limits = reading_.options.limits;
        if (chunk.type == ChunkType::totals) {
            totals_.try_emplace(chunk.thread, builder_, &stubs_).first->second.read(chunk);
            return;
        }
        if (traces_.size() >= limits.traced_threads && !traces_.contains(chunk.thread)) {
            throw BadInput(fmt::format("the trace has more than the limit of {} threads: pick one "
                                       "with --thread, or record totals",
                                       limits.traced_threads));
        }
        traces_.try_emplace(chunk.thread, aggregator_.thread(chunk.thread), limits)
            .first->second.read(chunk);
    }

    std::string note(const std::string& key) { return profile().note(key); }

    std::string note_or(const std::string& key, const std::string& otherwise) {
        return profile().notes.contains(key) ? note(key) : otherwise;
    }

    std::uint32_t number_noted(const std::string& key) {
        return parsed<std::uint32_t>(note(key)).value_or(0);
    }

    void apply_notes() {
        const auto mode = mode_named(note_or("mode", "timed"));
        if (!mode) {
            throw BadInput(fmt::format("it was recorded in the unknown mode '{}': use the opscope "
                                       "that wrote it",
                                       note("mode")));
        }
        profile().mode = *mode;
        profile().measured |= measured_in(*mode);
        profile().command = note("command");
        profile().clock = note_or("clock", "wall");
        note_what_was_measured();
        account_for_overhead();
        work_out_running_times();
        for (Thread& thread : profile().threads) {
            thread.pid = number_noted("pid");
            thread.name = thread_names_[thread.number];
            thread.start_ns = std::min(thread_starts_[thread.number], largest_figure);
            thread.run = note("run");
            if (const std::uint32_t rate = number_noted("rate"); rate != 0) {
                thread.slot_ns = std::max<std::uint64_t>(thread.slot_ns, 1'000'000'000 / rate);
            }
        }
    }

    void note_what_was_measured() {
        Measured& measured = profile().measured;
        const bool has_waits = !note("waits").empty();
        measured.metrics.set(Metric::wait, has_waits);
        measured.metrics.set(Metric::cpu,
                             measured.has(Metric::time) && (has_waits || profile().clock == "cpu"));
        measured.metrics.set(Metric::gc, measured.has(Metric::samples) && !note("gc").empty());
        measured.natives = (measured.calls || note("method") == "remote") &&
                           note("format") == "totals" && !note("natives").empty();
        if (!measured.op_time) { // Such a run times a site only while that is in a native.
            for (Site& site : profile().sites) {
                site.self[Metric::time] = 0;
            }
        }
    }

    void work_out_running_times() {
        if (profile().measured.has(Metric::cpu)) {
            for_each_cost(profile(), [](Cost& cost) {
                cost[Metric::cpu] = cost.plain_time() + cost[Metric::gc];
            });
            fit_to_self_costs(profile());
        }
    }

    void account_for_overhead() {
        const double clock_ns = number_noted("clock_read_ps") / 1000.0;
        if (profile().mode == Mode::mixed) {
            take_out(overhead_of_stubs(profile(), stubs_));
        } else if (profile().mode == Mode::calls && clock_ns != 0) {
            profile().overhead_ns = overhead_of_calls(profile(), clock_ns);
        } else if (profile().mode == Mode::timed && clock_ns != 0) {
            take_out(overhead_of_sites(profile(), clock_ns));
        }
    }

    void take_out(const std::vector<std::uint64_t>& overheads) {
        profile().overhead_ns = std::reduce(overheads.begin(), overheads.end());
        if (reading_.options.compensate && !overheads.empty()) {
            compensate(profile(), overheads);
        }
    }

    const Reading& reading_;
    Builder builder_;
    Aggregator aggregator_;
    StubWork stubs_;
    std::map<std::uint32_t, TotalsReader> totals_;
    std::map<std::uint32_t, TraceReader> traces_;
    std::map<std::uint32_t, std::string> thread_names_;
    std::map<std::uint32_t, std::uint64_t> thread_starts_;
};

} // namespace

void read_container(const Reading& reading) {
    for (ChunkReader chunks(reading.input, reading.options.limits); chunks.next_run();) {
        RunReader run(reading);
        while (const auto chunk = chunks.next()) {
            run.read(*chunk);
        }
        reading.runs.add(std::move(run).finish(chunks.shortfalls(), chunks.status()));
    }
}

} // namespace opscope::profile
