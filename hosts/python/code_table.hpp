// What we know of the code objects that are alive: their decoded ops, and where their text is.
#pragma once

#include "hosts/python/code.hpp"
#include "lineinfo/word_map.hpp"

namespace opscope::python {

/// Changing it takes the profiler's mutex. Reading it takes that or, with no sampling, the GIL.
class CodeTable {
public:
    const Code* find(const PyCodeObject* object) const {
        const auto* found = codes_.find(word(object));
        return found ? found->get() : nullptr;
    }

    const Code& add(PyCodeObject* object, const Unit* units);

    /// Returns whether it had been decoded.
    bool remove(const PyCodeObject* object);

    /// Files `object` and the code within it under another name than `co_filename`.
    void set_file(const PyCodeObject* object, const std::string& file);
    bool has_own_file(const PyCodeObject* object) const {
        return files_.find(word(object)) != nullptr;
    }
    std::string file_of(const PyCodeObject* object) const;

private:
    WordMap<std::unique_ptr<Code>> codes_;
    WordMap<std::string> files_;
};

} // namespace opscope::python
