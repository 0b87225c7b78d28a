// Walks the runs and chunks of a container.
#pragma once

#include "emitters/container.hpp"
#include "profile/limits.hpp"
#include "profile/read/input.hpp"

#include <optional>
#include <utility>
#include <vector>

namespace opscope::profile {

bool is_container(std::string_view head);

struct StoredChunk {
    container::ChunkType type;
    std::uint32_t thread;
    std::uint64_t offset;  ///< Of `data` in the file.
    std::string_view data; ///< Lasts until the reader's next call.
    bool cut;              ///< The file ended inside it, so it may end inside a record.

    /// Of a note or a source.
    [[nodiscard]] std::pair<std::string_view, std::string_view> key_and_value() const;
};

[[noreturn]] void fail_at_byte(std::uint64_t offset, std::string_view cause);

class ChunkReader {
public:
    ChunkReader(Input& input, const Limits& limits) : input_(input), limits_(limits) {}

    /// Starts on the first run, or on the next once `next` has given nothing.
    bool next_run();
    /// Gives nothing at the end of the run. Drops a note or source that is cut.
    std::optional<StoredChunk> next();

    /// What the run that has just ended lacks, in words for the user; nothing if it is whole.
    [[nodiscard]] std::vector<std::string> shortfalls() const;

    /// Whether that run came to its end in good order.
    [[nodiscard]] bool has_ended() const {
        return ended_ ||
               (status_.ending != container::Ending::unknown && status_.has_unwritten_chunks == 0);
    }

    [[nodiscard]] const container::Status& status() const { return status_; }

private:
    bool skip_padding();
    void verify(std::string_view end_mark) const;

    Input& input_;
    Limits limits_;
    std::uint64_t unread_ = 0;   ///< What is left of the last chunk.
    std::uint64_t checksum_ = 0; ///< Of the run's chunks so far.
    container::Status status_;
    bool ended_ = false;
    bool cut_ = false;
    bool first_run_ = true;
};

} // namespace opscope::profile
