#include "profile/read/decode.hpp"

#include "profile/read/parse.hpp"

#include <fmt/core.h>
#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <new>

namespace opscope::profile {
namespace {

using namespace std::string_view_literals;

/// The loop that every decoder shares.
class Decoder : public Source {
public:
    Decoder(Input input, const Limits& limits)
        : input_(std::move(input)), limit_(limits.decompressed_bytes) {}

    std::size_t read(std::span<char> into) final {
        constexpr std::size_t longest_character = 4;
        for (;;) {
            const Step done = step(input_.peek(longest_character), into);
            input_.consume(done.read);
            total_ += done.written;
            if (total_ > limit_) {
                throw BadInput(fmt::format("it decompresses to more than {} bytes", limit_));
            }
            if (done.read == 0 && done.written == 0) {
                cut_ = unfinished_ || input_.cut();
                return 0;
            }
            unfinished_ = done.unfinished;
            if (done.written > 0) {
                return done.written;
            }
        }
    }

    [[nodiscard]] bool cut() const final { return cut_; }

protected:
    struct Step {
        std::size_t read = 0;
        std::size_t written = 0;
        bool unfinished = false;
    };

    virtual Step step(std::string_view from, std::span<char> into) = 0;

    [[noreturn]] void fail(std::string_view encoding, std::string_view cause) const {
        throw BadInput(
            fmt::format("damaged {} data after byte {}: {}", encoding, input_.offset(), cause));
    }

private:
    Input input_;
    std::uint64_t limit_;
    std::uint64_t total_ = 0;
    bool unfinished_ = false;
    bool cut_ = false;
};

class Gzip : public Decoder {
public:
    Gzip(Input input, const Limits& limits) : Decoder(std::move(input), limits) {
        constexpr int gzip_wrapper = 16;
        if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Gzip() override { inflateEnd(&stream_); }

private:
    Step step(std::string_view from, std::span<char> into) override {
        if (stream_.total_in == 0 && from.starts_with('\0')) { // Padding, which gzip allows.
            return {.read = std::min(from.size(), from.find_first_not_of('\0'))};
        }
        constexpr std::size_t most = std::size_t{1} << 30; // zlib counts in 32 bits.
        const auto room = static_cast<uInt>(std::min(into.size(), most));
        stream_.next_in = reinterpret_cast<const Bytef*>(from.data());
        stream_.avail_in = static_cast<uInt>(from.size());
        stream_.next_out = reinterpret_cast<Bytef*>(into.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            inflateReset(&stream_); // Another member may follow.
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            fail("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
        }
        return {from.size() - stream_.avail_in, room - stream_.avail_out, status != Z_STREAM_END};
    }

    z_stream stream_{};
};

class Zstd : public Decoder {
public:
    Zstd(Input input, const Limits& limits) : Decoder(std::move(input), limits) {
        if (stream_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    ~Zstd() override { ZSTD_freeDStream(stream_); }

private:
    Step step(std::string_view from, std::span<char> into) override {
        ZSTD_inBuffer in{from.data(), from.size(), 0};
        ZSTD_outBuffer out{into.data(), into.size(), 0};
        const std::size_t wanted = ZSTD_decompressStream(stream_, &out, &in);
        if (ZSTD_isError(wanted) != 0) {
            fail("zstd", ZSTD_getErrorName(wanted));
        }
        return {in.pos, out.pos, wanted != 0};
    }

    ZSTD_DStream* stream_ = ZSTD_createDStream();
};

class Utf16 : public Decoder {
public:
    Utf16(Input input, const Limits& limits, const char* encoding)
        : Decoder(std::move(input), limits), converter_(iconv_open("UTF-8", encoding)) {
        if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
            throw BadInput("it is UTF-16, which this system's iconv lacks: save it as UTF-8");
        }
    }
    ~Utf16() override { iconv_close(converter_); }

private:
    Step step(std::string_view from, std::span<char> into) override {
        char* in = const_cast<char*>(from.data()); // NOLINT(*-const-cast): iconv only reads it.
        char* out = into.data();
        std::size_t in_left = from.size();
        std::size_t out_left = into.size();
        const bool stopped = iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX;
        if (stopped && in_left == from.size()) {
            if (errno == EILSEQ) {
                fail("UTF-16", "half of a surrogate pair");
            }
            return {.read = from.size(), .unfinished = true};
        }
        return {from.size() - in_left, into.size() - out_left};
    }

    iconv_t converter_;
};

template <class Kind, class... Arguments>
Input through(Input input, const Arguments&... arguments) {
    return Input(std::make_unique<Kind>(std::move(input), arguments...));
}

bool is_zstd(std::string_view head) {
    // pzstd begins with a skippable frame.
    return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
}

/// Without a byte order mark, UTF-16 shows as ASCII with every other byte zero.
const char* utf16_kind(std::string_view head) {
    if (head.starts_with("\xff\xfe") || head.starts_with("C\0L\0I\0"sv)) {
        return head.starts_with("\xff\xfe\0\0"sv) ? nullptr : "UTF-16LE";
    }
    return head.starts_with("\xfe\xff") || head.starts_with("\0C\0L\0I"sv) ? "UTF-16BE" : nullptr;
}

} // namespace

Input decode(Input input, const Limits& limits) {
    constexpr std::size_t magic_size = 6;
    constexpr int most_layers = 2; // A download may compress a compressed file again.
    for (int layer = 0; layer < most_layers; ++layer) {
        if (input.peek(magic_size).starts_with("\x1f\x8b")) {
            input = through<Gzip>(std::move(input), limits);
        } else if (is_zstd(input.peek(magic_size))) {
            input = through<Zstd>(std::move(input), limits);
        }
    }
    if (const char* encoding = utf16_kind(input.peek(magic_size))) {
        input = through<Utf16>(std::move(input), limits, encoding);
    }
    if (input.peek(magic_size).starts_with(byte_order_mark)) {
        input.consume(byte_order_mark.size());
    }
    return input;
}

} // namespace opscope::profile
