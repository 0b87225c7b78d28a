// Infers calls and returns from pprof text, which has only context switches.
#pragma once

#include "emitters/emitter.hpp"
#include "lineinfo/hash.hpp"

#include <tsl/robin_map.h>

#include <list>
#include <vector>

namespace opscope::profile::pprof {

/// What an op tells of the switch that follows it.
enum class Effect : std::uint8_t {
    none,
    call, ///< A hint, for text whose contexts do not tell recursion from a return.
    back, ///< The opposite hint.
    tail_call,
    end,
};

Effect effect_of(std::string_view op);

/// Each op and each switch takes constant time, whatever the depth; only resuming a stack that
/// another had replaced costs its depth. docs/formats.md gives the rules.
class Stack {
public:
    Stack(Emitter& emitter, std::uint32_t most_frames)
        : emitter_(emitter), most_frames_(most_frames) {}

    /// A CS record. Throws `BadInput` past the limit on depth.
    void switch_to(opscope::Function& function, std::uint64_t sub, std::uint64_t context);
    /// A CS record that names the bogus `main`.
    void park() { parked_ = true; }

    /// The function that the next op belongs to; null before any CS.
    opscope::Function* running() {
        if (last_effect_ >= Effect::tail_call) [[unlikely]] {
            start_again();
        }
        return frames_.empty() ? nullptr : frames_.back().function;
    }

    /// An op of the `running` function.
    void op(const opscope::Site& site, Effect effect, Nanoseconds time) {
        frames_.back().site = &site;
        last_effect_ = effect;
        parked_ = false;
        emitter_.op(site, time);
    }

    /// Whether subs and contexts have been blanked, which leaves only names to go by.
    [[nodiscard]] bool canonical() const { return canonical_; }

private:
    using Key = Words<3>;
    static constexpr std::uint32_t nowhere = UINT32_MAX;

    struct Frame {
        Key key;
        opscope::Function* function;
        const opscope::Site* site;
        std::uint32_t shadowed = nowhere; ///< The next frame down with the same key.
        std::uint32_t tail_callers = 0;   ///< How many frames below it end when it does.
        bool tail_called = false;
    };

    using Shelf = std::list<std::vector<Frame>>;

    void call(const Key& key, opscope::Function& function);
    void push(Frame frame, Entry entry);
    void pop();
    void pop_to(std::size_t size);
    void settle();
    void start_again();
    [[nodiscard]] std::uint32_t find_live(const Key& key, Effect after) const;
    void shelve();
    void drop(Shelf::iterator stack);
    void unshelve(const Key& key);

    Emitter& emitter_;
    std::uint32_t most_frames_;
    std::vector<Frame> frames_;
    tsl::robin_map<Key, std::uint32_t, WordsHash, WordsEqual> live_;
    Effect last_effect_ = Effect::none;
    bool parked_ = false;
    bool canonical_ = false;

    /// Parked stacks that another has replaced, oldest first. Most are dead, but none says so.
    Shelf shelf_;
    tsl::robin_map<Key, Shelf::iterator, WordsHash> shelved_;
    std::size_t shelved_frames_ = 0;
};

} // namespace opscope::profile::pprof
