#include "runcore/session/attach_point.hpp"

#include "runcore/record/recorder.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace opscope {
namespace {

template <class Field>
void store(Field& field, std::type_identity_t<Field> value) {
    std::atomic_ref(field).store(value);
}

template <std::size_t Size>
void store_text(std::array<char, Size>& field, std::string_view text) {
    field[text.copy(field.data(), Size - 1)] = '\0';
}

/// A page is used again, and never unmapped: a late request would land in whatever came after it.
std::atomic<AttachPage*> spare_page{nullptr};

/// The file only gives the mapping a name. Null if it cannot be had.
AttachPage* take_page() {
    if (AttachPage* spare = spare_page.exchange(nullptr)) {
        return new (spare) AttachPage{};
    }
    const KeepErrno keep;
    const int file = memfd_create(AttachPage::name, MFD_CLOEXEC);
    if (file < 0) {
        return nullptr;
    }
    void* memory = MAP_FAILED;
    if (MuteWriteSignals mute; ftruncate(file, sizeof(AttachPage)) == 0) {
        memory = mmap(nullptr, sizeof(AttachPage), PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    } else {
        mute.discard(errno);
    }
    close(file);
    return memory == MAP_FAILED ? nullptr : static_cast<AttachPage*>(memory);
}

/// Drops the requests of those who have been killed or stopped.
class Requests {
public:
    bool has_any(AttachPage& page, Nanoseconds now) {
        bool found = false;
        for (std::size_t i = 0; i < seen_.size(); ++i) {
            const std::atomic_ref request(page.requests[i]);
            std::uint64_t value = request;
            if (value != seen_[i].value) {
                seen_[i] = {value, now};
            } else if (value != 0 && now - seen_[i].since > AttachPage::request_lifetime) {
                request.compare_exchange_strong(value, 0);
            }
            found = found || request != 0;
        }
        return found;
    }

private:
    struct Seen {
        std::uint64_t value = 0;
        Nanoseconds since = 0;
    };

    std::array<Seen, std::tuple_size_v<decltype(AttachPage::requests)>> seen_{};
};

} // namespace

AttachPoint::AttachPoint(Session& session, AttachHandler handler)
    : session_(session), handler_(handler), page_(take_page()) {
    if (!page_) {
        return;
    }
    const Settings& settings = session.settings();
    page_->pid = static_cast<std::uint32_t>(getpid());
    store_text(page_->language, session.language());
    store_text(page_->output, settings.output);
    page_->follows_calls = session.plan().follows_calls();
    page_->writes_totals = settings.format == Format::totals && session.writes_to_file();
    page_->is_paused = settings.paused;
    takes_requests_ = settings.paused && page_->writes_totals != 0 && !settings.run.empty();
    start_thread();
    store(page_->version, AttachPage::current_version);
}

AttachPoint::~AttachPoint() {
    suspend();
    if (page_) {
        store(page_->version, 0);
        spare_page = page_;
    }
}

void AttachPoint::start_thread() {
    if (takes_requests_) {
        const KeepErrno keep;
        store(page_->takes_requests, thread_.start() == 0);
    }
}

void AttachPoint::resume() {
    if (takes_requests_) {
        store(page_->takes_requests, thread_.resume() == 0);
    }
}

// Private memory cannot wake a thread from outside, so the thread looks now and then.
void AttachPoint::look_for_requests() {
    constexpr Nanoseconds while_paused = 50'000'000;
    constexpr Nanoseconds while_attached = 10'000'000;
    Requests requests;
    for (bool is_attached = false;;) {
        const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC);
        if (std::unique_lock lock(thread_.mutex());
            !thread_.sleep_until(lock, now + (is_attached ? while_attached : while_paused))) {
            return;
        }
        const bool is_wanted = requests.has_any(*page_, read_system_clock(CLOCK_MONOTONIC));
        handler_(session_, is_wanted);
        const bool is_recording = session_.recording();
        is_attached = is_wanted || (is_attached && is_recording);
        store(page_->is_recording, is_recording);
    }
}

AttachPage::Thread* AttachPoint::entry_of(Recorder& recorder) const {
    for (std::size_t i = 0; page_ && i < page_->threads.size(); ++i) {
        AttachPage::Thread& entry = page_->threads[i];
        if (entry.frames.site == recorder.frames().addresses().site || !entry.frames.site) {
            return &entry;
        }
    }
    return nullptr;
}

void AttachPoint::list_thread(Recorder& recorder, std::string_view name) {
    if (AttachPage::Thread* entry = entry_of(recorder)) {
        store_text(entry->name, name);
        entry->vm_state = recorder.host()->vm_state();
        entry->frames = recorder.frames().addresses();
        store(entry->id, static_cast<std::uint32_t>(gettid()));
    } else if (page_) {
        store(page_->unlisted_threads, 1);
    }
}

void AttachPoint::unlist_thread(Recorder& recorder) {
    if (AttachPage::Thread* entry = entry_of(recorder)) {
        store(entry->id, 0);
    }
}

void AttachPoint::show_recorded(Recorder& recorder, bool is_recorded) {
    if (AttachPage::Thread* entry = entry_of(recorder)) {
        store(entry->is_recorded, is_recorded);
    }
}

void AttachPoint::before_fork() {
    forking_thread_ = static_cast<std::uint32_t>(gettid());
}

// The child keeps its parent's requests, and so records until they are renewed or grow old.
void AttachPoint::after_fork_in_child() {
    if (!page_) {
        return;
    }
    page_->pid = static_cast<std::uint32_t>(getpid());
    for (AttachPage::Thread& entry : page_->threads) {
        if (!entry.frames.site) {
            break;
        }
        entry.id = entry.id == forking_thread_ ? page_->pid : 0;
    }
    std::construct_at(&thread_, [this] { look_for_requests(); }); // As with the sampler.
    start_thread();
}

} // namespace opscope
