#include "runcore/session/attach_point.hpp"

#include "emitters/io/owned_descriptor.hpp"
#include "runcore/record/recorder.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace opscope {
namespace {

constexpr Nanoseconds look_interval_while_paused = 50'000'000;
constexpr Nanoseconds look_interval_while_attached = 10'000'000;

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

/// Null if no page can be had. The file serves only to give the mapping a name.
AttachPage* take_page() {
    if (AttachPage* spare = spare_page.exchange(nullptr)) {
        return new (spare) AttachPage{};
    }
    const KeepErrno keep;
    const OwnedFd file(memfd_create(AttachPage::name, MFD_CLOEXEC));
    if (!file) {
        return nullptr;
    }
    void* memory = MAP_FAILED;
    if (MuteWriteSignals mute; ftruncate(file.get(), sizeof(AttachPage)) == 0) {
        memory =
            mmap(nullptr, sizeof(AttachPage), PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get(), 0);
    } else {
        mute.discard(errno);
    }
    return memory == MAP_FAILED ? nullptr : static_cast<AttachPage*>(memory);
}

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
        requests_ = {};
        next_look_ = read_system_clock(CLOCK_MONOTONIC) + look_interval_while_paused;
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
    for (;;) {
        if (std::unique_lock lock(thread_.mutex()); !thread_.sleep_until(lock, next_look_)) {
            return;
        }
        const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC);
        const bool is_wanted = requests_.has_any(*page_, now);
        handler_(session_, is_wanted);
        const bool is_recording = session_.recording();
        looks_often_ = is_wanted || (looks_often_ && is_recording);
        next_look_ =
            now + (looks_often_ ? look_interval_while_attached : look_interval_while_paused);
        store(page_->is_recording, is_recording);
    }
}

/// The recorder's entry, or else the first unused one; null if the list is full. A recorder keeps
/// its entry for good, so the used ones come first.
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
    // The parent's thread may have held its mutex, so the old object cannot be destroyed.
    std::construct_at(&thread_, [this] { look_for_requests(); });
    start_thread();
}

} // namespace opscope
