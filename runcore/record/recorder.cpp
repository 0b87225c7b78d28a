// The recorder's cold paths at an op: new functions and sites, and escapes.
#include "runcore/record/recorder.hpp"

#include "runcore/session/session.hpp"

namespace opscope {

Recorder::Recorder(Session& session, Clock clock)
    : site_(&outside_), clock_(clock), session_(session), forks_(session.forks_) {}

Function& Recorder::function(const FunctionInfo& info) {
    const Untimed untimed(this);
    if (!info.ns.empty()) {
        return catalog_.function(info);
    }
    const std::string ns = session_.language() + ";" + std::string(info.name);
    return catalog_.function({info.name, info.file, info.line, ns});
}

void Recorder::define(Function& function) {
    const Untimed untimed(this);
    session_.add_source(function.file);
    emitter_->define(function);
}

Site& Recorder::resolve(Pc pc) {
    const Untimed untimed(this);
    if (frames_.empty()) { // Ops are never lost, even from a VM that has entered no frame.
        unresolved_ = nullptr;
        push(0, function({.name = "[no function]", .file = ""}), Entry::resume);
    }
    SiteInfo info;
    host_->describe(pc, info);
    Site& site = catalog_.site(*site_->function, info);
    if (!site.prepared) {
        if (!site.traits->file.empty()) {
            session_.add_source(site.traits->file);
        }
        emitter_->define(site);
    }
    cache_.insert(pc, site);
    return site;
}

void Recorder::step(Pc pc) {
    poll();
    if (gear_ == Gear::timed) {
        end_op<Gear::timed>();
        begin_op<Gear::timed>(pc);
    } else if (gear_ == Gear::count) {
        begin_op<Gear::count>(pc);
    } else if (gear_ == Gear::stream) {
        end_op<Gear::stream>();
        begin_op<Gear::stream>(pc);
    } else if (gear_ == Gear::mixed) {
        begin_op<Gear::mixed>(pc);
    } else if (gear_ != Gear::off) {
        unresolved_ = pc;
    }
}

Site& Recorder::find(Pc pc) {
    Site* found = cache_.find(site_->function, pc);
    return found ? *found : resolve(pc);
}

Site& Recorder::count_rare_op(Pc pc) {
    Site* site = SiteCache::predict(*site_, pc);
    if (!site) {
        site = &find(pc); // It may make up a frame, and so change `site_`.
        SiteCache::link(*site_, *site,
                        !site_->traits->watched && !site->traits->watched &&
                            (!totals_ || Totals::is_usual(*site_, *site)));
    }
    if (totals_) {
        totals_->count(*site_, *site);
    } else if (site->traits->kind == OpKind::fatal) {
        flush();
    }
    return *site;
}

void Recorder::resolve_location() {
    const Pc pc = std::exchange(unresolved_, nullptr);
    if (frames_.empty()) {
        return;
    }
    Site* site = SiteCache::predict(*site_, pc);
    if (!site) {
        site = &find(pc);
        SiteCache::link(*site_, *site, false);
    }
    site_ = site;
}

void Recorder::forget(Pc begin, std::size_t size) {
    cache_.forget(begin, size);
    if (word(unresolved_) - word(begin) < size) {
        unresolved_ = nullptr;
    }
    session_.forget(begin, size, this);
}

void Recorder::flush() {
    if (gear_ != Gear::off) {
        const Untimed untimed(this);
        emitter_->flush();
    }
}

/// A number that changes between two executions of the current op, and not during one.
std::uint64_t Recorder::executions() const {
    return totals_ ? Totals::executions(*site_) : streamed_ops_;
}

void Recorder::escape() {
    if (op_is_open_) {
        const std::pair<const Site*, std::uint64_t> execution(site_, executions());
        if (std::exchange(escaped_, execution) != execution) {
            emitter_->escape(*site_);
        }
    }
}

} // namespace opscope
