// An interpreter's table of labels, one for each opcode, through which every op jumps to the next.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opscope {

using Address = std::uintptr_t;

class DispatchTable {
public:
    /// Whatever looks like a table of `size` labels, in the read-only data of the program or
    /// library that holds the address `inside`. Only running the interpreter can tell which one it
    /// is.
    static std::vector<DispatchTable> candidates(const void* inside, std::size_t size);

    /// The interpreter's own labels.
    std::span<const Address> labels() const { return labels_; }
    /// Where the program or library begins.
    Address object_start() const { return object_start_; }

    /// Another thread may be dispatching meanwhile. Returns false if the system forbids the change.
    bool redirect(std::span<const Address> targets) const;
    bool restore() const { return redirect(labels_); }

private:
    DispatchTable(std::span<Address> entries, Address object_start)
        : entries_(entries.data()), labels_(entries.begin(), entries.end()),
          object_start_(object_start) {}

    Address* entries_;
    std::vector<Address> labels_;
    Address object_start_;
};

} // namespace opscope
