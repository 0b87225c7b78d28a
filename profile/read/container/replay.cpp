#include "profile/read/container/replay.hpp"

#include "emitters/pprof.hpp"
#include "profile/read/container/trace_reader.hpp"
#include "profile/read/reading.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <ostream>
#include <system_error>

namespace opscope::profile {
namespace {

using container::ChunkType;

[[noreturn]] void refuse() {
    throw BadInput("only a binary trace holds the events that pprof text needs: record one with "
                   "`opscope run -f trace`");
}

/// Keeps the text of all but the first thread in a temporary file, until their turn comes.
class Spool {
public:
    using Pieces = std::vector<std::pair<off_t, std::size_t>>;

    void put(Pieces& pieces, std::string_view bytes) {
        if (!file_) {
            file_.reset(std::tmpfile());
        }
        check(file_ != nullptr);
        pieces.emplace_back(ftello(file_.get()), bytes.size());
        check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    }

    void copy(const Pieces& pieces, std::ostream& out) {
        for (const auto& [offset, size] : pieces) {
            std::string bytes(size, '\0');
            check(fseeko(file_.get(), offset, SEEK_SET) == 0 &&
                  std::fread(bytes.data(), 1, size, file_.get()) == size);
            out << bytes;
        }
        check(!file_ || fseeko(file_.get(), 0, SEEK_END) == 0);
    }

private:
    static void check(bool worked) {
        if (!worked) {
            throw std::system_error(errno, std::generic_category(), "cannot use a temporary file");
        }
    }

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

class ThreadText : Sink {
public:
    /// Without a spool, the text goes straight out.
    ThreadText(std::ostream& out, Spool* spool, Notes& notes, const Limits& limits)
        : out_(out), spool_(spool), emitter_(*this, {notes["command"], notes["annotations"] == "1",
                                                     notes["canonical"] == "1"}),
          reader_(emitter_, limits) {}

    void read(const StoredChunk& chunk) { reader_.read(chunk); }

    void finish() {
        emitter_.flush();
        if (spool_ != nullptr) {
            spool_->copy(pieces_, out_);
        }
    }

private:
    void write(std::string_view bytes) override {
        if (spool_ != nullptr) {
            spool_->put(pieces_, bytes);
        } else {
            out_ << bytes;
        }
    }

    std::ostream& out_;
    Spool* spool_;
    Spool::Pieces pieces_;
    PprofEmitter emitter_;
    TraceReader reader_;
};

/// Returns whether the run had a thread to write.
bool replay_run(ChunkReader& chunks, std::ostream& out, const ReadOptions& options) {
    const std::uint32_t first = options.thread.value_or(0);
    Notes notes;
    Spool spool;
    std::map<std::uint32_t, ThreadText> threads;
    while (const auto chunk = chunks.next()) {
        if (chunk->type == ChunkType::totals) {
            refuse();
        } else if (chunk->type == ChunkType::note) {
            const auto [key, value] = chunk->key_and_value();
            notes[std::string(key)] = value;
        } else if (chunk->type == ChunkType::trace && (!options.thread || chunk->thread == first)) {
            Spool* held = chunk->thread == first ? nullptr : &spool;
            threads.try_emplace(chunk->thread, out, held, notes, options.limits)
                .first->second.read(*chunk);
        }
        if (threads.size() > options.limits.traced_threads) {
            throw BadInput(fmt::format("the trace has more than the limit of {} threads",
                                       options.limits.traced_threads));
        }
    }
    for (auto& [number, thread] : threads) {
        thread.finish();
    }
    return !threads.empty();
}

} // namespace

std::vector<std::string> replay_as_pprof(std::span<const std::string> paths, std::ostream& out,
                                         const ReadOptions& options) {
    std::vector<std::string> warnings;
    bool wrote = false;
    for (const std::string& path : paths) {
        with_file(path, options, [&](Input& input, const std::string& name) {
            if (!is_container(input.peek(container::magic.size()))) {
                refuse();
            }
            for (ChunkReader chunks(input, options.limits); chunks.next_run();) {
                wrote = replay_run(chunks, out, options) || wrote;
                for (const std::string& shortfall : chunks.shortfalls()) {
                    warnings.push_back(fmt::format("{}: {}", name, shortfall));
                }
            }
        });
    }
    if (!wrote) {
        throw std::runtime_error(options.thread
                                     ? fmt::format("the trace has no thread {}", *options.thread)
                                     : "the trace holds no events");
    }
    return warnings;
}

} // namespace opscope::profile
