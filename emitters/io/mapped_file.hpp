// Grows a regular file, and hands out its bytes as memory.
#pragma once

#include "emitters/io/file_mappings.hpp"
#include "emitters/io/sink.hpp"
#include "emitters/io/status_page.hpp"

#include <vector>

namespace opscope {

/// If the file is truncated or its disk fills up, the sink fails, and the memory that was handed
/// out stays usable.
class MappedFile {
public:
    struct Piece {
        char* memory = nullptr;
        std::size_t offset = 0; ///< In the file.
    };

    /// The file holds `written` bytes so far.
    MappedFile(Sink& sink, std::size_t written, StatusPage& status);

    /// The next `size` bytes, all zeros. Once it gives no memory it never will, and the sink's
    /// writes follow the last piece.
    Piece take(std::size_t size);
    /// The piece at `memory` will not be used again.
    void release(const char* memory);

    /// Ends the mapping: later stores no longer reach the file.
    void finish();
    /// In a forked child: the same, without touching the parent's file.
    void disown();

private:
    struct Extent {
        char* begin;
        std::size_t offset;
        std::size_t size;
        std::size_t live_pieces;
    };

    bool add_extent(std::size_t least);
    int intact_file();
    void fail(std::string_view cause);
    void stop_growing();

    Sink& sink_;
    StatusPage& status_;
    FileMappings mappings_;
    std::vector<Extent> extents_;
    std::size_t used_;
    std::atomic<std::size_t> mapped_end_{0};
    bool growing_ = true;
};

} // namespace opscope
