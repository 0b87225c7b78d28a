#include "profile/read/container/pair_reader.hpp"

namespace opscope::profile {

void PairReader::add(const Pair& pair) {
    builder_.add(pair);
    neighbours_.add_pair(pair);
}

void PairReader::add_site(std::uint32_t number, const totals::SiteRecord& stored) {
    neighbours_.add_site(stored.function, stored.offset, defined_.site(number).op, stored.self.ops);
    if (stored.usually_after != 0 && stored.self.ops > stored.after_other_ops) {
        usual_pairs_.push_back(
            {stored.usually_after, number, stored.self.ops - stored.after_other_ops});
    }
}

void PairReader::add_pair(const totals::PairRecord& stored) {
    add({op_named(stored.first), op_named(stored.second), stored.count});
}

void PairReader::add_step(const StoredStep& step) {
    std::uint32_t previous = step.record.after;
    Index previous_op = previous == 0 ? no_index : defined_.site(previous).op;
    for (const std::uint32_t site : step.sites) {
        const Index op = defined_.site(site).op;
        if (previous_op != no_index && step.count != 0) {
            add({previous_op, op, step.count});
        }
        neighbours_.add_step(previous, site, step.count);
        previous = site;
        previous_op = op;
    }
}

void PairReader::finish() {
    for (const auto& [text, site, count] : usual_pairs_) {
        if (defined_.has_text(text)) {
            const Index first = op_named(text);
            add({first, defined_.site(site).op, count});
            neighbours_.add_usual_op(site, first, count);
        }
    }
    for (const Pair& pair : neighbours_.pairs()) {
        builder_.add(pair);
    }
}

} // namespace opscope::profile
