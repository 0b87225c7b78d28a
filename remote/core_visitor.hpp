// Runs a piece of work on a chosen core.
//
// A stack changes millions of times a second, and reading it takes microseconds. So we read it from
// its thread's own core: the scheduler runs us in its place for that moment, as it would any other
// thread that wakes there.
#pragma once

#include <functional>
#include <map>
#include <memory>

namespace opscope::remote {

class CoreVisitor {
public:
    CoreVisitor();
    ~CoreVisitor();

    /// Waits for the work, which must not throw. If we may not use that core, it is done here.
    void run_on(int core, const std::function<void()>& work);

private:
    class Resident;

    std::map<int, std::unique_ptr<Resident>> residents_;
};

} // namespace opscope::remote
