// What we know of the code objects that are alive: their decoded ops, and where their text is.
#pragma once

#include "hosts/python/code.hpp"
#include "lineinfo/hash.hpp"

#include <tsl/robin_map.h>

namespace opscope::python {

/// Changing it takes the profiler's mutex. Reading it takes that or, with no sampling, the GIL.
class CodeTable {
public:
    const Code* find(const PyCodeObject* object) const {
        const auto found = codes_.find(object);
        return found == codes_.end() ? nullptr : found->second.get();
    }

    const Code& add(PyCodeObject* object, const Unit* units);

    /// Returns whether it had been decoded.
    bool remove(const PyCodeObject* object);

    /// Files `object` and the code within it under another name than `co_filename`.
    void set_file(const PyCodeObject* object, const std::string& file);
    bool has_own_file(const PyCodeObject* object) const { return files_.contains(object); }
    std::string file_of(const PyCodeObject* object) const;

private:
    struct Hash {
        std::size_t operator()(const PyCodeObject* object) const {
            return (word(object) * hash_multiplier) >> 32;
        }
    };

    tsl::robin_map<const PyCodeObject*, std::unique_ptr<Code>, Hash> codes_;
    tsl::robin_map<const PyCodeObject*, std::string, Hash> files_;
};

} // namespace opscope::python
