// Works out op counts, forms and the work of the stubs from one thread's steps, which a wrapped
// dispatch table counts in place of its sites.
#pragma once

#include "profile/read/container/definitions.hpp"
#include "profile/transform/overhead.hpp"

namespace opscope::profile {

class StepReader {
public:
    /// `stubs` may be null.
    StepReader(Profile& profile, Definitions& defined, StubWork* stubs)
        : profile_(profile), defined_(defined), stubs_(stubs) {}

    void add_step(const StoredStep& step);
    void add_pace(const totals::PaceRecord& stored);

    [[nodiscard]] bool has_steps() const { return has_steps_; }

private:
    void count_dispatches(const StoredStep& step);
    void count_form(const totals::StepRecord& step, std::uint64_t count);

    Profile& profile_;
    Definitions& defined_;
    StubWork* stubs_;
    bool has_steps_ = false;
};

} // namespace opscope::profile
