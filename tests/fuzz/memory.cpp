// Reads the stacks of a real process through a memory that damages what it gives.
// Usage: fuzz_memory PID ROUNDS [READER_MODULE...]
// It prints how many stacks were read, and how many refused. Any other outcome is a fault.
#include "remote/interpreter.hpp"
#include "remote/recorder_reader.hpp"
#include "remote/sampled_thread.hpp"
#include "tests/emitters/memory_sink.hpp"

#include <dlfcn.h>

#include <cstring>
#include <iostream>

namespace {

using namespace opscope;
using namespace opscope::remote;

/// Within a round, a word is always damaged in the same way, so that a circle stays a circle.
class DamagedTarget final : public Target, Memory {
public:
    explicit DamagedTarget(Interpreter& real) : real_(real) {}

    /// Round 0 does no damage.
    void start_round(std::uint64_t round) { round_ = round; }

    [[nodiscard]] const Memory& memory() const override { return *this; }
    [[nodiscard]] const void* symbol(std::string_view name) const override {
        return real_.symbol(name);
    }
    const std::string& source(const std::string& file) override { return real_.source(file); }

private:
    [[nodiscard]] std::size_t transfer(std::span<const Transfer> transfers) const override {
        const std::size_t done = real_.memory().transfer(transfers);
        for (const Transfer& each : transfers.first(round_ == 0 ? 0 : done)) {
            for (std::size_t at = 0; at < each.size; at += 8) {
                const std::size_t size = std::min<std::size_t>(8, each.size - at);
                std::uint64_t value = 0;
                std::memcpy(&value, static_cast<char*>(each.to) + at, size);
                value = damaged(value, word(each.from) + at);
                std::memcpy(static_cast<char*>(each.to) + at, &value, size);
            }
        }
        return done;
    }

    [[nodiscard]] std::uint64_t damaged(std::uint64_t value, std::uint64_t address) const {
        std::uint64_t random = (address ^ round_ * hash_multiplier) * hash_multiplier;
        random = (random ^ random >> 29) * hash_multiplier >> 8;
        const std::uint64_t one_in = std::uint64_t{16} << round_ % 8;
        const std::uint64_t choice = random >> 32;
        const std::array<std::uint64_t, 8> others{0,
                                                  UINT64_MAX,
                                                  INT32_MAX,
                                                  random,
                                                  address - choice / 8 % 16 * 8,
                                                  value + 8,
                                                  value - 8,
                                                  value ^ std::uint64_t{1} << choice / 8 % 64};
        return random % one_in == 0 ? others[choice % 8] : value;
    }

    Interpreter& real_;
    std::uint64_t round_ = 0;
};

std::unique_ptr<Reader> make_reader(const std::string& module, Target& target) {
    if (module.empty()) {
        return make_recorder_reader();
    }
    void* entry = dlsym(dlopen(module.c_str(), RTLD_NOW), "opscope_make_reader");
    return std::unique_ptr<Reader>(reinterpret_cast<decltype(&opscope_make_reader)>(entry)(target));
}

/// The first that fits; or none.
std::string load_reader(Interpreter& interpreter, std::span<char*> modules) {
    for (const char* module : modules) {
        try {
            interpreter.load_reader(module);
            return module;
        } catch (const std::runtime_error& error) {
            std::cerr << error.what() << '\n';
        }
    }
    return {};
}

} // namespace

int main(int argc, char** argv) try {
    const Process process(std::stoi(argv[1]));
    const auto link = RecorderLink::find(process);
    Interpreter interpreter(process, link.get(), Symbols(process), nullptr);
    const std::string module = load_reader(interpreter, {argv + 3, argv + argc});
    const std::vector<VmThread> threads = interpreter.threads();
    DamagedTarget target(interpreter);
    MemorySink sink;
    ChunkFile file(sink, {});
    SampledThread totals(file, ThreadId{}, 0, [](std::string_view /*file*/) {});
    std::unique_ptr<Reader> reader;
    std::array<int, 2> outcomes{};
    for (int round = 1; round <= std::stoi(argv[2]); ++round) {
        if (round % 4 == 1) { // In the other rounds it has what it remembers.
            target.start_round(0);
            reader = make_reader(module, target);
        }
        target.start_round(round);
        try {
            const void* state = threads.at(round / 8 % threads.size()).state;
            RawStack stack;
            reader->copy_stack(target.memory(), state, round % 3 == 0, stack);
            totals.set_stack(reader->describe(target.memory(), state, stack), stack.is_truncated);
            totals.charge(1, true, round);
            reader->threads(target.memory());
            ++outcomes[0];
        } catch (const Unreadable&) {
            ++outcomes[1];
        }
    }
    std::cout << outcomes[0] << ' ' << outcomes[1] << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
