#include "emitters/pprof.hpp"

#include "lineinfo/languages.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace opscope {
namespace {

// A program may have many threads that do little, so the buffer starts small and doubles. Larger
// writes cost the kernel less for each byte, but a kill loses more, so they wait for a long stream.
constexpr std::size_t first_buffer_size = std::size_t{2} << 10;
constexpr std::size_t full_buffer_size = std::size_t{128} << 10;
constexpr std::size_t long_streams_buffer_size = std::size_t{512} << 10;
constexpr std::uint64_t long_stream = std::uint64_t{4} << 20;
constexpr std::size_t block = 32;
constexpr std::size_t longest_number = 20;

/// Below this, subs and contexts mean the bogus `main` (1) or canonical output (3).
constexpr std::uint64_t first_address = 0x10;
constexpr std::uint64_t canonical_address = 0x3;

constexpr std::string_view main_context =
    "CS:{x{ns:main}x}{x{file:no_file}x}{x{sub:0x1}x}{x{ctx:0x1}x}\n";

std::string hex(std::uint64_t number) {
    std::array<char, longest_number> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

/// Writes as \xNN each byte that could end a field or a record, or be taken for such an escape.
std::string escaped(std::string_view text) {
    std::string out;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = text.substr(i);
        const auto byte = static_cast<unsigned char>(text[i]);
        if (byte < 0x20 || rest.starts_with("}x}") || rest == "}x" || rest.starts_with("{x{") ||
            rest.starts_with("\\x")) {
            out += (byte < 0x10 ? "\\x0" : "\\x") + hex(byte);
        } else {
            out += text[i];
        }
    }
    return out;
}

std::uint32_t size_of(std::initializer_list<std::string_view> pieces) {
    std::size_t size = 0;
    for (const std::string_view piece : pieces) {
        size += piece.size();
    }
    return static_cast<std::uint32_t>(size);
}

/// May write up to a block past the end, and read as far.
char* copy_blocks(char* out, const char* text, std::size_t size) {
    std::memcpy(out, text, block);
    for (std::size_t done = block; done < size; done += block) {
        std::memcpy(out + done, text + done, block);
    }
    return out + size;
}

/// Most times have two or three digits, and which is hard to predict, so a table holds them all.
struct SmallNumbers {
    struct Text {
        std::array<char, 3> digits;
        std::uint8_t size;
    };
    std::array<Text, 1000> texts{};

    constexpr SmallNumbers() {
        for (std::size_t number = 0; number < texts.size(); ++number) {
            Text& text = texts[number];
            text.size = 1 + (number >= 10 ? 1 : 0) + (number >= 100 ? 1 : 0);
            for (std::size_t place = text.size, rest = number; place > 0; rest /= 10) {
                text.digits[--place] = static_cast<char>('0' + rest % 10);
            }
        }
    }
};
constexpr SmallNumbers small_numbers;

template <int Base>
char* put_number(char* out, std::uint64_t number) {
    if (Base == 10 && number < small_numbers.texts.size()) {
        const auto& text = small_numbers.texts[number];
        std::memcpy(out, &text, sizeof text);
        return out + text.size;
    }
    return std::to_chars(out, out + longest_number, number, Base).ptr;
}

/// ext4 otherwise books each block of a write by itself, which takes a sixth of the write's time.
/// Other file systems gain nothing, and btrfs would no longer compress the file.
void allocate_ahead(int file, std::size_t size) {
    struct statfs system {};
    struct stat status {};
    if (file >= 0 && fstatfs(file, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC &&
        fstat(file, &status) == 0) {
        fallocate(file, FALLOC_FL_KEEP_SIZE, status.st_size, static_cast<off_t>(size));
    }
}

} // namespace

std::string name_from_ns(std::string_view ns) {
    const std::size_t end = ns.find(';');
    const Language* language =
        end == std::string_view::npos ? nullptr : find_language(ns.substr(0, end));
    if (language == nullptr || language->name_separator.empty()) {
        return std::string(ns);
    }
    std::string name;
    for (const char byte : ns.substr(end + 1)) {
        name += byte == ';' ? language->name_separator : std::string_view(&byte, 1);
    }
    return name;
}

PprofEmitter::PprofEmitter(Sink& sink, const PprofOptions& options)
    : canonical_(options.canonical), annotations_(options.annotations),
      next_context_(first_address), sink_(sink), buffer_(first_buffer_size),
      filler_(prepare({"OP:{x{line:"}, {pprof_filler_end, "\n"}, false)) {
    cursor_ = buffer_.data();
    limit_ = cursor_ + buffer_.size();
    append("CLI: " + escaped(options.command) + "\nVERSION:2\n");
    bogus_main();
}

void PprofEmitter::flush() {
    if (cursor_ != buffer_.data()) {
        sink_.write({buffer_.data(), cursor_});
        written_ += static_cast<std::size_t>(cursor_ - buffer_.data());
        cursor_ = buffer_.data();
    }
}

void PprofEmitter::make_room(std::size_t size) {
    const Untimed scope = untimed();
    const std::size_t largest =
        written_ < long_stream ? full_buffer_size : long_streams_buffer_size;
    if (buffer_.size() >= long_streams_buffer_size) {
        allocate_ahead(sink_.regular_file(), static_cast<std::size_t>(cursor_ - buffer_.data()));
    }
    if (buffer_.size() >= largest) {
        flush();
    }
    const auto used = static_cast<std::size_t>(cursor_ - buffer_.data());
    const std::size_t doubled = std::min(2 * buffer_.size(), largest);
    buffer_.resize(std::max({buffer_.size(), doubled, used + size}));
    cursor_ = buffer_.data() + used;
    limit_ = buffer_.data() + buffer_.size();
}

void PprofEmitter::append(std::string_view text) {
    if (static_cast<std::size_t>(limit_ - cursor_) < text.size()) {
        make_room(text.size());
    }
    cursor_ += text.copy(cursor_, text.size());
}

template <int Base>
void PprofEmitter::fill_in(const Template& record, std::uint64_t number) {
    const std::size_t size = record.text.size() + longest_number;
    if (static_cast<std::size_t>(limit_ - cursor_) < size) [[unlikely]] {
        make_room(size);
    }
    const char* text = record.text.data();
    const std::size_t before = record.before;
    const std::size_t after = record.after;
    char* out = put_number<Base>(copy_blocks(cursor_, text, before), number);
    cursor_ = copy_blocks(out, text + before, after);
}

PprofEmitter::Template* PprofEmitter::prepare(std::initializer_list<std::string_view> before,
                                              std::initializer_list<std::string_view> after,
                                              bool ends_frame) {
    Template& made = templates_.emplace_back();
    made.before = size_of(before);
    made.after = size_of(after);
    made.ends_frame = ends_frame;
    made.is_short = made.before <= block && made.after <= block && !canonical_;
    made.text.resize(made.before + made.after + block);
    char* out = made.text.data();
    for (const auto& side : {before, after}) {
        for (const std::string_view piece : side) {
            out += piece.copy(out, piece.size());
        }
    }
    return &made;
}

// An `ns` does not always give the name: a reader cannot tell an embedder's language from a Parrot
// namespace, and Parrot's names may be Latin-1. Canonical output stays Parrot's own to the byte.
void PprofEmitter::explain_name(const Function& function) {
    if (name_from_ns(function.ns) != function.name &&
        (!canonical_ || function.ns.ends_with(";" + std::string(function.name)))) {
        append("# opscope name: {x{ns:" + escaped(function.ns) +
               "}x}{x{name:" + escaped(function.name) + "}x}\n");
    }
}

void PprofEmitter::define(Function& function) {
    explain_name(function);
    const std::uint64_t sub = canonical_ ? canonical_address : first_address + raw(function.id);
    function.prepared =
        prepare({"CS:{x{ns:", escaped(function.ns), "}x}{x{file:", escaped(function.file),
                 "}x}{x{sub:0x", hex(sub), "}x}{x{ctx:0x"},
                {"}x}\n"}, false);
}

void PprofEmitter::define(Site& site) {
    std::string annotations;
    if (annotations_) {
        for (const auto& [name, value] : *site.traits->annotations) {
            annotations +=
                "AN:{x{name:" + escaped(name) + "}x}{x{value:" + escaped(value) + "}x}\n";
        }
    }
    // A reader keeps a tail caller as the parent, but ends it with its callee.
    const std::string_view op = site.traits->op;
    const bool ends_frame =
        op == "returncc" || op == "yield" || op == "tailcall" || op == "tailcallmethod";
    // pprof2cg.pl takes an op of this name for its own mark of a call, and looks for the callee.
    const std::string name = op == "CALL" && !canonical_ ? "\\x43ALL" : escaped(op);
    site.prepared = prepare({annotations, "OP:{x{line:", std::to_string(site.line), "}x}{x{time:"},
                            {"}x}{x{op:", name, "}x}\n"}, ends_frame);
}

void PprofEmitter::enter(Function& function, const Site* from, Entry /*entry*/) {
    const std::uint32_t line = !from ? 0 : from->line != 0 ? from->line : from->function->line;
    frames_.push_back({static_cast<const Template*>(function.prepared),
                       canonical_ ? canonical_address : next_context_++, line});
    switched_ = true;
}

void PprofEmitter::leave() {
    frames_.pop_back();
    if (announced_ > frames_.size()) {
        announced_ = frames_.size();
        reader_is_astray_ |= !last_op_ || !last_op_->ends_frame;
        last_op_ = nullptr;
        switched_ = true;
    }
}

// A reader takes an unknown context as a call from its top frame. So where that is not the real
// parent, the parent is named first, even though none of its ops comes between.
void PprofEmitter::switch_context() {
    std::size_t first = announced_;
    if (first > 0 && (reader_is_astray_ || first == frames_.size())) {
        --first;
    } else if (reader_is_astray_ && !reader_is_at_main_) {
        append(main_context);
        add_filler(0);
    }
    for (; first < frames_.size(); ++first) {
        fill_in<16>(*frames_[first].record, frames_[first].context);
        if (first + 1 < frames_.size()) {
            add_filler(frames_[first + 1].calling_line);
        }
    }
    announced_ = frames_.size();
    switched_ = reader_is_astray_ = reader_is_at_main_ = false;
}

// pprof2cg.pl puts a call on the line of the caller's last OP, and fails if there is none. In
// canonical output it sees no calls.
void PprofEmitter::add_filler(std::uint32_t line) {
    if (!canonical_) {
        fill_in<10>(*filler_, line);
    }
}

[[gnu::noinline]] void PprofEmitter::any_op(const Template& record, Nanoseconds time) {
    if (switched_) {
        switch_context();
    }
    last_op_ = &record;
    fill_in<10>(record, canonical_ ? 1 : time);
}

void PprofEmitter::op(const Site& site, Nanoseconds time) {
    const auto& record = *static_cast<const Template*>(site.prepared);
    if (switched_ || !record.is_short || time >= small_numbers.texts.size() ||
        static_cast<std::size_t>(limit_ - cursor_) < 3 * block) [[unlikely]] {
        return any_op(record, time);
    }
    last_op_ = &record;
    const char* text = record.text.data();
    const std::size_t before = record.before;
    const std::size_t after = record.after;
    // A processor that may not guess past a store, as in most virtual machines, holds every later
    // load until the store's address is known. So all loads come first, and a branch picks the
    // number's length: an address that was computed from the time would wait for the clock.
    std::array<char, block> head; // NOLINT(*-member-init)
    std::array<char, block> tail; // NOLINT(*-member-init)
    std::memcpy(head.data(), text, block);
    std::memcpy(tail.data(), text + before, block);
    const SmallNumbers::Text number = small_numbers.texts[time];
    char* const out = cursor_;
    const auto finish = [&](std::size_t digits) {
        std::memcpy(out, head.data(), block);
        std::memcpy(out + before, &number, sizeof number);
        std::memcpy(out + before + digits, tail.data(), block);
        cursor_ = out + before + digits + after;
    };
    if (time >= 10 && time < 100) [[likely]] {
        finish(2);
    } else {
        finish(number.size);
    }
}

void PprofEmitter::bogus_main() {
    append(main_context);
    append("OP:{x{line:" + std::to_string(runloops_++) + "}x}{x{time:0}x}{x{op:noop}x}\n");
}

void PprofEmitter::end_runloop() {
    append("END_OF_RUNLOOP:1\n");
    bogus_main();
    switched_ = reader_is_astray_ = reader_is_at_main_ = true;
}

} // namespace opscope
