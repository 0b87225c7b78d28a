// The walk behind `place_ops`, which also serves for a tree in another process.
#pragma once

#include <algorithm>

#include "hosts/perl/op_tree.hpp"

namespace opscope::perl {

/// Walks with a stack of its own, since a long chain of `elsif` or `.` makes a very deep tree. Its
/// pointers are addresses in `Memory`: see `OwnMemory`.
template <class Memory>
class TreeWalk {
public:
    /// `op_args` is a copy of `PL_opargs`, or that itself.
    TreeWalk(Memory memory, const U32* op_args, bool with_null_ops)
        : memory_(memory), op_args_(op_args), with_null_ops_(with_null_ops) {
        stack_.reserve(32);
        placed_.reserve(256);
    }

    std::vector<PlacedOp> run(const OP* root) {
        open(root, nullptr);
        while (!stack_.empty()) {
            advance();
        }
        // The ops that open and close the tree lie in no statement.
        const auto first = std::ranges::find_if(placed_, &PlacedOp::statement);
        for (auto each = placed_.begin(); each != placed_.end() && first != placed_.end(); ++each) {
            if (!each->statement) {
                each->statement = each < first ? first->statement : last_outer_statement_;
            }
        }
        return std::move(placed_);
    }

private:
    struct Visit {
        const OP* op;
        const OP* child;
        const COP* own;       ///< The statement that `op` lies in.
        const COP* for_child; ///< A statement holds its later siblings, and no more.
        bool placed;
    };

    unsigned type_of(const OP* op) const { return memory_.read(op).op_type; }

    unsigned class_of(const OP* op) const {
        const unsigned type = type_of(op);
        return type < MAXO ? op_args_[type] & OA_CLASS_MASK : 0;
    }

    /// A statement that was optimised away keeps its line.
    const COP* as_statement(const OP* op) const {
        const OP& fields = memory_.read(op);
        const auto type = fields.op_type == OP_NULL ? fields.op_targ : fields.op_type;
        return type == OP_NEXTSTATE || type == OP_DBSTATE ? cCOPx(op) : nullptr;
    }

    const OP* first_child(const OP* op) const {
        return (memory_.read(op).op_flags & OPf_KIDS) != 0 ? memory_.read(&cUNOPx(op)->op_first)
                                                           : nullptr;
    }

    /// The statement that an `elsif` leaves at the head of its condition.
    const COP* statement_of_condition(const OP* branch) const {
        const OP* condition = first_child(branch);
        const OP* head =
            condition && type_of(condition) == OP_LINESEQ ? first_child(condition) : nullptr;
        return head ? as_statement(head) : nullptr;
    }

    void open(const OP* first, const COP* outer) {
        for (waiting_.emplace_back(first, outer); !waiting_.empty();) {
            auto [op, statement] = waiting_.back();
            waiting_.pop_back();
            if (const COP* own = as_statement(op)) {
                statement = own;
            } else if (class_of(op) == OA_LOGOP && statement_of_condition(op)) {
                statement = statement_of_condition(op);
            }
            stack_.push_back({op, first_child(op), statement, statement, false});
            if (class_of(op) != OA_PMOP) {
                continue;
            }
            // The code in a pattern or a replacement hangs beside the tree.
            const PMOP& pattern = memory_.read(cPMOPx(op));
            if (pattern.op_code_list && (pattern.op_pmflags & PMf_CODELIST_PRIVATE) == 0) {
                waiting_.emplace_back(pattern.op_code_list, statement);
            }
            if (type_of(op) == OP_SUBST && pattern.op_pmreplrootu.op_pmreplroot) {
                waiting_.emplace_back(pattern.op_pmreplrootu.op_pmreplroot, statement);
            }
        }
    }

    void advance() {
        Visit& visit = stack_.back();
        const OP* child = visit.child;
        // A branch runs after its condition and before its arms.
        const bool due =
            !child || (class_of(visit.op) == OA_LOGOP && child != first_child(visit.op));
        if (due && !visit.placed) {
            visit.placed = true;
            // Few null ops ever run: the head of a block that native code calls, for one.
            if (type_of(visit.op) != OP_NULL || with_null_ops_ || stack_.size() == 1) {
                placed_.push_back({visit.op, visit.own, offset_});
            }
            offset_ += type_of(visit.op) == OP_NULL ? 0 : 1;
        }
        if (!child) {
            stack_.pop_back();
            return;
        }
        const OP& fields = memory_.read(child);
        visit.child = OpSIBLING(&fields);
        if (const COP* statement = as_statement(child)) {
            visit.for_child = statement;
            last_outer_statement_ = visit.own ? last_outer_statement_ : statement;
        }
        // `unstack` ends a loop's body, but it is the loop's work.
        open(child, fields.op_type == OP_UNSTACK && visit.own ? visit.own : visit.for_child);
    }

    [[no_unique_address]] Memory memory_;
    const U32* op_args_;
    bool with_null_ops_;
    std::vector<Visit> stack_;
    std::vector<std::pair<const OP*, const COP*>> waiting_; ///< To be opened.
    std::vector<PlacedOp> placed_;
    const COP* last_outer_statement_ = nullptr;
    std::uint32_t offset_ = 0;
};

} // namespace opscope::perl
