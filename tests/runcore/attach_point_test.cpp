// How a paused session answers the requests in its attach page.
#include "runcore/session/session.hpp"
#include "tests/runcore/scratch_profile.hpp"

#include <doctest/doctest.h>

#include <chrono>
#include <fstream>

namespace opscope {
namespace {

/// The page of the one session that is open.
AttachPage* find_attach_page() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        auto* page = reinterpret_cast<AttachPage*>(std::stoull(line, nullptr, 16));
        if (line.find(std::string("/memfd:") + AttachPage::name) != std::string::npos &&
            page->version != 0) {
            return page;
        }
    }
    return nullptr;
}

/// Keeps ending and starting the session's threads, as a Python program that forks does. Returns
/// whether the recording came to be `wanted`.
bool restart_threads_until_recording_is(Session& session, bool wanted) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (session.recording() != wanted && std::chrono::steady_clock::now() < deadline) {
        session.suspend_own_threads();
        session.resume_own_threads();
        usleep(1000);
    }
    return session.recording() == wanted;
}

TEST_CASE("a request is answered, and lapses, however often our threads are restarted") {
    const ScratchFile file;
    Settings settings = Settings::resolve("format=totals,paused,output=" + file.path);
    settings.run = std::to_string(getpid()) + ":test";
    Session session(settings, "vm");
    REQUIRE(session.awaits_attach());
    AttachPage* page = find_attach_page();
    REQUIRE(page != nullptr);

    std::atomic_ref(page->requests[0]).store(1);
    CHECK(restart_threads_until_recording_is(session, true));
    CHECK(restart_threads_until_recording_is(session, false));
}

} // namespace
} // namespace opscope
