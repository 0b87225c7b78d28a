// Fills a profile's tables, with one row for each distinct thing however often it is named.
#pragma once

#include "profile/profile.hpp"

#include <memory>
#include <string_view>

namespace opscope::profile {

/// Each function finds or adds the row that its argument names, adds the argument's figures to
/// that row, and returns its index. Threads and processes that ran the same code so share rows.
class Builder {
public:
    Builder();
    Builder(Builder&&) noexcept;
    Builder& operator=(Builder&&) noexcept;
    ~Builder();

    Index file(std::string_view name);
    Index op(std::string_view name);
    Index native(std::string_view name);
    Index annotations(const Annotations& set);
    Index add(const Function& function);
    Index add(const Site& site);
    Index add(const Call& call);
    /// Once the tree is full, a new path goes to `[truncated]`.
    Index add(const Node& node);
    Index add(const Pair& pair);

    /// The row of a file of another process. Code that a program made as it ran is named by its
    /// origin, so there another text is other code, and gets a name of its own.
    Index add(const File& added);
    /// Drops repeats, and all but the first hundred.
    void warn(const std::string& warning);

    /// The profile so far. Its tables must grow only through the functions above.
    Profile& profile() { return profile_; }

private:
    struct Indexes;

    /// Keeps the first text of a file, and warns of a different one.
    void keep_source(Index file, std::string_view text);

    Profile profile_;
    std::unique_ptr<Indexes> indexes_;
};

} // namespace opscope::profile
