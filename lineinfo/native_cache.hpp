// Finds the twin of a site that stands for its call of a native, and asks for each name only once.
#pragma once

#include "lineinfo/catalog.hpp"
#include "lineinfo/word_map.hpp"

#include <string>

namespace opscope {

/// A host's name for a native: any word but 0 that no other native has.
using NativeKey = std::uintptr_t;

class NativeCache {
public:
    explicit NativeCache(Catalog& catalog) : catalog_(catalog) {}

    /// `name` returns the native's name, and is called only for a new key.
    template <class Name>
    Site& twin_of(const Site& site, NativeKey key, Name name) {
        Latest& latest = latest_[word(&site)];
        if (latest.key != key) [[unlikely]] {
            // A program may make natives without end.
            if (twins_.capacity() >= most_twins) {
                twins_.clear();
                names_.clear();
            }
            Site*& twin = twins_[WordsHash{}(Words<2>{word(&site), key}) | 1];
            if (!twin) {
                std::string& known = names_[key];
                known = known.empty() ? name() : known;
                twin = &catalog_.native_site(site, known);
            }
            latest = {key, twin};
        }
        return *latest.twin;
    }

    /// The twin that `site` had last; null if it has called no native.
    Site* latest_twin_of(const Site& site) const {
        const Latest* latest = latest_.find(word(&site));
        return latest ? latest->twin : nullptr;
    }

    /// The keys belong to a VM, and another may use them for other natives.
    void clear() {
        latest_.clear();
        twins_.clear();
        names_.clear();
    }

private:
    struct Latest {
        NativeKey key = 0;
        Site* twin = nullptr;
    };

    static constexpr std::size_t most_twins = 500'000;
    static constexpr int site_grain = 6;

    Catalog& catalog_;
    WordMap<Latest> latest_{site_grain};
    WordMap<Site*> twins_; ///< By a hash of the site and the key.
    WordMap<std::string> names_;
};

} // namespace opscope
