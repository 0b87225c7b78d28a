#include "profile/profile.hpp"

#include <stdexcept>

namespace opscope::profile {
namespace {

void require(bool holds, const char* rule) {
    if (!holds) {
        throw std::runtime_error(std::string("the profile breaks the rule that ") + rule);
    }
}

void add_checked(Cost& sum, const Cost& cost) {
    sum += cost;
    require(cost.within(sum), "sums fit in 64 bits");
}

void check_indexes(const Profile& profile) {
    const auto is_function = [&](Index index) { return index < profile.functions.size(); };
    const auto may_be_function = [&](Index i) { return i == no_index || is_function(i); };
    require(!profile.annotations.empty() && profile.annotations.front().empty(),
            "the first set of annotations is empty");
    for (const Function& function : profile.functions) {
        require(function.file < profile.files.size(), "a function's file exists");
    }
    for (const Site& site : profile.sites) {
        require(is_function(site.function) && site.file < profile.files.size() &&
                    site.op < profile.ops.size() && site.annotations < profile.annotations.size(),
                "a site's function, file, op and annotations exist");
        require(profile.has_forms || (site.forms.empty() && site.retries == 0),
                "only a run that saw forms has forms and retries");
    }
    for (const Call& call : profile.calls) {
        require(may_be_function(call.caller) && is_function(call.callee),
                "a call's caller and callee exist");
        require(call.via == no_index ||
                    (call.via < profile.natives.size() && call.caller != no_index),
                "a call's native exists, and has a caller");
    }
    for (std::size_t i = 0; i < profile.tree.size(); ++i) {
        const Node& node = profile.tree[i];
        require(node.parent == no_index || node.parent < i, "a node comes after its parent");
        require(may_be_function(node.function), "a node's function exists");
        require(!node.is_native() ||
                    (node.native < profile.natives.size() && node.site < profile.sites.size()),
                "a node's native and site exist");
    }
    for (const Pair& pair : profile.pairs) {
        require(pair.first < profile.ops.size() && pair.second < profile.ops.size(),
                "a pair's ops exist");
    }
    for (const Thread& thread : profile.threads) {
        for (const Span& span : thread.timeline) {
            require(may_be_function(span.function), "a span's function exists");
        }
        for (const Span& frame : thread.frames) {
            require(is_function(frame.function), "a frame's function exists");
        }
    }
}

void check_sums(const Profile& profile) {
    std::vector<Cost> of_sites(profile.functions.size());
    for (const Site& site : profile.sites) {
        add_checked(of_sites[site.function], site.outside_natives());
    }
    Cost total;
    for (std::size_t i = 0; i < profile.functions.size(); ++i) {
        const Function& function = profile.functions[i];
        add_checked(total, function.self);
        require(of_sites[i].within(function.self), "sites cost no more than their function");
        require(function.self.within(function.inclusive), "inclusive cost holds self cost");
        require(function.inclusive.within(profile.total), "inclusive cost is within the total");
    }
    require(profile.inclusive_only || total == profile.total, "self costs sum to the total");
    for (const Call& call : profile.calls) {
        require(call.inclusive.within(profile.functions[call.callee].inclusive),
                "a call costs no more than its callee");
    }
    Cost of_tree;
    for (const Node& node : profile.tree) {
        add_checked(of_tree, node.self);
    }
    require(of_tree.within(profile.total), "the tree costs no more than the total");
}

} // namespace

void validate(const Profile& profile) {
    check_indexes(profile);
    check_sums(profile);
}

} // namespace opscope::profile
