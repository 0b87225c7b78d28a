#include "hosts/lua/profiler.hpp"

#include "hosts/lua/collector.hpp"

namespace opscope::lua {

Profiler::Profiler(Session& session, const Handles& handles, std::size_t slot)
    : recorder_(
          session.open_thread(*this, slot == 0 ? "main" : "state " + std::to_string(slot + 1))),
      functions_(recorder_), allocator_(*handles.main, *this),
      collected_(is_collector_visible(*handles.main) ? handles.main : nullptr),
      slot_(slot), roots_{handles.main, handles.registry} {
    if (slot == 0) {
        session.note("natives", "yes");
        session.note("gc", collected_ ? "yes" : "");
    }
}

bool Profiler::is_collecting() const {
    return collected_ && lua::is_collecting(*collected_);
}

void Profiler::start() {
    if (!region_) {
        region_ = recorder_.session().begin_region();
        watch();
    }
}

void Profiler::stop() {
    if (!region_) {
        return;
    }
    const bool stays_watched = recorder_.session().is_attached();
    if (!stays_watched) {
        stop_watching();
    }
    recorder_.session().end_region(*std::exchange(region_, std::nullopt));
    if (!stays_watched) {
        recorder_.guard([this] { recorder_.block(); });
    }
}

void Profiler::watch() {
    if (is_watched_.exchange(true)) {
        return;
    }
    recorder_.guard([this] {
        recorder_.session().adopt_thread(recorder_);
        begin_watching();
        recorder_.unblock();
        recorder_.poll();
    });
}

void Profiler::stop_watching() {
    end_watching();
    is_watched_ = false;
    recorder_.guard([this] {
        frames().forget_all();
        recorder_.unwind_to(0);
    });
}

bool Profiler::watch_if_attached() {
    if (recorder_.session().is_attached()) {
        watch();
    }
    return is_watched_;
}

void Profiler::let_go_unless_started() {
    if (is_watched_ && !region_) {
        stop_watching();
        recorder_.guard([this] { recorder_.block(); });
    }
}

void Profiler::after_resume(const Fiber& fiber) {
    if (is_watched_ && recorder_.session().plan().follows_calls() && !fiber.is_active()) {
        recorder_.guard([&] {
            recorder_.poll();
            frames().leave(fiber);
        });
    }
}

void Profiler::on_code_freed(const Proto& proto) {
    recorder_.guard([&] {
        functions_.forget(&proto);
        frames().notice_pops();
    });
}

void Profiler::on_fiber_freed(Fiber& fiber) {
    recorder_.guard([&] { frames().forget(fiber); });
}

void Profiler::on_state_closed() {
    stop();
    let_go_unless_started();
    recorder_.session().close_thread(recorder_);
    Slots::release(slot_);
    delete this;
}

} // namespace opscope::lua
