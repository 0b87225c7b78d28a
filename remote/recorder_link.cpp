#include "remote/recorder_link.hpp"

#include "emitters/io/status_page.hpp"

#include <fmt/core.h>

#include <random>
#include <set>

namespace opscope::remote {
namespace {

/// The upper half of a request says whose it is, and the lower one counts its renewals.
std::uint64_t next_request() {
    static std::uint64_t value = std::uint64_t{std::random_device()() | 1U} << 32;
    return ++value;
}

} // namespace

std::unique_ptr<RecorderLink> RecorderLink::find(const Process& process) {
    for (const Mapping& mapping : mappings_of(process.pid())) {
        const auto* address = at_offset<AttachPage>(nullptr, mapping.start);
        std::array<std::uint32_t, 2> start{};
        if (mapping.path != fmt::format("/memfd:{}", AttachPage::name) ||
            !process.copy(&start, address, sizeof start)) {
            continue;
        }
        const auto [version, pid] = start;
        if (version == 0 || pid != static_cast<std::uint32_t>(process.own_pid())) {
            continue;
        }
        if (version != AttachPage::current_version) {
            throw std::runtime_error(fmt::format("{} runs under another version of opscope: attach "
                                                 "with the one that started it",
                                                 process.title()));
        }
        expect(mapping.end - mapping.start >= sizeof(AttachPage));
        return std::make_unique<RecorderLink>(process, address);
    }
    return nullptr;
}

RecorderLink::RecorderLink(const Process& process, const AttachPage* address)
    : process_(process), address_(address), page_(process.read(address)) {}

bool RecorderLink::request() {
    Requests requests{};
    if (page_.takes_requests == 0 ||
        !process_.copy(&requests, &address_->requests, sizeof requests)) {
        return true;
    }
    const std::uint64_t value = next_request();
    // Our slot is found by its value, since a forked child inherits it from its parent.
    std::size_t index =
        std::ranges::find(requests, value >> 32, [](auto each) { return each >> 32; }) -
        requests.begin();
    const bool was_dropped = request_ && index == requests.size();
    // The search for a free slot starts at our pid, so that two commands rarely pick the same one.
    // If they do, the loser misses its value at its next renewal, and takes another.
    for (std::size_t i = 0; i < requests.size() && index == requests.size(); ++i) {
        const std::size_t tried = (i + getpid()) % requests.size();
        index = requests[tried] == 0 ? tried : index;
    }
    if (index == requests.size()) {
        throw std::runtime_error(
            fmt::format("{} others are attached to {} already: end one of them", requests.size(),
                        process_.title()));
    }
    request_ = address_->requests.data() + index;
    process_.write_word(request_, value);
    return !was_dropped;
}

void RecorderLink::withdraw_request() {
    if (request_) {
        process_.write_word(std::exchange(request_, nullptr), 0);
    }
}

bool RecorderLink::is_switching() const {
    Requests requests{};
    std::uint32_t is_recording = 0;
    return page_.takes_requests != 0 && !process_.is_gone() &&
           process_.copy(&requests, &address_->requests, sizeof requests) &&
           process_.copy(&is_recording, &address_->is_recording, sizeof is_recording) &&
           (request_ ? is_recording == 0 : is_recording != 0 && requests == Requests{});
}

// A forked child keeps a page of its parent's profile mapped, so the pid in each status is checked.
OwnedFd RecorderLink::open_profile() const {
    std::set<std::uint64_t> seen;
    for (const Mapping& mapping : mappings_of(process_.pid())) {
        if (!mapping.is_shared || mapping.offset != 0 || !seen.insert(mapping.inode).second) {
            continue;
        }
        OwnedFd file = process_.open_file(mapping);
        if (const auto status = file ? read_status(file.path().c_str()) : std::nullopt;
            status && status->pid == page_.pid) {
            return file;
        }
    }
    return OwnedFd();
}

} // namespace opscope::remote
