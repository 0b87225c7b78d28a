#include "runcore/dispatch/self_check.hpp"

#include "lineinfo/hash.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace opscope {
namespace {

/// The places that have held a variable at every dispatch so far.
class CandidatePlaces {
public:
    template <class Holds>
    void keep_if(Holds holds) {
        std::erase_if(places_, [&](Place place) { return !holds(place); });
    }

    /// A register is the quickest to read. A copy on the stack could also be an old one.
    std::optional<Place> best() const {
        return places_.empty() ? std::nullopt : std::optional(places_.front());
    }

private:
    static std::vector<Place> all() {
        std::vector<Place> places(place_count);
        std::ranges::generate(places, [next = Place{0}]() mutable { return next++; });
        return places;
    }

    std::vector<Place> places_ = all();
};

struct Observations {
    const KnownProgram& program;
    std::vector<std::uint64_t> counts = std::vector<std::uint64_t>(program.table_size());
    CandidatePlaces pc{};
    CandidatePlaces frame{};
    CandidatePlaces state{};
};

/// Null on every thread but the one that runs the self-check, since all pass through the stubs.
[[gnu::tls_model("initial-exec")]] thread_local Observations* observations = nullptr;

[[gnu::no_sanitize_address]] Address read_place(const Address* registers, const Address* stack,
                                                Place place) {
    return place < register_places ? registers[place] : stack[place - register_places];
}

void watch(const Address* registers, const Address* stack, unsigned opcode) {
    // The host may run code that goes through a table which turns out not to be the interpreter's.
    Observations* seen = std::exchange(observations, nullptr);
    if (const auto truth = seen ? seen->program.truth(opcode) : std::nullopt) {
        const auto value = [&](Place place) { return read_place(registers, stack, place); };
        ++seen->counts[opcode];
        seen->pc.keep_if([&](Place place) { return seen->program.is_pc(value(place), opcode); });
        seen->frame.keep_if([&](Place place) { return value(place) == truth->frame; });
        seen->state.keep_if([&](Place place) {
            return value(place) == (truth->state ? word(truth->state) : truth->frame);
        });
    }
    observations = seen;
}

/// Nothing if the program did not run through this table, as the host says that it does.
std::optional<Places> watch_program(KnownProgram& program, const DispatchTable& table) {
    Observations seen{program};
    if (!table.redirect(make_watching_stubs(table, watch))) {
        throw std::runtime_error("the system forbids changing the interpreter's dispatch table");
    }
    const auto stop_watching = [&](Observations* /*unused*/) {
        observations = nullptr;
        table.restore();
    };
    const std::unique_ptr<Observations, decltype(stop_watching)> watching(&seen, stop_watching);
    observations = &seen;
    const bool counts_agree = std::ranges::all_of(program.run(), [&](KnownProgram::Count known) {
        return seen.counts[known.opcode] == known.times;
    });
    const auto pc = seen.pc.best();
    const auto frame = seen.frame.best();
    const auto state = seen.state.best();
    return counts_agree && pc && frame && state ? std::optional(Places{*pc, *frame, *state})
                                                : std::nullopt;
}

} // namespace

CheckedTable self_check(KnownProgram& program) {
    const auto tables = DispatchTable::candidates(program.interpreter(), program.table_size(),
                                                  program.is_table_writable());
    for (const DispatchTable& table : tables) {
        if (const auto places = watch_program(program, table)) {
            return {table, *places};
        }
    }
    throw std::runtime_error(tables.empty() ? "the interpreter has no dispatch table"
                                            : "the interpreter failed the wrapper's self-check");
}

} // namespace opscope
