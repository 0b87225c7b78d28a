// The emitter that aggregates: its size follows the program, not the length of the run.
#pragma once

#include "emitters/breakdown.hpp"
#include "emitters/call_tree.hpp"
#include "emitters/emitter.hpp"
#include "emitters/long_op.hpp"
#include "emitters/stack.hpp"
#include "emitters/timeline.hpp"
#include "lineinfo/catalog.hpp"
#include "lineinfo/word_map.hpp"

#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace opscope {

/// A replay drives it as any emitter. The recorder calls the inline functions instead of `enter`,
/// `leave` and `op`. It counts an op as it starts, so an op that the process dies in is counted.
class Totals final : public Emitter {
public:
    using Node = totals::CallTree::Node;

    /// What is kept for each function, in its `prepared`.
    struct Tally {
        std::uint32_t number;
        std::uint32_t on_stack;        ///< How many frames it has.
        std::uint64_t last_sample = 0; ///< The last sample whose parts went to one of its calls.
    };

    /// Where a call leads, remembered so that most calls look nothing up.
    struct Route {
        const Site* from;
        Tally* callee;
        const Node* parent;
        totals::CallRecord* call;
        Node* child;
    };

    /// What a call by one route adds to, if no time is charged while it lasts. It spares the
    /// wrapper's quick call-outs the route's pointers.
    struct CountedCall {
        totals::Cost* parent;
        totals::NodeRecord* child;
        totals::CallRecord* call;
        std::uint32_t parent_number;
        std::uint32_t child_number;
        std::uint8_t starts; ///< 1 for a call, and 0 for a resume.
        bool is_outermost;   ///< Its function is not on the stack yet.
    };

    Totals(ChunkFile& file, ThreadId thread);

    void define(Function& function) override;
    void define(Site& site) override;
    void enter(Function& function, const Site* from, Entry entry) override;
    void leave() override;
    void op(const Site& site, Nanoseconds time) override;
    void escape(const Site& site) override;
    void end_runloop() override {}

    /// `previous` is the frame's last op, or its function's `entry`.
    void count(const Site& previous, const Site& site) {
        if (!try_count(previous, site)) [[unlikely]] {
            count_new_pair(previous, site);
        }
    }

    /// Does nothing, and returns false, if it would have to note a new pair.
    [[gnu::always_inline]] bool try_count(const Site& previous, const Site& site) {
        totals::SiteRecord& record = totals::record_of(site);
        if (const std::uint32_t first = previous.traits->prepared; first != record.usually_after) {
            std::uint64_t** pair = pairs_.find(pair_key(first, site.traits->prepared));
            if (!pair || record.self.ops == 0) [[unlikely]] {
                return false;
            }
            ++record.after_other_ops;
            ++**pair;
        }
        count_usual(site);
        return true;
    }

    /// Whether `count_usual` will do from now on, where `site` follows `previous`.
    static bool is_usual(const Site& previous, const Site& site) {
        return executions(site) == 0 ||
               totals::record_of(site).usually_after == previous.traits->prepared;
    }

    template <bool NotesRunning = false>
    void count_usual(const Site& site) {
        ++totals::cost_of(site).ops;
        ++node_cost_->ops;
        if constexpr (NotesRunning) {
            long_op_.set_site(&site);
        }
    }

    std::uint64_t& node_ops() { return node_cost_->ops; }

    /// `site` may be a function's `entry`, for time that has no place within the function.
    void charge(const Site& site, Nanoseconds time) {
        totals::cost_of(site).ns += time;
        node_cost_->ns += time;
        if (site.is_in_native()) [[unlikely]] {
            native_at(site).ns += time;
        }
    }

    static std::uint64_t executions(const Site& site) { return totals::cost_of(site).ops; }

    void charge(const Site& site, const Sample& sample);

    /// `twin` stands for `site`, which has been defined, while that calls a native.
    void define_twin(Site& twin, const Site& site);
    /// The figures of the native that `twin` is in, in the current node.
    totals::NativeRecord& native_at(const Site& twin) {
        return breakdown_.native(twin, node_->number);
    }

    /// For a wrapped dispatch table: where to count a step. See `totals::StepRecord`. Whoever does
    /// so also adds its ops to `node_cost`. `after` may be a function's `entry`. With `may_repeat`,
    /// a step that is asked for again gets the same counter.
    std::uint64_t& step_counter(const Site& after, std::span<const Site* const> sites,
                                const Site* dispatched, std::string_view form, bool is_retry,
                                bool may_repeat);
    totals::Cost& node_cost() const { return *node_cost_; }
    /// The thread's count so far.
    std::uint64_t ops() const { return ops_in(*node_cost_); }

    void add_pace(Nanoseconds time);

    /// For mode `mixed`, in which the recorder notes the op that is running, or null, and its node.
    totals::LongOp& long_op();
    void note_running(const Site* site) { long_op_.set_site(site); }
    void note_node() { long_op_.set_node(node_->number); }

    /// The top frame ran until `elapsed` into the run; or, with `in_guest` false, no guest code
    /// did.
    void mark(Nanoseconds elapsed, bool in_guest = true) {
        if (timeline_.due(elapsed)) [[unlikely]] {
            fill_timeline(elapsed, in_guest);
        }
    }

    /// From the current node.
    [[gnu::always_inline]] const Route& route_to(const Function& function, const Site* from) {
        auto* callee = static_cast<Tally*>(function.prepared);
        Route& route = routes_[route_slot(from, callee)];
        if (route.from != from || route.callee != callee || route.parent != node_) [[unlikely]] {
            find_route(route, from, *callee);
        }
        return route;
    }

    [[gnu::always_inline]] void open_call(const Function& function, const Site* from, Entry entry) {
        const Route& route = route_to(function, from);
        Tally* const callee = route.callee;
        totals::CallRecord& call = *route.call;
        Node& child = *route.child;
        if (entry == Entry::start) {
            ++call.count;
            ++child.record->calls;
        }
        if (callee->on_stack++ == 0) {
            call.inclusive -= total_plus_one();
        }
        frames_.push() = {callee, &call, node_};
        move_to(child);
    }

    [[gnu::always_inline]] void close_call() {
        const Frame& frame = frames_.top();
        if (--frame.callee->on_stack == 0) {
            frame.call->inclusive += total_plus_one();
        }
        move_to(*frame.callers_node);
        frames_.pop();
    }

    /// For a route that has just been opened. It returns nothing under a `[truncated]` node, which
    /// does not say what is on the stack.
    static std::optional<CountedCall> counted_call(const Route& route, Entry entry);

    // `open_call` and `close_call` as far as counts go. Between them the caller keeps the current
    // node, and may use only `ops_in`, until it has passed each open call to
    // `complete_open_call`, the outermost first.

    template <bool NotesNode>
    [[gnu::always_inline]] void open_counted_call(const CountedCall& call) {
        const std::uint64_t total = other_nodes_plus_one_.ops + call.parent->ops;
        other_nodes_plus_one_.ops = total - call.child->self.ops;
        if (call.is_outermost) {
            call.call->inclusive.ops -= total;
        }
        call.call->count += call.starts;
        call.child->calls += call.starts;
        if constexpr (NotesNode) {
            long_op_.set_node(call.child_number);
        }
    }

    template <bool NotesNode>
    [[gnu::always_inline]] void close_counted_call(const CountedCall& call) {
        const std::uint64_t total = other_nodes_plus_one_.ops + call.child->self.ops;
        other_nodes_plus_one_.ops = total - call.parent->ops;
        if (call.is_outermost) {
            call.call->inclusive.ops += total;
        }
        if constexpr (NotesNode) {
            long_op_.set_node(call.parent_number);
        }
    }

    /// `ops`, while `node` is the current one.
    std::uint64_t ops_in(const totals::Cost& node) const {
        return other_nodes_plus_one_.ops + node.ops - 1;
    }
    void complete_open_call(const Function& function, const Site* from);

private:
    struct Frame {
        Tally* callee;
        totals::CallRecord* call;
        Node* callers_node;
    };

    struct StoredStep {
        const totals::StepRecord* record;
        std::uint64_t* counter;
    };

    static constexpr int route_bits = 10;

    static std::uintptr_t pair_key(std::uint32_t first, std::uint32_t second) {
        return std::uintptr_t{first} << 32 | second;
    }

    std::size_t route_slot(const Site* from, const Tally* callee) const {
        return ((word(from) + 2 * word(callee) + 4 * word(node_)) * hash_multiplier) >>
               (64 - route_bits);
    }

    totals::Cost total_plus_one() const {
        totals::Cost total = other_nodes_plus_one_;
        return total += *node_cost_;
    }

    [[gnu::always_inline]] void move_to(Node& node) {
        if (&node != node_) {
            other_nodes_plus_one_ += *node_cost_;
            node_ = &node;
            node_cost_ = &node.record->self;
            other_nodes_plus_one_ -= *node_cost_;
        }
    }

    StoredStep add_step(const totals::StepRecord& step, std::string_view sites);
    void find_route(Route& route, const Site* from, Tally& callee);
    void count_new_pair(const Site& previous, const Site& site);
    void fill_timeline(Nanoseconds elapsed, bool in_guest);
    std::uint32_t text(std::string_view bytes);
    std::uint32_t annotations(const Annotations& set);

    totals::Cost* node_cost_;
    Node* node_;
    /// The thread's total, less the current node's cost. `CallRecord::inclusive` explains the 1.
    totals::Cost other_nodes_plus_one_{1, 1, 1};
    totals::LongOp long_op_;
    std::uint32_t sites_ = 0;
    Stack<Frame> frames_;
    Stack<const Site*> last_ops_; ///< Of each frame, as far as `op` has been told.
    std::array<Route, std::size_t{1} << route_bits> routes_{};

    totals::RecordArena arena_;
    totals::CallTree tree_{arena_};
    totals::Timeline timeline_{arena_};
    totals::Breakdown breakdown_{arena_};
    std::uint64_t samples_with_parts_ = 0;
    totals::PaceRecord* pace_ = nullptr;
    WordMap<std::uint64_t*> pairs_;
    std::span<std::uint64_t> spare_counters_;
    WordMap<StoredStep> steps_; ///< By a hash of all that the record says.
    /// The pair counter for an op that follows none. Nobody reads it.
    std::uint64_t first_ops_ = 0;
    std::deque<Tally> functions_;
    tsl::robin_map<Words<2>, totals::CallRecord*, WordsHash, WordsEqual> calls_;
    tsl::robin_map<std::string_view, std::uint32_t> texts_; ///< The keys are the catalog's.
    tsl::robin_map<Words<1>, std::uint32_t, WordsHash, WordsEqual> annotation_sets_;
};

} // namespace opscope
