#include "remote/interpreter.hpp"

#include "remote/recorder_reader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace opscope::remote {

Interpreter::Interpreter(const Process& process, const RecorderLink* link, Symbols symbols,
                         const Language* language)
    : process_(process), link_(link), symbols_(std::move(symbols)), language_(language),
      sources_(process, language), reader_(make_recorder_reader()) {}

void Interpreter::load_reader(const std::string& module) {
    void* library = dlopen(module.c_str(), RTLD_NOW); // Never closed: readers share it.
    void* entry = library ? dlsym(library, "opscope_make_reader") : nullptr;
    if (!entry) {
        throw std::runtime_error(fmt::format("needs a module that does not load: {}", dlerror()));
    }
    reader_.reset(reinterpret_cast<decltype(&opscope_make_reader)>(entry)(*this));
    reads_recorder_ = false;
}

std::vector<VmThread> Interpreter::threads() {
    std::vector<VmThread> found;
    if (link_) {
        const auto* entry = link_->address()->threads.data();
        for (const AttachPage::Thread& each : process_.read(&link_->address()->threads)) {
            if (const void* state = reads_recorder_ ? entry : each.vm_state;
                each.id != 0 && state) {
                found.push_back({state, static_cast<pid_t>(each.id), text_in(each.name)});
            }
            ++entry;
        }
    }
    return found.empty() ? reader_->threads(process_) : found;
}

std::vector<std::string> Interpreter::blind_spots() const {
    std::vector<std::string> found;
    if (!link_ && !reader_->blind_spot().empty() && threads_of(process_.pid()).size() > 1) {
        found.emplace_back(reader_->blind_spot());
    }
    if (link_ && link_->page().unlisted_threads != 0 &&
        (reads_recorder_ || link_->page().threads[0].vm_state)) {
        found.push_back(fmt::format("only the first {} threads of a process can be read",
                                    link_->page().threads.size()));
    }
    if (const auto& changed = sources_.changed(); !changed.empty()) {
        found.push_back(
            fmt::format("{}{} changed after the program started, so the text is left out",
                        *changed.begin(), changed.size() > 1 ? " and other files have" : " has"));
    }
    return found;
}

} // namespace opscope::remote
