#include "hosts/perl/spelling.hpp"
#include "remote/block_cache.hpp"

#include "hosts/perl/outside/trees.hpp"
#include "hosts/perl/tree_walk.hpp"

namespace opscope::perl::outside {
namespace {

constexpr std::size_t most_ops = 1'000'000;
constexpr std::size_t most_files = 100; ///< That `#line` can name within one tree.

/// Refuses a walk that reads the same few blocks again and again, and so is going round in a
/// circle.
class TreeMemory {
public:
    TreeMemory(const remote::BlockCache& blocks, std::size_t& reads)
        : blocks_(&blocks), reads_(&reads) {}

    template <class T>
    T read(const T* address) const {
        // A block holds up to 25 ops, and each is read about a dozen times.
        constexpr std::size_t most_for_a_block = 500;
        expect(++*reads_ < std::min(most_for_a_block * (blocks_->size() + 1), 8 * most_ops));
        return blocks_->read(address);
    }

private:
    const remote::BlockCache* blocks_;
    std::size_t* reads_;
};

bool enters_code(const OP& op) {
    constexpr std::array types{OP_ENTERSUB, OP_ENTEREVAL, OP_REQUIRE, OP_DOFILE, OP_ENTERWRITE};
    return std::ranges::count(types, op.op_type) > 0;
}

} // namespace

const SiteInfo* Tree::site_of(const void* op) const {
    const auto found = ops.find(op);
    return found == ops.end() ? nullptr : &found->second.site;
}

// Perl does not update the current statement everywhere, so `statement` only decides between calls
// that return to the same op.
const SiteInfo* Tree::site_of_call(const void* next, const void* statement) const {
    const auto [first, last] = calls.equal_range(next);
    const auto same = std::find_if(
        first, last, [&](const auto& each) { return each.second->statement == statement; });
    return !next || first == last ? site_of(statement)
                                  : &(same == last ? first : same)->second->site;
}

Trees::Trees(const remote::Target& target)
    : memory_(target.memory()),
      op_args_(memory_.read_array(static_cast<const U32*>(target.symbol("PL_opargs")), MAXO)) {
    for (const char* name :
         memory_.read_array(static_cast<const char* const*>(target.symbol("PL_op_name")), MAXO)) {
        op_names_.push_back(memory_.read_c_text(name));
    }
}

Tree Trees::walk(const OP* root) const {
    const remote::BlockCache memory(memory_);
    std::size_t reads = 0;
    Tree tree;
    for (const PlacedOp& placed :
         TreeWalk(TreeMemory(memory, reads), op_args_.data(), true).run(root)) {
        const OP op = memory.read(placed.op);
        expect(op.op_type < MAXO && ops_ + tree.ops.size() < 2 * most_ops);
        SiteInfo site{.offset = placed.offset,
                      .op = op_names_[op.op_type],
                      .kind = enters_code(op) ? OpKind::call : OpKind::plain};
        if (placed.statement) {
            const std::string& file = *tree.files.insert(file_of(memory, placed.statement)).first;
            expect(tree.files.size() <= most_files);
            site.line = memory.read(&placed.statement->cop_line);
            site.file = is_eval_name(file) ? std::string_view() : file;
            if (!tree.first_statement) {
                tree.first_statement = placed.statement;
                tree.sequence = memory.read(&placed.statement->cop_seq);
                tree.line = site.line;
                tree.file = file;
            }
        }
        const auto [entry, is_new] = tree.ops.emplace(placed.op, Tree::Op{placed.statement, site});
        if (is_new && enters_code(op)) {
            tree.calls.emplace(op.op_next, &entry->second);
        }
    }
    return tree;
}

Tree& Trees::at(const Memory& memory, const OP* root) {
    if (const auto found = known_.find(root); found != known_.end()) {
        Tree& tree = found->second;
        if (COP first{}; !tree.first_statement ||
                         (memory.copy(&first, tree.first_statement, sizeof first) &&
                          first.cop_seq == tree.sequence && first.op_type != OP_FREED)) {
            return tree;
        }
    }
    Tree& tree = known_.insert_or_assign(root, walk(root)).first->second;
    ops_ += tree.ops.size();
    for (const auto& [op, place] : tree.ops) {
        roots_[op] = root;
    }
    return tree;
}

const Tree* Trees::last_to_hold(const void* op) const {
    const auto found = roots_.find(op);
    const Tree* tree = found == roots_.end() ? nullptr : &known_.at(found->second);
    return tree && tree->ops.contains(op) ? tree : nullptr;
}

void Trees::forget_if_many() {
    if (ops_ > most_ops) {
        known_.clear();
        roots_.clear();
        ops_ = 0;
    }
}

} // namespace opscope::perl::outside
