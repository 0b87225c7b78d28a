// Our side of the `AttachPage` of a process that has the recorder loaded.
#pragma once

#include "remote/process.hpp"
#include "runcore/session/attach_page.hpp"

#include <memory>

namespace opscope::remote {

/// The text in a field of the page, which may lack its NUL.
template <std::size_t Size>
std::string text_in(const std::array<char, Size>& field) {
    return {field.begin(), std::ranges::find(field, '\0')};
}

class RecorderLink {
public:
    /// Null if the process has no recorder. Throws `std::runtime_error` if that is of a version of
    /// opscope that we cannot follow. `process` must outlive the link.
    static std::unique_ptr<RecorderLink> find(const Process& process);

    RecorderLink(const Process& process, const AttachPage* address);
    RecorderLink(const RecorderLink&) = delete;
    RecorderLink& operator=(const RecorderLink&) = delete;
    ~RecorderLink() { withdraw_request(); }

    [[nodiscard]] const AttachPage* address() const { return address_; }
    /// As it was when the link was made.
    [[nodiscard]] const AttachPage& page() const { return page_; }
    [[nodiscard]] std::string language() const { return text_in(page_.language); }
    [[nodiscard]] std::string output() const { return text_in(page_.output); }

    /// Asks a paused run to record, and must be repeated well within the lifetime of a request.
    /// Returns false if the last one had been dropped. Throws if there is no room for it.
    bool request();
    void withdraw_request();

    /// Whether a paused run has yet to start for our request, or to stop with none left.
    [[nodiscard]] bool is_switching() const;

    /// The file that the process records into. A forked child has none until it runs guest code.
    [[nodiscard]] OwnedFd open_profile() const;

private:
    using Requests = decltype(AttachPage::requests);

    const Process& process_;
    const AttachPage* address_;
    AttachPage page_;
    const std::uint64_t* request_ =
        nullptr; ///< The address of our slot in the page, if we have one.
};

} // namespace opscope::remote
