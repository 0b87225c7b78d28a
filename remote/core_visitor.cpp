#include "remote/core_visitor.hpp"

#include "runcore/sample/prompt_wake.hpp"

#include <semaphore.h>

#include <chrono>
#include <thread>

namespace opscope::remote {

/// A thread that is pinned to one core. Waking it is quicker than moving a thread there.
class CoreVisitor::Resident {
public:
    explicit Resident(int core) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(core, &only);
        is_placed_ = pthread_setaffinity_np(thread_.native_handle(), sizeof only, &only) == 0;
    }
    Resident(const Resident&) = delete;
    Resident& operator=(const Resident&) = delete;

    ~Resident() {
        run([this] { is_ending_ = true; });
        thread_.join();
    }

    [[nodiscard]] bool is_placed() const { return is_placed_; }

    // The caller spins for a while before it sleeps. To wake it takes a system call, which would
    // keep the sampled thread off its core for longer than most work does.
    void run(const std::function<void()>& work) {
        work_ = &work;
        has_work_.release();
        const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(150);
        while (!is_done_.try_acquire()) {
            if (std::chrono::steady_clock::now() > until) {
                return is_done_.acquire();
            }
        }
    }

private:
    /// A POSIX semaphore, which makes no system call unless a thread sleeps on it.
    class Semaphore {
    public:
        Semaphore() { sem_init(&semaphore_, 0, 0); }
        void release() { sem_post(&semaphore_); }
        bool try_acquire() { return sem_trywait(&semaphore_) == 0; }
        void acquire() {
            while (sem_wait(&semaphore_) != 0) {
            }
        }

    private:
        sem_t semaphore_{};
    };

    void serve() {
        ask_to_wake_promptly();
        while (!is_ending_) {
            has_work_.acquire();
            (*work_)();
            is_done_.release();
        }
    }

    Semaphore has_work_;
    Semaphore is_done_;
    const std::function<void()>* work_ = nullptr;
    bool is_ending_ = false;
    bool is_placed_ = false;
    std::thread thread_{[this] { serve(); }};
};

CoreVisitor::CoreVisitor() = default;
CoreVisitor::~CoreVisitor() = default;

void CoreVisitor::run_on(int core, const std::function<void()>& work) {
    if (core >= 0 && core < CPU_SETSIZE && core != sched_getcpu()) {
        std::unique_ptr<Resident>& resident = residents_[core];
        if (!resident) {
            resident = std::make_unique<Resident>(core);
        }
        if (resident->is_placed()) {
            return resident->run(work);
        }
    }
    work();
}

} // namespace opscope::remote
