#include "profile/read/read.hpp"

#include "profile/read/chicken/reader.hpp"
#include "profile/read/container/chunk_reader.hpp"
#include "profile/read/container/container_reader.hpp"
#include "profile/read/decode.hpp"
#include "profile/read/pprof/reader.hpp"
#include "profile/source_text.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace opscope::profile {
namespace {

struct Format {
    bool (*begins)(std::string_view head);
    void (*read)(const Reading&);
};

/// pprof text takes what is left, since a program's own output may come before its header.
constexpr std::array formats{
    Format{is_container, read_container},
    Format{is_chicken, read_chicken},
    Format{[](std::string_view) { return true; }, read_pprof},
};

void read_any(const Reading& reading) {
    constexpr std::size_t head_size = 4096;
    const std::string_view head = reading.input.peek(head_size).substr(0, head_size);
    if (head.empty()) {
        throw BadInput(reading.input.cut() ? "it is cut short before any data"
                                           : "it is empty: the program may not have started");
    }
    std::ranges::find_if(formats, [&](const Format& format) {
        return format.begins(head);
    })->read(reading);
}

template <class Work>
void naming(const std::string& name, Work work) {
    try {
        work();
    } catch (const BadInput& fault) {
        throw std::runtime_error(name + ": " + fault.what());
    }
}

/// In nanoseconds since the epoch. Empty for a pipe, whose time says nothing of the run.
std::string modification_time(const std::string& path) {
    struct stat status {};
    const int failed = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
    return failed == 0 && S_ISREG(status.st_mode)
               ? fmt::format("{}{:09}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
               : "";
}

void number_variants(Profile& profile) {
    std::vector<Function*> functions;
    functions.reserve(profile.functions.size());
    for (Function& function : profile.functions) {
        functions.push_back(&function);
    }
    const auto place = [](const Function* of) { return std::tie(of->file, of->line, of->name); };
    std::ranges::sort(functions, {},
                      [&](const Function* of) { return std::pair(place(of), of->variant); });
    for (std::size_t i = 1; i < functions.size(); ++i) {
        if (place(functions[i]) == place(functions[i - 1])) {
            functions[i]->twins_before = functions[i - 1]->twins_before + 1;
        }
    }
}

Profile finish(Merger runs, const ReadOptions& options) {
    Profile profile = std::move(runs).finish();
    if (options.thread && profile.threads.empty()) {
        throw std::runtime_error(fmt::format("the profile has no thread {}", *options.thread));
    }
    number_variants(profile);
    drop_texts_that_did_not_run(profile);
    validate(profile);
    return profile;
}

} // namespace

void with_file(const std::string& path, const ReadOptions& options,
               const std::function<void(Input&, const std::string& name)>& use) {
    const std::string name = path == "-" ? "standard input" : path;
    naming(name, [&] {
        const Progress progress =
            options.progress ? std::bind_front(options.progress, name) : Progress();
        Input input = decode(open_file(path, progress), options.limits);
        use(input, name);
    });
}

Profile read(std::span<const std::string> paths, const ReadOptions& options) {
    Merger runs;
    for (const std::string& path : paths) {
        runs.assume_start_time(modification_time(path));
        with_file(path, options, [&](Input& input, const std::string& name) {
            read_any({input, name, options, runs});
        });
    }
    return finish(std::move(runs), options);
}

Profile read_bytes(std::string_view bytes, const std::string& name, const ReadOptions& options) {
    Merger runs;
    naming(name, [&] {
        Input input = decode(open_memory(bytes), options.limits);
        read_any({input, name, options, runs});
    });
    return finish(std::move(runs), options);
}

std::vector<Notes> read_notes(const std::string& path) {
    std::vector<Notes> runs;
    try {
        Input input = open_file(path);
        for (ChunkReader chunks(input, Limits{}); chunks.next_run();) {
            Notes& notes = runs.emplace_back();
            while (const auto chunk = chunks.next()) {
                if (chunk->type == container::ChunkType::note) {
                    const auto [key, value] = chunk->key_and_value();
                    notes[std::string(key)] = value;
                }
            }
        }
    } catch (const BadInput&) {
        return runs; // Whoever reads the file in full will be told the cause.
    }
    return runs;
}

} // namespace opscope::profile
