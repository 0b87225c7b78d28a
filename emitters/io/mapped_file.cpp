#include "emitters/io/mapped_file.hpp"

#include "emitters/container.hpp"
#include "emitters/io/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace opscope {
namespace {

constexpr std::size_t smallest_extent = std::size_t{64} << 10; // A multiple of any page size.
constexpr std::size_t largest_extent = std::size_t{2} << 20;

} // namespace

MappedFile::MappedFile(Sink& sink, std::size_t written, StatusPage& status)
    : sink_(sink), status_(status), mappings_([this] {
          intact_file(); // If the file was truncated, that is the cause to report.
          fail("its disk is full or failing");
      }),
      used_(written) {}

void MappedFile::fail(std::string_view cause) {
    sink_.fail(cause);
    status_.set_loss(container::Loss::write_failed);
}

/// The descriptor, or -1. A truncated file is no longer ours, so nothing more is written to it.
int MappedFile::intact_file() {
    const int file = sink_.regular_file();
    struct stat status {};
    if (fstat(file, &status) == 0 && static_cast<std::size_t>(status.st_size) < mapped_end_) {
        fail("it was truncated while the program ran");
        return -1;
    }
    return file;
}

bool MappedFile::add_extent(std::size_t least) {
    const int file = intact_file();
    if (file < 0) {
        return false;
    }
    const std::size_t offset = mapped_end_;
    const std::size_t first_free = std::max(used_, offset);
    const std::size_t size =
        container::aligned(std::max(first_free - offset + least,
                                    std::clamp(offset / 2, smallest_extent, largest_extent)),
                           smallest_extent);
    // With its blocks reserved now, most file systems cannot run out of room at a later store.
    MuteWriteSignals mute;
    if (const int error =
            posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(size))) {
        mute.discard(error);
        return false;
    }
    char* begin = mappings_.map(file, offset, size);
    if (!begin) {
        return false;
    }
    extents_.push_back({begin, offset, size, 0});
    used_ = first_free;
    mapped_end_ = offset + size;
    return true;
}

void MappedFile::stop_growing() {
    const int file = std::exchange(growing_, false) ? intact_file() : -1;
    if (file >= 0) {
        mapped_end_ = used_;
        if (ftruncate(file, static_cast<off_t>(used_)) == 0) {
            lseek(file, static_cast<off_t>(used_), SEEK_SET);
        }
    }
}

MappedFile::Piece MappedFile::take(std::size_t size) {
    if (growing_ && (mappings_.is_cut_off() || (used_ + size > mapped_end_ && !add_extent(size)))) {
        stop_growing();
    }
    if (!growing_) {
        return {};
    }
    Extent& last = extents_.back();
    ++last.live_pieces;
    const Piece piece{last.begin + (used_ - last.offset), used_};
    used_ += size;
    if (size > static_cast<std::size_t>(getpagesize())) {
        // One call is much cheaper than a fault for each page, and it is off the clock.
        prepare_for_stores(piece.memory, size);
    }
    return piece;
}

void MappedFile::release(const char* memory) {
    const char* newest = extents_.back().begin;
    for (Extent& extent : extents_) {
        extent.live_pieces -= memory >= extent.begin && memory < extent.begin + extent.size ? 1 : 0;
    }
    std::erase_if(extents_, [&](const Extent& extent) {
        const bool is_done = extent.live_pieces == 0 && extent.begin != newest;
        if (is_done) {
            mappings_.unmap(extent.begin);
        }
        return is_done;
    });
}

void MappedFile::finish() {
    mappings_.cut_off();
    intact_file();
    stop_growing();
}

void MappedFile::disown() {
    growing_ = false;
    mappings_.cut_off();
}

} // namespace opscope
