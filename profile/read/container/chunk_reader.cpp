#include "profile/read/container/chunk_reader.hpp"

#include <fmt/core.h>

#include <cstring>
#include <system_error>

namespace opscope::profile {
namespace {

using container::ChunkHeader;
using container::ChunkType;

constexpr std::string_view magic(container::magic.data(), container::magic.size());

bool is_known(ChunkType type) {
    return type >= ChunkType::note && type <= ChunkType::status;
}

} // namespace

bool is_container(std::string_view head) {
    return head.starts_with(magic);
}

void fail_at_byte(std::uint64_t offset, std::string_view cause) {
    throw BadInput(fmt::format("byte {}: the file is damaged: {}", offset, cause));
}

std::pair<std::string_view, std::string_view> StoredChunk::key_and_value() const {
    const std::size_t nul = data.find('\0');
    if (nul == std::string_view::npos) {
        fail_at_byte(offset, "a note or source has no name");
    }
    return {data.substr(0, nul), data.substr(nul + 1)};
}

bool ChunkReader::next_run() {
    container::FileHeader header;
    const std::string_view bytes = input_.peek(sizeof header);
    if (!is_container(bytes) || input_.offset() >= input_.written()) {
        return false;
    }
    if (bytes.size() < sizeof header) {
        if (first_run_) {
            throw BadInput("it is cut short inside its header");
        }
        return false;
    }
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.version == 0 || header.version > container::version) {
        throw BadInput(fmt::format("byte {}: it is in format version {}, and this opscope reads "
                                   "versions 1 to {}: use the opscope that wrote it",
                                   input_.offset(), header.version, container::version));
    }
    input_.consume(sizeof header);
    first_run_ = ended_ = cut_ = false;
    checksum_ = 0;
    status_ = {};
    return true;
}

// A running process adds to a chunk until it has made the next one. So if we ignore the chunks
// made since the file was opened, those that we read have no gaps between them.
bool ChunkReader::skip_padding() {
    constexpr std::size_t word = container::alignment;
    while (input_.offset() < input_.written()) {
        const std::string_view bytes = input_.peek(word);
        const std::size_t zeros = std::min(bytes.find_first_not_of('\0'), bytes.size());
        if (zeros < word) {
            return zeros < bytes.size();
        }
        input_.consume(zeros / word * word);
    }
    return false;
}

std::optional<StoredChunk> ChunkReader::next() {
    for (;;) {
        cut_ = !input_.skip(std::exchange(unread_, 0)) || cut_;
        if (!skip_padding()) {
            cut_ = cut_ || input_.cut();
            return std::nullopt;
        }
        ChunkHeader header{};
        const std::string_view bytes = input_.peek(sizeof header);
        if (bytes.size() < sizeof header || is_container(bytes)) {
            cut_ = bytes.size() < sizeof header;
            return std::nullopt;
        }
        std::memcpy(&header, bytes.data(), sizeof header);
        if (header.used > header.capacity || header.capacity % container::alignment != 0) {
            fail_at_byte(input_.offset(), "this is not the start of a chunk");
        }
        if (header.used > limits_.chunk_bytes) {
            fail_at_byte(
                input_.offset(),
                fmt::format("a chunk is larger than the limit of {} bytes", limits_.chunk_bytes));
        }
        input_.consume(sizeof header);
        unread_ = header.capacity;
        ended_ = ended_ || header.type == ChunkType::end;
        if (!is_known(header.type) || header.used == 0) {
            continue;
        }
        const std::string_view data = input_.peek(header.used).substr(0, header.used);
        const bool cut = data.size() < header.used;
        if (header.type == ChunkType::end) {
            verify(data);
        } else if (header.type == ChunkType::status) {
            data.copy(reinterpret_cast<char*>(&status_), sizeof status_);
        } else if (!cut || header.type == ChunkType::totals || header.type == ChunkType::trace) {
            checksum_ += container::checksum(header, data);
            return StoredChunk{header.type, raw(header.thread), input_.offset(), data, cut};
        }
    }
}

void ChunkReader::verify(std::string_view end_mark) const {
    std::uint64_t stored = 0;
    if (end_mark.copy(reinterpret_cast<char*>(&stored), sizeof stored) == sizeof stored &&
        stored != checksum_) {
        fail_at_byte(input_.offset(), "the run that ends here does not match its checksum");
    }
}

std::vector<std::string> ChunkReader::shortfalls() const {
    std::vector<std::string> found;
    if (cut_) {
        found.emplace_back("the file is cut short or damaged: this is what it still holds");
    } else if (status_.loss != container::Loss::none) {
        found.emplace_back(container::words_for(status_.loss));
    } else if (!has_ended()) {
        found.emplace_back("the run has no end mark: it is still going, was killed, or could not "
                           "write the rest");
    }
    if (status_.lost_children > 0) {
        found.push_back(fmt::format(
            "{} forked worker{} lost, unable to create a profile beside this one ({}): record into "
            "a folder that the program can still write after it changes its user",
            status_.lost_children, status_.lost_children == 1 ? " was" : "s were",
            std::generic_category().message(status_.lost_children_errno)));
    }
    return found;
}

} // namespace opscope::profile
