// An interpreter's table of labels, one for each opcode, through which every op jumps to the next.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opscope {

using Address = std::uintptr_t;

class DispatchTable {
public:
    /// Whatever looks like a table of `size` labels, in the read-only or the writable data of the
    /// program or library that holds the address `inside`. Only running the interpreter can tell
    /// which one it is.
    static std::vector<DispatchTable> candidates(const void* inside, std::size_t size,
                                                 bool is_writable = false);

    /// The interpreter's own labels.
    std::span<const Address> labels() const { return labels_; }
    /// Where the program or library begins.
    Address object_start() const { return object_start_; }

    /// Another thread may be dispatching meanwhile. Returns false if the system forbids the change.
    bool redirect(std::span<const Address> targets) const;
    bool restore() const { return redirect(labels_); }

private:
    DispatchTable(std::span<Address> entries, Address object_start, bool is_writable)
        : entries_(entries.data()), labels_(entries.begin(), entries.end()),
          object_start_(object_start), is_writable_(is_writable) {}

    Address* entries_;
    std::vector<Address> labels_;
    Address object_start_;
    bool is_writable_;
};

} // namespace opscope
