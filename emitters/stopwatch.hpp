// Keeps the profiler's own slow paths out of the time of the op that happened to meet them.
#pragma once

#include "emitters/io/descriptor.hpp"

namespace opscope {

class Stopwatch {
public:
    /// These nest.
    virtual void pause() = 0;
    virtual void resume() = 0;

protected:
    ~Stopwatch() = default;
};

/// A scope whose time, and whose changes to `errno`, the program never sees.
class Untimed {
public:
    explicit Untimed(Stopwatch* stopwatch) : stopwatch_(stopwatch) {
        if (stopwatch_) {
            stopwatch_->pause();
        }
    }
    Untimed(const Untimed&) = delete;
    Untimed& operator=(const Untimed&) = delete;
    ~Untimed() {
        if (stopwatch_) {
            stopwatch_->resume();
        }
    }

private:
    KeepErrno keep_;
    Stopwatch* stopwatch_;
};

} // namespace opscope
