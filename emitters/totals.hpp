// The emitter that aggregates: its size follows the program, not the length of the run.
#pragma once

#include "emitters/call_tree.hpp"
#include "emitters/emitter.hpp"
#include "emitters/timeline.hpp"
#include "lineinfo/catalog.hpp"

#include <boost/container/vector.hpp>

#include <memory>

namespace opscope {

/// A replay drives it as any emitter. The recorder calls `count` as an op starts and `charge` as
/// time passes instead of `op`, so that a process that dies inside an op has still counted it.
class Totals final : public Emitter {
public:
    Totals(ChunkFile& file, ThreadId thread);

    void define(Function& function) override;
    void define(Site& site) override;
    void op(const Site& site, Nanoseconds time) override;
    void escape(const Site& site) override;
    void end_runloop() override {}

    /// `previous` is the frame's last op, or its function's `entry`.
    void count(const Site& previous, const Site& site) {
        if (site.usually_after != &previous) {
            count_stray(previous, site);
        }
        ++cost_of(site).ops;
        ++node_cost_->ops;
    }

    /// `site` may be a function's `entry`, for time that has no place within the function.
    void charge(const Site& site, Nanoseconds time) {
        cost_of(site).ns += time;
        node_cost_->ns += time;
    }

    static std::uint64_t executions(const Site& site) { return cost_of(site).ops; }

    void charge_samples(const Site& site, std::uint64_t samples) {
        cost_of(site).samples += samples;
        node_cost_->samples += samples;
    }

    /// The top frame ran until `elapsed` into the run; or, with `in_guest` false, no guest code
    /// did.
    void mark(Nanoseconds elapsed, bool in_guest = true) {
        if (timeline_.due(elapsed)) [[unlikely]] {
            fill_timeline(elapsed, in_guest);
        }
    }

    [[gnu::always_inline]] void enter(Function& function, const Site* from, Entry entry) override {
        auto* callee = static_cast<Tally*>(function.prepared);
        Route& route = routes_[route_slot(from, callee)];
        if (route.from != from || route.callee != callee || route.parent != node_) [[unlikely]] {
            route = find_route(from, *callee);
        }
        if (entry == Entry::start) {
            ++route.call->count;
            ++route.child->record->calls;
        }
        if (callee->on_stack++ == 0) {
            route.call->inclusive -= total_plus_one();
        }
        frames_.emplace_back(Frame{callee, route.call, node_, last_op_});
        last_op_ = &function.entry;
        move_to(*route.child);
    }

    [[gnu::always_inline]] void leave() override {
        const Frame& frame = frames_.back();
        if (--frame.callee->on_stack == 0) {
            frame.call->inclusive += total_plus_one();
        }
        last_op_ = frame.callers_last_op;
        move_to(*frame.callers_node);
        frames_.pop_back();
    }

private:
    using Node = totals::CallTree::Node;

    struct Tally {
        std::uint32_t number;
        std::uint32_t on_stack;
    };

    struct Opcode {
        std::uint32_t text = 0;
        std::vector<std::uint64_t*> followers; ///< The pair counters, by the second op's id.
    };

    /// Where a call leads, remembered so that most calls look nothing up.
    struct Route {
        const Site* from;
        const Tally* callee;
        const Node* parent;
        totals::CallRecord* call;
        Node* child;
    };

    struct Frame {
        Tally* callee;
        totals::CallRecord* call;
        Node* callers_node;
        const Site* callers_last_op;
    };

    static constexpr int route_bits = 10;

    static totals::Cost& cost_of(const Site& site) {
        return *static_cast<totals::Cost*>(site.prepared);
    }

    std::size_t route_slot(const Site* from, const Tally* callee) const {
        return ((word(from) + 3 * word(callee) + 5 * word(node_)) * hash_multiplier) >>
               (64 - route_bits);
    }

    totals::Cost total_plus_one() const {
        totals::Cost total = other_nodes_plus_one_;
        return total += *node_cost_;
    }

    void move_to(Node& node) {
        if (&node != node_) {
            other_nodes_plus_one_ += *node_cost_;
            node_ = &node;
            node_cost_ = &node.record->self;
            other_nodes_plus_one_ -= *node_cost_;
        }
    }

    Route find_route(const Site* from, const Tally& callee);
    void count_stray(const Site& previous, const Site& site);
    std::uint64_t* add_pair(OpId first, OpId second);
    void fill_timeline(Nanoseconds elapsed, bool in_guest);
    std::uint32_t text(std::string_view bytes);
    std::uint32_t annotations(const Annotations& set);

    totals::Cost* node_cost_;
    const Site* last_op_ = nullptr; ///< Of the top frame, as far as `op` has been told.
    Node* node_;
    totals::Cost other_nodes_plus_one_{1, 1, 1};
    boost::container::vector<Frame> frames_;
    std::vector<Route> routes_;

    totals::RecordArena arena_;
    totals::CallTree tree_{arena_};
    totals::Timeline timeline_{arena_};
    std::vector<Opcode> opcodes_;
    std::deque<Tally> functions_;
    tsl::robin_map<Words<2>, totals::CallRecord*, WordsHash, WordsEqual> calls_;
    tsl::robin_map<std::string_view, std::uint32_t> texts_; ///< The keys are the catalog's.
    tsl::robin_map<Words<1>, std::uint32_t, WordsHash, WordsEqual> annotation_sets_;
};

} // namespace opscope
