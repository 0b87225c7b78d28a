#include "runcore/dispatch/step_graph.hpp"

namespace opscope {

Junction& StepGraph::take() {
    if (spare_) {
        Step* step = std::exchange(spare_, std::exchange(spare_->details().other, nullptr));
        return *reinterpret_cast<Junction*>(step);
    }
    if (used_ == Step::per_block) {
        blocks_.push_back(std::make_unique<Block>());
        used_ = 0;
    }
    return blocks_.back()->steps[used_++];
}

void StepGraph::release(Junction& junction) {
    junction.place_at(nullptr, nullptr, nullptr);
    for (Step* step = &junction.first; step;) {
        Step* next = step->details().other;
        *step = {};
        step->details().other = std::exchange(spare_, step);
        step = next;
    }
}

Junction& StepGraph::add_entry(Site* site) {
    Junction& entry = take();
    entry.place_at(nullptr, nullptr, site);
    return entry;
}

Junction& StepGraph::add(Pc pc, Pc op, Site* site) {
    Junction& junction = take();
    junction.place_at(pc, op, site);
    junctions_[word(pc)] = &junction;
    return junction;
}

Junction& StepGraph::twin_of(Junction& plain, Site& twin) {
    auto& twins = twins_[word(plain.dispatched())];
    for (Junction* known : twins) {
        if (known->site() == &twin) {
            return *known;
        }
    }
    Junction& added = *twins.emplace_back(&take());
    added.place_at(plain.dispatched(), plain.op(), &twin);
    return added;
}

void StepGraph::release_twins(std::uintptr_t pc) {
    if (const auto* twins = twins_.find(pc)) {
        for (Junction* twin : *twins) {
            release(*twin);
        }
        twins_.erase(pc);
    }
}

// Stubs try the steps in order. An op's new form goes before its old one, which may never run
// again. Otherwise the way that was taken first is the likelier.
Step& StepGraph::add_step(Junction& from, const Step& step) {
    if (from.first.key == 0) {
        return from.first = step;
    }
    Step* old_form = nullptr;
    Step* last = nullptr;
    for (Step* each = &from.first; each; each = each->details().other) {
        old_form = !old_form && each->key == step.key ? each : old_form;
        last = each;
    }
    Step& added = take().first;
    added = old_form ? std::exchange(*old_form, step) : step;
    last->details().other = &added;
    return old_form ? *old_form : added;
}

void StepGraph::forget(Pc begin, std::size_t size) {
    for (std::uintptr_t pc = word(begin); pc - word(begin) < size; pc += 2) {
        if (Junction** found = junctions_.find(pc)) {
            release(**found);
            release_twins(pc);
            junctions_.erase(pc);
        }
    }
}

void StepGraph::forget_all() {
    junctions_.for_each([this](Junction* junction) {
        release_twins(word(junction->dispatched()));
        release(*junction);
    });
    junctions_.clear();
}

} // namespace opscope
