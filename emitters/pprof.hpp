// The emitter of Parrot's pprof text, version 2.
#pragma once

#include "emitters/emitter.hpp"
#include "emitters/io/sink.hpp"

#include <boost/container/vector.hpp>

#include <deque>
#include <vector>

namespace opscope {

struct PprofOptions {
    std::string command;
    bool annotations = false;
    bool canonical = false;
};

/// The end of a filler: a `noop` that never ran, and only keeps two CS records apart. A reader
/// knows it by its time, since no real one is spelled `00`.
inline constexpr std::string_view pprof_filler_end = "}x}{x{time:00}x}{x{op:noop}x}";

/// A function's name as its language spells it, from its `ns`.
std::string name_from_ns(std::string_view ns);

/// All text but the times and contexts is prepared when a site or function is defined. Nothing
/// reaches the sink until the buffer is full or `flush` is called.
class PprofEmitter final : public Emitter {
public:
    PprofEmitter(Sink& sink, const PprofOptions& options);

    void define(Function& function) override;
    void define(Site& site) override;
    void enter(Function& function, const Site* from, Entry entry) override;
    void leave() override;
    void op(const Site& site, Nanoseconds time) override;
    void escape(const Site& /*site*/) override {}
    void end_runloop() override;
    void flush() override;

private:
    /// The text around a record's one changing number. It is padded, to be copied in blocks.
    struct Template {
        std::string text;
        std::uint32_t before;
        std::uint32_t after;
        bool ends_frame; ///< A reader takes this op as the end of the top frame.
        bool is_short;   ///< Each side is one block.
    };

    struct Frame {
        const Template* record;
        std::uint64_t context;
        std::uint32_t calling_line; ///< In the frame below.
    };

    Template* prepare(std::initializer_list<std::string_view> before,
                      std::initializer_list<std::string_view> after, bool ends_frame);
    void any_op(const Template& record, Nanoseconds time);
    template <int Base>
    void fill_in(const Template& record, std::uint64_t number);
    void append(std::string_view text);
    void make_room(std::size_t size);
    void explain_name(const Function& function);
    void switch_context();
    void add_filler(std::uint32_t line);
    void bogus_main();

    char* cursor_ = nullptr;
    char* limit_ = nullptr;
    bool switched_ = false; ///< The next op needs a CS.
    bool canonical_;
    const Template* last_op_ = nullptr;

    // The stream has no calls or returns, so we follow what a reader will infer from it.
    boost::container::vector<Frame> frames_;
    std::size_t announced_ = 0;     ///< How many of `frames_` the reader knows.
    bool reader_is_astray_ = false; ///< The last of those is not the reader's top frame.
    bool reader_is_at_main_ = true;

    bool annotations_;
    std::uint64_t next_context_;
    std::uint64_t runloops_ = 0;
    std::uint64_t written_ = 0;
    Sink& sink_;
    std::vector<char> buffer_;
    std::deque<Template> templates_;
    const Template* filler_;
};

} // namespace opscope
