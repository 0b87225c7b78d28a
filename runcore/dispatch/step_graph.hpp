// The ways from one dispatch to the next, within a frame. The stubs follow them, and count.
#pragma once

#include "lineinfo/site.hpp"
#include "lineinfo/word_map.hpp"

#include <array>
#include <atomic>
#include <boost/container/small_vector.hpp>
#include <memory>

namespace opscope {

struct Junction;

/// Add this to the opcode of a step for which the stubs must always call out.
inline constexpr unsigned not_for_stubs = 1 << 16;

/// One way on from a junction. It has only what a stub reads at every op, so that two fit in a
/// cache line. The rest lies at a fixed distance from it.
struct alignas(32) Step {
    struct Details {
        Step* other = nullptr; ///< The junction's next step.
        // These belong to a junction.
        Pc dispatched = nullptr; ///< Null before a frame's first dispatch.
        Pc op = nullptr;         ///< The op that is running: the last one that was counted.
        /// That op's; null under a plan that counts no ops. The sampler's thread reads it too.
        std::atomic<Site*> site = nullptr;
    };
    /// An odd number, or a step and its details would compete for one place in the cache.
    static constexpr std::size_t per_block = 255;
    static constexpr std::size_t distance_to_details = per_block * sizeof(Details);

    /// The step is taken if the VM dispatches `opcode` at `pc`. A stub compares the key with the
    /// pc.
    static std::uintptr_t key_of(Pc pc, unsigned opcode) {
        return word(pc) + opcode / not_for_stubs;
    }

    Details& details() {
        return *reinterpret_cast<Details*>(reinterpret_cast<char*>(this) + distance_to_details);
    }

    std::uintptr_t key = 0; ///< 0 if the junction has no step yet.
    Junction* to = nullptr;
    std::uint64_t* count = nullptr; ///< In the profile.
    std::uint32_t opcode = 0;
    std::uint16_t ops = 0;     ///< How many ops it counts. Most steps count one.
    std::uint16_t operand = 0; ///< See `Path`.
};

/// Where a frame is between two dispatches.
struct Junction {
    Step first;

    Pc dispatched() { return first.details().dispatched; }
    Pc op() { return first.details().op; }
    Site* site() { return first.details().site.load(std::memory_order_acquire); }

    void place_at(Pc dispatched, Pc op, Site* site) {
        first.details().dispatched = dispatched;
        first.details().op = op;
        first.details().site.store(site, std::memory_order_release);
    }

    [[gnu::always_inline]] Step* find(Pc pc, unsigned opcode) {
        Step* step = &first;
        while (step->key != Step::key_of(pc, opcode) || step->opcode != opcode)
            [[unlikely]] {
                if (!(step = step->details().other)) {
                    break;
                }
            }
        return step;
    }
};

/// Its memory is used again but never freed, since the sampler's thread may be reading a junction.
class StepGraph {
public:
    /// A junction that no pc leads to, as at the start of a frame.
    Junction& add_entry(Site* site);
    void remove_entry(Junction& entry) { release(entry); }

    /// The junction that follows a dispatch at `pc`; null if there is none yet.
    Junction* find(Pc pc) const {
        Junction** found = junctions_.find(word(pc));
        return found ? *found : nullptr;
    }
    Junction& add(Pc pc, Pc op, Site* site);
    /// The junction that stands for `plain` while its op is in a native, whose site is `twin`.
    Junction& twin_of(Junction& plain, Site& twin);
    Step& add_step(Junction& from, const Step& step);

    /// Removes the junctions of the code in [begin, begin + size).
    void forget(Pc begin, std::size_t size);
    void forget_all();

private:
    struct Block {
        std::array<Junction, Step::per_block> steps;
        std::array<Step::Details, Step::per_block> details;
    };
    static_assert(offsetof(Block, details) == Step::distance_to_details);

    Junction& take();
    void release_twins(std::uintptr_t pc);
    void release(Junction& junction);

    WordMap<Junction*> junctions_{1};
    WordMap<boost::container::small_vector<Junction*, 1>> twins_{1}; ///< By the same pcs.
    std::vector<std::unique_ptr<Block>> blocks_;
    std::size_t used_ = Step::per_block; ///< Of the last block.
    Step* spare_ = nullptr;              ///< A list, linked by `other`.
};

} // namespace opscope
