#include "profile/read/container/definitions.hpp"

namespace opscope::profile {

void Definitions::read_annotations(std::string_view record) {
    using NameAndValue = std::array<std::uint32_t, 2>;
    const auto stored = fields_of<totals::AnnotationsRecord>(record);
    record.remove_prefix(sizeof stored);
    Annotations set;
    for (std::uint64_t i = 0; i < stored.count; ++i) {
        const auto [name, value] = fields_of<NameAndValue>(record);
        set[text(name)] = text(value);
        record.remove_prefix(sizeof(NameAndValue));
    }
    annotations_.push_back(builder_.annotations(set));
}

void Definitions::add(const totals::FunctionRecord& stored) {
    Function function;
    function.name = text(stored.name);
    function.file = builder_.file(text(stored.file));
    function.line = stored.line;
    function.variant = stored.variant;
    const Cost unplaced = cost_of(stored.unplaced);
    charge(functions_.emplace_back(Tally{builder_.add(function), {}, {}, unplaced}), unplaced);
}

std::uint32_t Definitions::add(const totals::SiteRecord& stored) {
    Tally& owner = tally(stored.function);
    const Site added{
        .function = owner.function,
        .file = stored.file == 0 ? builder_.profile().functions[owner.function].file
                                 : builder_.file(text(stored.file)),
        .op = builder_.op(text(stored.op)),
        .annotations = stored.annotations == 0 ? 0 : numbered(annotations_, stored.annotations),
        .offset = stored.offset,
        .line = stored.line,
        .self = cost_of(stored.self),
        .escapes = stored.escapes,
    };
    charge(owner, added.self);
    sites_.push_back({builder_.add(added), stored.function});
    return static_cast<std::uint32_t>(sites_.size());
}

void Definitions::charge(Tally& tally, const Cost& cost) {
    Cost& of_all_threads = builder_.profile().total;
    for (const MetricRow& metric : metrics) {
        if (cost[metric.id] > largest_figure - of_all_threads[metric.id]) {
            throw BadRecord("a figure is impossibly large");
        }
    }
    of_all_threads += cost;
    total_ += cost;
    tally.self += cost;
}

void Definitions::charge_site(std::uint32_t number, const Cost& cost) {
    charge(tally(function_of(number)), cost);
    site(number).self += cost;
}

} // namespace opscope::profile
