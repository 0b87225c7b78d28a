#include "hosts/lua/profiler.hpp"

#include "hosts/lua/collector.hpp"

namespace opscope::lua {

Profiler::Profiler(Session& session, Fiber& main, std::size_t slot)
    : recorder_(
          session.open_thread(*this, slot == 0 ? "main" : "state " + std::to_string(slot + 1))),
      functions_(recorder_), allocator_(main, *this),
      collected_(is_collector_visible(main) ? &main : nullptr), slot_(slot) {
    if (slot == 0) {
        session.note("natives", "yes");
        session.note("gc", collected_ ? "yes" : "");
    }
}

bool Profiler::is_collecting() const {
    return collected_ && lua::is_collecting(*collected_);
}

void Profiler::start() {
    if (std::exchange(started_, true)) {
        return;
    }
    region_ = recorder_.session().begin_region();
    recorder_.guard([this] {
        recorder_.session().adopt_thread(recorder_);
        begin_watching();
        recorder_.unblock();
        recorder_.poll();
    });
}

void Profiler::stop() {
    if (!started_) {
        return;
    }
    end_watching();
    started_ = false;
    recorder_.guard([this] {
        frames().forget_all();
        recorder_.unwind_to(0);
    });
    recorder_.session().end_region(region_);
    recorder_.guard([this] { recorder_.block(); });
}

void Profiler::after_resume(const Fiber& fiber) {
    if (started_ && recorder_.session().plan().follows_calls() && !fiber.is_active()) {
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
    recorder_.session().close_thread(recorder_);
    Slots::release(slot_);
    delete this;
}

} // namespace opscope::lua
