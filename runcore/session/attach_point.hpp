// A session's side of the `AttachPage`: it fills that in, and in a paused run it answers requests.
#pragma once

#include "runcore/session/attach_requests.hpp"
#include "runcore/session/own_thread.hpp"
#include "runcore/session/settings.hpp"

namespace opscope {

class Recorder;
class Session;

/// Starts or stops the recording for `opscope attach`. It is called after every look for requests,
/// on a thread of ours, and must not wait for the program.
using AttachHandler = void (*)(Session& session, bool is_wanted);

class AttachPoint {
public:
    /// If the page cannot be made, nobody can attach, and the program runs as usual.
    AttachPoint(Session& session, AttachHandler handler);
    AttachPoint(const AttachPoint&) = delete;
    AttachPoint& operator=(const AttachPoint&) = delete;
    ~AttachPoint();

    /// Whether the process has a thread that looks for requests.
    bool takes_requests() const { return takes_requests_; }
    /// See `OwnThread`.
    void suspend() { thread_.suspend(); }
    void resume();

    // The session's mutex guards the rest.

    /// The calling thread runs the recorder's code from now on.
    void list_thread(Recorder& recorder, std::string_view name);
    void unlist_thread(Recorder& recorder);
    void show_recorded(Recorder& recorder, bool is_recorded);

    void before_fork();
    void after_fork_in_child();

private:
    AttachPage::Thread* entry_of(Recorder& recorder) const;
    void start_thread();
    void look_for_requests();

    Session& session_;
    AttachHandler handler_;
    AttachPage* page_;
    bool takes_requests_ = false;
    std::uint32_t forking_thread_ = 0;

    // The thread's state. It is kept here because the thread ends at each `suspend`, and a program
    // may cause one more often than the thread looks.
    AttachRequests requests_;
    Nanoseconds next_look_ = 0;
    bool looks_often_ = false; ///< From a request until the recording that it started has stopped.

    OwnThread thread_{[this] { look_for_requests(); }};
};

} // namespace opscope
