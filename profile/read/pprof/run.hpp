// Turns the records of one run of pprof text into a profile.
#pragma once

#include "profile/limits.hpp"
#include "profile/read/aggregator.hpp"
#include "profile/read/pprof/records.hpp"
#include "profile/read/pprof/stack.hpp"

#include <cstring>
#include <deque>

namespace opscope::profile::pprof {

/// The functions that take a record return false if it proves to be broken. A name is checked and
/// unescaped only the first time that it is seen.
class Run {
public:
    explicit Run(const ReadOptions& options)
        : limits_(options.limits), catalog_({limits_.sites, limits_.sites}), aggregator_(options),
          stack_(totals_, limits_.stack_depth) {}

    bool add(const Switch& record);
    bool add_annotation(std::string_view record);
    bool add_name(std::string_view record);

    bool add(const Op& op) {
        if (at_main_ && op.name == "noop" && op.time == 0) [[unlikely]] {
            at_main_ = false;
            return true;
        }
        if (sites_.size() > limits_.sites) [[unlikely]] {
            forget_if_full();
        }
        opscope::Function* function = stack_.running();
        if (function == nullptr || op.time > largest_figure - total_) [[unlikely]] {
            return refuse(function);
        }
        const SiteKey key = key_of(*function, op);
        Known*& guess = last_->next;
        if (guess == nullptr || !WordsEqual{}(guess->key, key)) {
            guess = &look_up(key, *function, op);
        }
        const Known& known = *(last_ = guess);
        annotations_.clear();
        if (known.site == nullptr) [[unlikely]] {
            return false;
        }
        total_ += op.time;
        at_main_ = at_end_ = false;
        stack_.op(*known.site, known.effect, op.time);
        return true;
    }

    void end_runloop() { at_end_ = true; }

    /// Whether no op has followed the last `END_OF_RUNLOOP`.
    [[nodiscard]] bool at_end() const { return at_end_; }
    [[nodiscard]] bool canonical() const { return stack_.canonical(); }

    /// Fills in the tables and the total.
    void finish(Builder& builder);

private:
    using SiteKey = Words<4>;

    struct Known {
        SiteKey key{};
        const opscope::Site* site = nullptr; ///< Null if the record is broken.
        Known* next = nullptr;               ///< What followed it last time.
        Effect effect = Effect::none;
    };

    /// Gives each distinct text a number, counting from 1.
    class Numbering {
    public:
        [[nodiscard]] std::uint32_t find(std::string_view text) const {
            const auto found = numbers_.find(text);
            return found == numbers_.end() ? 0 : found->second;
        }
        std::uint32_t number(std::string_view text);
        [[nodiscard]] std::size_t size() const { return texts_.size(); }

    private:
        std::deque<std::string> texts_;
        tsl::robin_map<std::string_view, std::uint32_t> numbers_;
    };

    /// Holds a short op name itself, so that finding a site compares no text.
    SiteKey key_of(const opscope::Function& function, const Op& op) {
        constexpr std::size_t size_bits = 5;
        constexpr std::size_t step = sizeof(std::uint64_t);
        const std::size_t size = std::min(op.name.size(), 2 * step + 1);
        const std::uint64_t set = annotations_.empty() ? 0 : texts_.number(annotations_);
        SiteKey key{std::uint64_t{raw(function.id)} << 32 | raw(place_->id),
                    std::uint64_t{op.line} << 32 | set << size_bits | size, 0, 0};
        if (size > 2 * step) [[unlikely]] {
            key[2] = texts_.number(op.name);
        } else {
            const char* last = op.name.data() + size - step;
            std::memcpy(&key[2], last, step);
            std::memcpy(&key[3], std::min(op.name.data(), last), step);
        }
        return key;
    }

    Known& look_up(const SiteKey& key, opscope::Function& function, const Op& op);
    const opscope::Site& learn(opscope::Function& function, const Op& op);
    static bool refuse(const opscope::Function* function);
    void forget_if_full();

    Limits limits_;
    Catalog catalog_;
    Aggregator aggregator_;
    Emitter& totals_ = aggregator_.thread(0);
    Stack stack_;
    const opscope::Function* place_ = nullptr; ///< Of the last CS, whose file the ops are in.
    std::string annotations_; ///< The AN records since the last op, a NUL after each.
    std::map<std::string, std::string> names_; ///< By `ns`, where the writer has given them.
    Nanoseconds total_ = 0;
    bool at_main_ = false;
    bool at_end_ = false;

    // Caches, keyed by the text as it stands in the file.
    std::deque<Known> known_{1};
    Known* last_ = &known_.front();
    tsl::robin_map<SiteKey, Known*, WordsHash, WordsEqual> sites_;
    Numbering texts_;
    Numbering place_numbers_;
    std::vector<opscope::Function*> places_;
};

} // namespace opscope::profile::pprof
