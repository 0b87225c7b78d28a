#include "remote/core_visitor.hpp"

#include "runcore/sample/prompt_wake.hpp"

#include <condition_variable>
#include <thread>

namespace opscope::remote {

/// A thread that stays on one core. To move one thread from core to core would take longer.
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

    void run(const std::function<void()>& work) {
        set_work(&work);
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return work_ == nullptr; });
    }

private:
    void set_work(const std::function<void()>* work) {
        {
            const std::lock_guard lock(mutex_);
            work_ = work;
        }
        changed_.notify_one();
    }

    void serve() {
        ask_to_wake_promptly();
        while (!is_ending_) {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [this] { return work_ != nullptr; });
            (*work_)();
            lock.unlock();
            set_work(nullptr);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    const std::function<void()>* work_ = nullptr;
    bool is_ending_ = false;
    bool is_placed_ = false;
    std::thread thread_{[this] { serve(); }};
};

CoreVisitor::CoreVisitor() = default;
CoreVisitor::~CoreVisitor() = default;

bool CoreVisitor::run_on(int core, const std::function<void()>& work) {
    if (core >= 0 && core < CPU_SETSIZE) {
        std::unique_ptr<Resident>& resident = residents_[core];
        resident = resident ? std::move(resident) : std::make_unique<Resident>(core);
        if (resident->is_placed()) {
            resident->run(work);
            return true;
        }
    }
    work();
    return false;
}

} // namespace opscope::remote
