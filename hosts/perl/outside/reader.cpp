// Reads the stack of a Perl in another process.
#include "remote/reader.hpp"
#include "hosts/perl/spelling.hpp"
#include "runcore/record/recorder.hpp" // Before Perl's headers, as vm.hpp asks.

#include <deque>

#include "hosts/perl/outside/trees.hpp"

#ifndef MULTIPLICITY
// Without threads, Perl's variables are globals. `my_perl` then stands for the target, which knows
// where they are.
#define IN_TARGET(name)                                                                            \
    (*static_cast<const decltype(::name)*>(                                                        \
        reinterpret_cast<const opscope::remote::Target*>(my_perl)->symbol(#name)))
#define PL_curcop IN_TARGET(PL_curcop)
#define PL_curstackinfo IN_TARGET(PL_curstackinfo)
#define PL_eval_root IN_TARGET(PL_eval_root)
#define PL_main_root IN_TARGET(PL_main_root)
#define PL_op IN_TARGET(PL_op)
#define PL_origfilename IN_TARGET(PL_origfilename)
#define PL_stack_sp IN_TARGET(PL_stack_sp)
#endif

#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl::outside {
namespace {

/// `op` is the running op of the innermost frame. For each other it is the op that its call returns
/// to, and `statement` is that of the call.
struct Activation {
    const OP* root;
    const PERL_CONTEXT* context; ///< Null for the top level.
    const OP* op;
    const COP* statement;
};

class PerlReader final : public remote::Reader {
public:
    explicit PerlReader(const remote::Target& target) : target_(target), trees_(target) {}

    std::vector<remote::VmThread> threads(const Memory& memory) override {
        const void* perl =
            memory.read(static_cast<const void* const*>(target_.symbol("PL_curinterp")));
        return perl ? std::vector<remote::VmThread>{{perl, 0, "main"}}
                    : std::vector<remote::VmThread>{};
    }

    [[nodiscard]] std::string_view blind_spot() const override {
#ifndef USE_ITHREADS
        return {};
#endif
        return "only a Perl's first thread can be read from outside: for its others, start it with "
               "opscope run";
    }

    // This reads little more than the contexts, which lie together. `memory` keeps what is read, so
    // a read whose result is dropped still saves the value for `describe`, which goes on from the
    // contexts to their subs. The first `RawFrame` stands for the running op.
    void copy_stack(const Memory& memory, const void* state, bool /*is_running*/,
                    remote::RawStack& stack) override {
        constexpr std::size_t short_lived = 2; // A closure so near the top may be freed at once.
        auto* my_perl = perl_at(state);
        stack.frames.push_back({.pc = memory.read(&PL_op)});
        static_cast<void>(memory.read(&PL_eval_root));
        static_cast<void>(memory.read_array(memory.read(&PL_stack_sp), 2));
        std::size_t steps = 0;
        for (const PERL_SI* next = memory.read(&PL_curstackinfo); next;) {
            const PERL_SI contexts = memory.read(next);
            expect(++steps < most_steps);
            for (I32 index = contexts.si_cxsubix; index >= 0;) {
                if (++steps == most_steps) {
                    return;
                }
                const PERL_CONTEXT context = memory.read(contexts.si_cxstack + index);
                const CV* sub = CxTYPE(&context) == CXt_SUB ? context.blk_sub.cv : nullptr;
                if (sub && stack.frames.size() <= short_lived) {
                    static_cast<void>(is_xs(memory, sub)); // Reads its head and its body.
                }
                stack.frames.push_back({sub, contexts.si_cxstack + index, context.blk_sub.retop});
                index = context.blk_sub.old_cxsubix;
            }
            next = contexts.si_prev;
        }
    }

    std::vector<remote::Frame> describe(const Memory& memory, const void* state,
                                        remote::RawStack& stack) override {
        trees_.forget_if_many();
        texts_.clear();
        const std::vector<Activation> activations = activations_of(memory, perl_at(state), stack);
        std::vector<remote::Frame> frames;
        std::vector<const Tree*> trees;
        std::map<const OP*, Tree*> verified;
        for (const Activation& each : activations) {
            Tree*& tree = verified[each.root];
            tree = tree ? tree : &trees_.at(memory, each.root);
            trees.push_back(tree);
            frames.push_back({function_of(memory, perl_at(state), each.context, *tree)});
            place(frames.back(), frames.size() == 1 ? tree->site_of(each.op)
                                                    : tree->site_of_call(each.op, each.statement));
        }
        if (!frames.empty() && !frames.front().site) {
            place_op_between_frames(frames, trees, activations.front());
        }
        if (const CV* xs = !frames.empty() && frames.front().site
                               ? running_xs(memory, perl_at(state))
                               : nullptr) {
            frames.front().native = keep(name_of_sub(memory, xs));
        }
        return frames;
    }

private:
    /// Of a walk over contexts. It exceeds the limit on frames, since not every context is one.
    static constexpr std::size_t most_steps = 4 * remote::depth_limit;

    PerlInterpreter* perl_at(const void* state) const {
#ifndef MULTIPLICITY
        state = &target_;
#endif
        return static_cast<PerlInterpreter*>(const_cast<void*>(state));
    }

    /// The innermost first.
    static std::vector<Activation> activations_of(const Memory& memory, PerlInterpreter* my_perl,
                                                  remote::RawStack& stack) {
        std::vector<Activation> found;
        Activation next{nullptr, nullptr, memory.read(&PL_op), memory.read(&PL_curcop)};
        std::size_t reads_left = 25 * most_steps;
        for (FrameWalkIn walk(my_perl, memory.read(&PL_main_root) != nullptr,
                              remote::LimitedMemory(memory, reads_left));
             walk.key() != 0 && !stack.is_truncated; walk.next()) {
            found.push_back({walk.root(), walk.context(), next.op, next.statement});
            if (const PERL_CONTEXT* context = walk.context()) {
                next.op = memory.read(&context->blk_sub.retop);
                next.statement = memory.read(&context->blk_oldcop);
                stack.is_truncated = found.size() == remote::depth_limit;
            }
        }
        return found;
    }

    /// `entersub` takes the sub off the stack, and it lies just above the top until the sub
    /// returns.
    static const CV* running_xs(const Memory& memory, PerlInterpreter* my_perl) {
        if (const OP* op = memory.read(&PL_op); !op || memory.read(op).op_type != OP_ENTERSUB) {
            return nullptr;
        }
        SV* const* top = memory.read(&PL_stack_sp);
        const CV* waiting = sub_in(memory, memory.read(top));
        // While a sub in Perl is being called, what lies above the top is left from earlier.
        const CV* taken =
            waiting && !is_xs(memory, waiting) ? nullptr : sub_in(memory, memory.read(top + 1));
        return taken && is_xs(memory, taken) ? taken : nullptr;
    }

    std::string_view keep(std::string text) {
        return texts_.emplace_back(std::move(text));
    }

    static void place(remote::Frame& frame, const SiteInfo* site) {
        frame.site = site ? std::optional(*site) : std::nullopt;
    }

    FunctionInfo function_of(const Memory& memory, PerlInterpreter* my_perl,
                             const PERL_CONTEXT* address, Tree& tree) {
        if (!address) {
            return {"(top level)", keep(memory.read_c_text(memory.read(&PL_origfilename))), 1};
        }
        const PERL_CONTEXT context = memory.read(address);
        if (CxREALEVAL(&context)) {
            const COP* caller = context.blk_oldcop;
            return {"(eval)",
                    keep(eval_at(file_of(memory, caller), memory.read(&caller->cop_line))), 1};
        }
        if (CxTYPE(&context) == CXt_EVAL) {
            const std::string asked = text_of(memory, context.blk_eval.old_namesv);
            return {keep(loading_of(asked.empty() ? tree.file : asked,
                                    CxOLD_OP_TYPE(&context) == OP_DOFILE)),
                    tree.file, 1};
        }
        constexpr std::size_t most_closures = 100;
        const CV* code = context.blk_sub.cv;
        if (const auto known = tree.names.find(code); known != tree.names.end()) {
            return sub_named(known->second, tree);
        }
        const std::string_view name = keep(name_of_sub(memory, code));
        if (tree.names.size() < most_closures) {
            tree.names.emplace(code, name);
        }
        return sub_named(name, tree);
    }

    /// Perl does not keep the line on which a sub begins, so it has that of its first statement.
    static FunctionInfo sub_named(std::string_view name, const Tree& tree) {
        return {name, is_eval_name(tree.file) ? std::string_view("(eval)") : tree.file, tree.line};
    }

    /// The running op is not of the innermost frame. It is a call that has made its callee's frame
    /// already, a return that has taken its own away, or an op that belongs to no tree.
    void place_op_between_frames(std::vector<remote::Frame>& frames,
                                 const std::vector<const Tree*>& trees,
                                 const Activation& innermost) {
        const OP* op = innermost.op;
        if (const SiteInfo* call = trees.size() > 1 ? trees[1]->site_of(op) : nullptr) {
            frames.erase(frames.begin());
            return place(frames.front(), call);
        }
        place(frames.front(), trees.front()->site_of(innermost.statement));
        if (const Tree* left = trees_.last_to_hold(op); left && !left->names.empty()) {
            frames.insert(frames.begin(), {sub_named(left->names.begin()->second, *left)});
            place(frames.front(), left->site_of(op));
        }
    }

    const remote::Target& target_;
    Trees trees_;
    std::deque<std::string> texts_;
};

void check_version(const remote::Target& target) {
    const auto* version = static_cast<const U8*>(target.symbol("PL_version"));
    const auto* size = static_cast<const U16*>(target.symbol("PL_interp_size"));
#ifdef MULTIPLICITY
    const bool is_built_alike = size && target.memory().read(size) == sizeof(PerlInterpreter);
#else
    const bool is_built_alike = !size && target.symbol("PL_op");
#endif
    if (!version || target.memory().read(version) != PERL_VERSION || !is_built_alike) {
        throw std::runtime_error(
            "is another version or build of Perl than the " PERL_VERSION_STRING
            " that this opscope was built for: build it with that perl first on PATH");
    }
}

} // namespace
} // namespace opscope::perl::outside

opscope::remote::Reader* opscope_make_reader(opscope::remote::Target& target) {
    opscope::perl::outside::check_version(target);
    return new opscope::perl::outside::PerlReader(target);
}
