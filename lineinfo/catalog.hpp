// Interns one thread's functions and sites, so that code which is described twice is kept once.
#pragma once

#include "lineinfo/site.hpp"

#include <memory>

namespace opscope {

/// The name of whatever did not fit under a limit.
inline constexpr std::string_view truncated_name = "[truncated]";

inline constexpr std::size_t max_opcodes = 1024;

struct CatalogLimits {
    std::size_t functions = 250'000;
    std::size_t sites = 2'000'000;
};

/// What it returns never moves, and lives as long as it does. Past a limit, new functions become
/// one function named `[truncated]`, and a function's new sites become one site with that op.
class Catalog {
public:
    explicit Catalog(CatalogLimits limits = {});
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;
    ~Catalog();

    Function& function(const FunctionInfo& info);
    Site& site(Function& function, const SiteInfo& info);

    /// A twin of `site` that stands for it while it calls the native of that name. So whatever
    /// keeps a frame's current site keeps its native too.
    Site& native_site(const Site& site, std::string_view name);

    /// Clears every `prepared`, so that a new emitter is told all that it meets.
    void unprepare();

private:
    struct Tables;
    std::unique_ptr<Tables> tables_;
};

} // namespace opscope
