// Functions and sites: as a host describes them, and as the catalog keeps them.
#pragma once

#include "lineinfo/ids.hpp"

#include <boost/container/flat_map.hpp>

#include <array>
#include <string>
#include <string_view>

namespace opscope {

using Annotations = boost::container::flat_map<std::string, std::string>;

struct FunctionInfo {
    std::string_view name; ///< As its language spells it: `Foo::bar`.
    std::string_view file;
    std::uint32_t line = 0;
    std::string_view ns{}; ///< As pprof text spells it: `perl;Foo;bar`. Empty means `name`.
    /// Tells apart different code that has the same name, file and line. It is the same in every
    /// run.
    std::uint32_t variant = 0;
};

/// What the recorder needs to know about an op's behaviour.
enum class OpKind : std::uint8_t {
    plain, ///< If it runs guest code, that is an escape.
    call,  ///< Running guest code is its job.
    fatal, ///< A call that may end the process without warning, so streams are flushed first.
};

struct SiteInfo { // NOLINT(bugprone-exception-escape): to move a flat_map throws nothing.
    std::uint32_t offset = 0;
    std::uint32_t line = 0;
    std::string_view op{};
    OpKind kind = OpKind::plain;
    std::string_view file{}; ///< Empty means the function's file.
    Annotations annotations{};
    bool needs_sync = false; ///< The host must look at the VM before and after it, every time.
};

/// What many sites have in common. Its text belongs to the catalog, and lives as long as that does.
struct Traits {
    std::string_view op;
    std::string_view file; ///< Empty means the function's file.
    const Annotations* annotations = nullptr;
    OpKind kind = OpKind::plain;
    bool needs_sync = false;
    /// The native that the op is calling; null data if there is none. See `Catalog::native_site`.
    std::string_view native{};
    mutable std::uint32_t prepared = 0;        ///< The emitter's own.
    mutable std::uint32_t prepared_native = 0; ///< Likewise.
};

/// The traits of what is no instruction.
inline constinit Traits no_traits;

struct Function;
struct Site;
extern Site no_site; ///< It has no pc, so no op is ever taken for it.

/// One instruction, in one cache line.
struct alignas(64) Site {
    Pc pc = nullptr; ///< Null while the site is not in the cache.
    /// Sites that have run after this one in the same frame. A step to `usual_next` needs no
    /// attention from the host or the emitter: it only has to be counted.
    Site* usual_next = &no_site;
    void* prepared = nullptr; ///< The emitter's own; null until it has defined the site.
    std::array<Site*, 2> other_next{&no_site, &no_site};
    const Traits* traits = &no_traits;
    Function* function = nullptr;
    std::uint32_t offset = 0;
    std::uint32_t line = 0;

    bool is_op() const { return traits != &no_traits; }
    bool is_in_native() const { return traits->native.data() != nullptr; }
};

inline constinit Site no_site;

struct Function {
    /// Not an instruction: it stands before the first op, so that it predicts that too.
    Site entry;
    void* prepared = nullptr; ///< The emitter's own; null until it has defined the function.
    FunctionId id = FunctionId::none;
    std::uint32_t line = 0;
    std::string_view name;
    std::string_view file;
    std::string_view ns;
    std::uint32_t variant = 0;
};

} // namespace opscope
