#include "runcore/session/process_profile.hpp"

#include "runcore/session/refuse.hpp"

#include <climits>
#include <system_error>
#include <utility>

namespace opscope {
namespace {

std::string current_folder() {
    std::array<char, PATH_MAX> path{};
    return getcwd(path.data(), path.size()) ? path.data() : ".";
}

} // namespace

ProcessProfile::ProcessProfile(const Settings& settings, Output::Notes notes)
    : settings_(settings), destination_(settings, current_folder()), sources_(current_folder()),
      notes_(std::move(notes)) {
    try {
        open(false);
    } catch (const std::system_error& error) {
        if (is_first_process(settings.run)) {
            throw;
        }
        tell_not_profiled(error.what());
    }
}

void ProcessProfile::open(bool forked) {
    std::unique_ptr<FileSink> sink;
    if (settings_.format != Format::none) {
        sink = destination_.open_for_process(forked);
        if (!sink) {
            return;
        }
    }
    parents_outputs_.reserve(parents_outputs_.size() + 1); // So that a fork allocates nothing.
    output_ = std::make_unique<Output>(settings_, destination_, std::move(sink), notes_);
    // A warning is given only once, so a forked child's profile must repeat its parent's.
    for (const std::string& text : warnings_) {
        output_->warn(text);
    }
}

Output* ProcessProfile::output() {
    if (needs_output_) {
        try {
            open(true);
        } catch (const std::system_error& error) {
            parents_outputs_.back()->note_lost_child(error.code().value());
            whole_ = false;
            tell_not_profiled(error.what());
        }
        needs_output_ = false;
    }
    return finished_ ? nullptr : output_.get();
}

std::optional<ThreadOutput> ProcessProfile::add_thread(std::string_view name) {
    try {
        if (Output* opened = output()) {
            return opened->add_thread(name);
        }
    } catch (const std::system_error& error) {
        if (lose(container::Loss::write_failed)) {
            tell_not_profiled(error.what());
        }
    }
    return std::nullopt;
}

void ProcessProfile::note(std::string_view key, std::string_view value) {
    notes_[std::string(key)] = value;
    if (output_) {
        output_->note(key, value);
    }
}

void ProcessProfile::warn(std::string_view text) {
    if (warnings_.emplace(text).second) {
        tell_user({"opscope: ", text, "\n"});
        if (output_) {
            output_->warn(text);
        }
    }
}

void ProcessProfile::add_source(std::string_view file) {
    if (output_) {
        output_->add_source(file, sources_);
    }
}

void ProcessProfile::renew_source(std::string_view file) {
    if (output_) {
        output_->renew_source(file, sources_);
    }
}

bool ProcessProfile::lose(container::Loss loss) {
    if (whole_ && output_ && !finished_) {
        output_->set_loss(loss);
    } else if (std::exchange(needs_output_, false)) {
        parents_outputs_.back()->note_lost_child(ENOMEM);
    }
    return std::exchange(whole_, false);
}

void ProcessProfile::set_ending(container::Ending ending) {
    if (output_) {
        output_->set_ending(ending);
    }
}

void ProcessProfile::note_elapsed() {
    if (output_) {
        output_->note_elapsed();
    }
}

bool ProcessProfile::finish() {
    needs_output_ = false;
    try {
        whole_ = (finished_ || !output_ || output_->finish()) && whole_;
    } catch (const std::bad_alloc&) {
        lose(container::Loss::out_of_memory);
        tell_user("opscope: out of memory, so the profile could not be finished.\n");
    }
    finished_ = true;
    return whole_;
}

void ProcessProfile::before_fork() {
    if (output_) {
        output_->before_fork();
    }
}

void ProcessProfile::after_fork(bool in_child) {
    if (output_) {
        output_->after_fork(in_child);
    }
    if (in_child) {
        if (output_) {
            parents_outputs_.push_back(std::move(output_));
        }
        needs_output_ = !parents_outputs_.empty() && !finished_;
        whole_ = true;
    }
}

} // namespace opscope
