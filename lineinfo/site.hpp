// Functions and sites: as a host describes them, and as the catalog keeps them.
#pragma once

#include "lineinfo/ids.hpp"

#include <boost/container/flat_map.hpp>

#include <string>
#include <string_view>

namespace opscope {

using Annotations = boost::container::flat_map<std::string, std::string>;

struct FunctionInfo {
    std::string_view name; ///< As its language spells it: `Foo::bar`.
    std::string_view file;
    std::uint32_t line = 0;
    std::string_view ns{}; ///< As pprof text spells it: `perl;Foo;bar`. Empty means `name`.
};

/// What the recorder needs to know about an op's behaviour.
enum class OpKind : std::uint8_t {
    plain, ///< If it runs guest code, that is an escape.
    call,  ///< Running guest code is its job.
    fatal, ///< A call that may end the process without warning, so streams are flushed first.
};

struct SiteInfo {
    std::uint32_t offset = 0;
    std::uint32_t line = 0;
    std::string_view op{};
    OpKind kind = OpKind::plain;
    std::string_view file{}; ///< Empty means the function's file.
    Annotations annotations{};
};

struct Function;

/// One instruction. Its text belongs to the catalog, and lives as long as that does.
struct alignas(64) Site {
    // Read at every op, so these share a cache line.
    Pc pc = nullptr;      ///< Null while the site is not in the cache.
    Site* next = nullptr; ///< Sites that have run after this one in the same frame.
    Site* other_next = nullptr;
    void* prepared = nullptr; ///< The emitter's own; null until it has defined the site.
    mutable const Site* usually_after = nullptr; ///< The emitter's own too.
    OpId op_id{};
    OpKind kind = OpKind::plain;
    SiteId id = SiteId::none;

    std::uint32_t offset = 0;
    std::uint32_t line = 0;
    Function* function = nullptr;
    std::string_view op;
    std::string_view file;                    ///< Empty means the function's file.
    const Annotations* annotations = nullptr; ///< Never null in a site with an id.
};

struct Function {
    /// Not an instruction: it stands before the first op, so that `next` predicts that too.
    Site entry;
    void* prepared = nullptr; ///< The emitter's own; null until it has defined the function.
    FunctionId id = FunctionId::none;
    std::uint32_t line = 0;
    std::string_view name;
    std::string_view file;
    std::string_view ns;
};

} // namespace opscope
