#include "runcore/dispatch/table_wrapper.hpp"

namespace opscope {

Settings TableWrapper::prepare(const Resolve& resolve, KnownProgram& program, Treat treat) {
    const KeepErrno keep;
    Settings settings = resolve(Mode::mixed);
    const bool is_required = settings.method == MethodChoice::wrapper;
    if (settings.mode == Mode::sample && !is_required) {
        return settings;
    }
    if (settings.method == MethodChoice::hook) {
        return resolve(Mode::timed);
    }
    try {
        const auto [table, places] = self_check(program);
        if (const Plan plan = plan_of(settings); plan.follows_calls()) {
            std::vector<Treatment> treatments;
            for (unsigned opcode = 0; opcode < table.labels().size(); ++opcode) {
                treatments.push_back(treat(plan, opcode));
            }
            stubs_ = make_counting_stubs(table, places, treatments, plan.times_ops);
            table_ = table;
        }
        return settings;
    } catch (const std::runtime_error& error) {
        why_not_ = error.what();
    }
    if (is_required) {
        throw std::runtime_error("the method wrapper does not work here, because " + why_not_ +
                                 ": use the method auto or hook");
    }
    return resolve(Mode::timed);
}

void TableWrapper::note_method(Session& session, std::string_view in_samples) const {
    const bool samples = session.settings().mode == Mode::sample;
    session.note("method", works() ? "wrapper" : samples ? in_samples : "hook");
    session.note("no_wrapper", why_not_);
}

void TableWrapper::install(Session& session) {
    const KeepErrno keep;
    if (table_ && !is_installed_) {
        is_installed_ = table_->redirect(stubs_);
        if (!is_installed_) {
            session.warn("the system no longer lets us change the interpreter's dispatch table, "
                         "so part of the run is not recorded: use the method hook");
        }
    }
}

void TableWrapper::remove() {
    const KeepErrno keep;
    if (table_ && is_installed_) {
        is_installed_ = !table_->restore();
    }
}

} // namespace opscope
