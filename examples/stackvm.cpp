// A small stack machine that embeds opscope's dispatch wrapper. docs/embedding.md walks through it.
// Usage: stackvm PROGRAM [OPTIONS]
#include <opscope/runloop.hpp>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

enum class Code { push, dup, swap, add, mul, less, jump_unless, call, sum_over, ret, print };

constexpr std::array code_names{"push",        "dup",  "swap",     "add", "mul",  "less",
                                "jump_unless", "call", "sum_over", "ret", "print"};

struct Op {
    Code code;
    std::string operand;
    uint32_t offset;
    uint32_t line;
    std::map<std::string, std::string> annotations;
};

struct Sub {
    uint32_t line = 0;
    std::vector<Op> ops;
    opscope_function* function = nullptr;
};

using Program = std::map<std::string, Sub>;

/// One op a line. `sub NAME` starts a sub, and `annotate NAME VALUE` holds until its end.
Program assemble(const std::string& file) {
    std::ifstream in(file);
    if (!in) {
        throw std::runtime_error("cannot read " + file);
    }
    Program program;
    Sub* sub = nullptr;
    std::map<std::string, std::string> annotations;
    std::string text;
    for (uint32_t line = 1; std::getline(in, text); ++line) {
        std::string word;
        std::string operand;
        std::string value;
        std::istringstream(text.substr(0, text.find('#'))) >> word >> operand >> value;
        const auto* name = std::ranges::find(code_names, word);
        if (word == "sub") {
            sub = &(program[operand] = {line, {}});
            annotations.clear();
        } else if (word == "annotate") {
            annotations[operand] = value;
        } else if (sub && name != code_names.end()) {
            sub->ops.push_back({static_cast<Code>(name - code_names.begin()), operand,
                                static_cast<uint32_t>(sub->ops.size()), line, annotations});
        } else if (!word.empty()) {
            throw std::runtime_error(file + ":" + std::to_string(line) + ": not an op of a sub");
        }
    }
    return program;
}

class Machine {
public:
    Machine(opscope_session* session, const std::string& file)
        : program_(assemble(file)),
          thread_(opscope::open_thread<const Op>(session, "main", *this)) {
        for (auto& [name, sub] : program_) {
            sub.function = opscope_define(thread_, name.c_str(), file.c_str(), sub.line);
        }
    }
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine() { opscope_thread_close(thread_); }

    /// Runs a sub in a runloop of its own.
    void run(const std::string& name) { opscope::runloop(thread_, *this, enter(name, nullptr)); }

    // The three functions that the wrapper needs.

    const Op* dispatch(const Op* op) {
        switch (op->code) {
        case Code::push:
            stack_.push_back(std::stol(op->operand));
            break;
        case Code::dup:
            stack_.push_back(below_top(0));
            break;
        case Code::swap:
            std::swap(below_top(0), below_top(1));
            break;
        case Code::add:
            stack_.push_back(pop() + pop());
            break;
        case Code::mul:
            stack_.push_back(pop() * pop());
            break;
        case Code::less:
            below_top(1) = below_top(1) < below_top(0) ? 1 : 0;
            pop();
            break;
        case Code::jump_unless:
            return after(op, pop() != 0 ? 1 : std::stol(op->operand));
        case Code::call:
            return enter(op->operand, after(op, 1));
        case Code::sum_over:
            stack_.push_back(sum_over(op->operand, pop()));
            break;
        case Code::ret:
            return leave();
        case Code::print:
            std::cout << pop() << '\n';
            break;
        }
        return after(op, 1);
    }

    static void describe(const Op* op, opscope_site* site) {
        const bool is_call = op->code == Code::call || op->code == Code::sum_over;
        opscope_locate(site, op->offset, op->line, code_names.at(static_cast<size_t>(op->code)),
                       is_call ? 1 : 0);
        for (const auto& [name, value] : op->annotations) {
            opscope_annotate(site, name.c_str(), value.c_str());
        }
    }

    /// A frame's depth serves as its name. Both calls pop whatever lies above the frame they name.
    void sync() {
        const size_t depth = frames_.size();
        if (change_ == Change::entered) {
            opscope_enter(thread_, depth - 1, depth, frames_.back().sub->function);
        } else if (change_ == Change::left) {
            opscope_unwind(thread_, depth);
        }
        change_ = Change::none;
    }

private:
    enum class Change { none, entered, left };

    struct Frame {
        const Sub* sub;
        const Op* return_to; ///< Null ends the runloop.
    };

    /// Native code that calls back into the VM. Its own time stays with the op that started it.
    long sum_over(const std::string& name, long count) {
        long sum = 0;
        for (long i = 1; i <= count; ++i) {
            stack_.push_back(i);
            run(name);
            sum += pop();
        }
        return sum;
    }

    const Op* enter(const std::string& name, const Op* return_to) {
        const auto found = program_.find(name);
        if (found == program_.end() || found->second.ops.empty()) {
            throw std::runtime_error("there is no sub " + name);
        }
        frames_.push_back({&found->second, return_to});
        change_ = Change::entered;
        return found->second.ops.data();
    }

    const Op* leave() {
        const Op* next = frames_.back().return_to;
        frames_.pop_back();
        change_ = Change::left;
        return next;
    }

    const Op* after(const Op* op, long distance) const {
        return &frames_.back().sub->ops.at(static_cast<size_t>(op->offset + distance));
    }

    long& below_top(size_t depth) { return stack_.at(stack_.size() - 1 - depth); }

    long pop() {
        const long top = below_top(0);
        stack_.pop_back();
        return top;
    }

    Program program_;
    std::vector<long> stack_;
    std::vector<Frame> frames_;
    Change change_ = Change::none;
    opscope_thread* thread_;
};

} // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::cerr << "usage: stackvm PROGRAM [OPTIONS]\n";
        return 2;
    }
    std::array<char, 256> error{};
    opscope_session* session = opscope_open("stackvm", argv[2], error.data(), error.size());
    if (!session) {
        std::cerr << "stackvm: " << error.data() << '\n';
        return 1;
    }
    int status = 0;
    try {
        Machine(session, argv[1]).run("main");
    } catch (const std::exception& failure) {
        std::cerr << "stackvm: " << failure.what() << '\n';
        status = 1;
    }
    return opscope_close(session) == 0 ? status : 1;
}
