#include "hosts/lua/parked_frames.hpp"

#include <algorithm>

namespace opscope::lua {

void ParkedFrames::push(Frame frame) {
    functions_.insert(frame.function);
    frame.functions = static_cast<Number>(functions_.size());
    frame.under = size();
    for (Number at = size(); functions_up_to(at) == frame.functions; at = (*this)[at].under) {
        if ((*this)[at].function == frame.function) {
            frame.under = (*this)[at].under; // It takes that frame's place on the path.
            break;
        }
    }
    frames_.push_back(frame);
}

void ParkedFrames::pop_to(Number number) {
    for (; size() > number; frames_.pop_back()) {
        if (frames_.back().functions > functions_up_to(size() - 1)) {
            functions_.erase(frames_.back().function);
        }
    }
}

ParkedFrames::Number ParkedFrames::find(const Call& call, Number from) {
    while (from > 0 && ((*this)[from].call != &call || (*this)[from].proto != &call.proto())) {
        --from;
    }
    return from;
}

const std::vector<ParkedFrames::Number>& ParkedFrames::path_to(Number number) {
    path_.clear();
    for (; number > 0; number = (*this)[number].under) {
        path_.push_back(number);
    }
    std::ranges::reverse(path_);
    return path_;
}

} // namespace opscope::lua
