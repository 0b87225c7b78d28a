// Reads the stack of a Perl in another process.
#include "remote/reader.hpp"
#include "hosts/perl/spelling.hpp"
#include "runcore/record/recorder.hpp" // Before Perl's headers, as vm.hpp asks.

#include <deque>

#include "hosts/perl/outside/trees.hpp"
#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl::outside {
namespace {

// In a `RawFrame`, `code` is the root of a tree, and `activation` a context: null for the top
// level. The innermost frame has the running op as its `pc`, and any XS sub that this is in as
// `callee`. Each other has the op that its call returns to, and the statement of that call.
class PerlReader final : public remote::Reader {
public:
    explicit PerlReader(const remote::Target& target)
        : first_perl_(static_cast<const void* const*>(target.symbol("PL_curinterp"))),
          trees_(target) {}

    std::vector<remote::VmThread> threads(const Memory& memory) override {
        const void* perl = memory.read(first_perl_);
        return perl ? std::vector<remote::VmThread>{{perl, 0, "main"}}
                    : std::vector<remote::VmThread>{};
    }

    [[nodiscard]] std::string_view blind_spot() const override {
        return "only a Perl's first thread can be read from outside: for its others, start it with "
               "opscope run";
    }

    void copy_stack(const Memory& memory, const void* state, bool /*is_running*/,
                    remote::RawStack& stack) override {
        auto* my_perl = static_cast<PerlInterpreter*>(const_cast<void*>(state));
        const OP* op = memory.read(&PL_op);
        statement_ = memory.read(&PL_curcop);
        remote::RawFrame frame{.pc = op, .callee = op ? running_xs(memory, my_perl, op) : nullptr};
        std::size_t reads_left = 100 * remote::depth_limit;
        const bool has_top_level = memory.read(&PL_main_root) != nullptr;
        for (FrameWalkIn walk(my_perl, has_top_level, remote::LimitedMemory(memory, reads_left));
             walk.key() != 0; walk.next()) {
            if (stack.frames.size() == remote::depth_limit) {
                stack.is_truncated = true;
                break;
            }
            frame.code = walk.root();
            frame.activation = walk.context();
            stack.frames.push_back(frame);
            if (const PERL_CONTEXT* context = walk.context()) {
                frame.pc = memory.read(&context->blk_sub.retop);
                frame.callee = memory.read(&context->blk_oldcop);
            }
        }
    }

    std::vector<remote::Frame> describe(const Memory& memory, const void* state,
                                        const remote::RawStack& stack) override {
        trees_.forget_if_many();
        texts_.clear();
        std::vector<remote::Frame> frames;
        std::vector<const Tree*> trees;
        std::map<const void*, Tree*> verified;
        for (const remote::RawFrame& raw : stack.frames) {
            Tree*& tree = verified[raw.code];
            tree = tree ? tree : &trees_.at(static_cast<const OP*>(raw.code));
            trees.push_back(tree);
            frames.push_back({function_of(memory, state, raw, *tree)});
            place(frames.back(), frames.size() == 1 ? tree->site_of(raw.pc)
                                                    : tree->site_of_call(raw.pc, raw.callee));
        }
        if (frames.empty()) {
            return frames;
        }
        const remote::RawFrame& innermost = stack.frames.front();
        if (!frames.front().site) {
            mend_call_in_progress(frames, trees, innermost.pc);
        }
        if (innermost.callee && frames.front().site) {
            frames.front().native =
                keep(name_of_sub(memory, static_cast<const CV*>(innermost.callee)));
        }
        return frames;
    }

private:
    /// `entersub` takes the sub off the stack, and it lies just above the top until the sub
    /// returns.
    static const CV* running_xs(const Memory& memory, [[maybe_unused]] PerlInterpreter* my_perl,
                                const OP* op) {
        if (memory.read(op).op_type != OP_ENTERSUB) {
            return nullptr;
        }
        SV* const* top = memory.read(&PL_stack_sp);
        const CV* waiting = sub_in(memory, memory.read(top));
        // While a sub in Perl is being called, what lies above the top is left from earlier.
        const CV* taken =
            waiting && !is_xs(memory, waiting) ? nullptr : sub_in(memory, memory.read(top + 1));
        return taken && is_xs(memory, taken) ? taken : nullptr;
    }

    std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

    static void place(remote::Frame& frame, const SiteInfo* site) {
        frame.site = site ? std::optional(*site) : std::nullopt;
    }

    FunctionInfo function_of(const Memory& memory, const void* state, const remote::RawFrame& raw,
                             Tree& tree) {
        if (!raw.activation) {
            [[maybe_unused]] const auto* my_perl = static_cast<const PerlInterpreter*>(state);
            return {"(top level)", keep(memory.read_c_text(memory.read(&PL_origfilename))), 1};
        }
        const PERL_CONTEXT context = memory.read(static_cast<const PERL_CONTEXT*>(raw.activation));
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
    void mend_call_in_progress(std::vector<remote::Frame>& frames,
                               const std::vector<const Tree*>& trees, const void* op) {
        if (const SiteInfo* call = trees.size() > 1 ? trees[1]->site_of(op) : nullptr) {
            frames.erase(frames.begin());
            return place(frames.front(), call);
        }
        place(frames.front(), trees.front()->site_of(statement_));
        if (const Tree* left = trees_.last_to_hold(op); left && !left->names.empty()) {
            frames.insert(frames.begin(), {sub_named(left->names.begin()->second, *left)});
            place(frames.front(), left->site_of(op));
        }
    }

    const void* const* first_perl_;
    Trees trees_;
    const COP* statement_ = nullptr; ///< The current one, when a stack was last copied.
    std::deque<std::string> texts_;
};

void check_version(const remote::Target& target) {
    const auto* version = static_cast<const U8*>(target.symbol("PL_version"));
    const auto* size = static_cast<const U16*>(target.symbol("PL_interp_size"));
#ifdef MULTIPLICITY
    const bool is_built_alike = size && target.memory().read(size) == sizeof(PerlInterpreter);
#else
    const bool is_built_alike = !size;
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
