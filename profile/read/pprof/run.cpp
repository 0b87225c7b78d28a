#include "profile/read/pprof/run.hpp"

#include "emitters/pprof.hpp"
#include "profile/read/input.hpp"

#include <fmt/core.h>

namespace opscope::profile::pprof {
namespace {

/// A merge would join functions that share a name, file and line, and count twice the time that
/// one spends in the other.
void keep_apart(std::vector<Function>& functions) {
    std::map<std::tuple<std::string, Index, std::uint32_t>, unsigned> uses;
    for (Function& function : functions) {
        while (const unsigned before = uses[{function.name, function.file, function.line}]++) {
            function.name += fmt::format(" #{}", before + 1);
        }
    }
}

} // namespace

std::uint32_t Run::Numbering::number(std::string_view text) {
    if (const std::uint32_t known = find(text)) {
        return known;
    }
    texts_.emplace_back(text);
    return numbers_[texts_.back()] = static_cast<std::uint32_t>(texts_.size());
}

/// The catalog stops growing at its limit, and so must what we remember of it.
void Run::forget_if_full() {
    if (std::max({sites_.size(), texts_.size(), places_.size()}) > limits_.sites) {
        sites_.clear();
        known_.assign(1, {});
        last_ = &known_.front();
        texts_ = {};
        place_numbers_ = {};
        places_.clear();
    }
}

bool Run::add(const Switch& record) {
    annotations_.clear();
    at_main_ = record.context == 1 && record.sub == 1 && record.place == "main}x}{x{file:no_file";
    if (at_main_) {
        stack_.park();
        return true;
    }
    // Our writer numbers functions, which tells apart those of one name. Parrot's subs are
    // addresses, and every closure has its own.
    constexpr std::uint64_t lowest_address = 1 << 22;
    const auto serial = static_cast<std::uint32_t>(record.sub < lowest_address ? record.sub : 0);
    const std::string_view identity = serial != 0 ? record.place_and_sub : record.place;
    std::uint32_t number = place_numbers_.find(identity);
    if (number == 0) {
        const auto fields = split_place(record.place);
        if (!fields) {
            return false;
        }
        forget_if_full();
        const auto given = names_.find(fields->first);
        const std::string name =
            given == names_.end() ? name_from_ns(fields->first) : given->second;
        places_.push_back(&catalog_.function({name, fields->second, serial}));
        number = place_numbers_.number(identity);
    }
    place_ = places_[number - 1];
    stack_.switch_to(*places_[number - 1], record.sub, record.context);
    return true;
}

bool Run::add_annotation(std::string_view record) {
    if (texts_.find(record) == 0) {
        if (record.find('\0') != std::string_view::npos || !parse_annotation(record)) {
            return false;
        }
        forget_if_full();
        texts_.number(record);
    }
    if (annotations_.size() + record.size() > limits_.record_bytes) {
        throw BadInput(fmt::format("an op's annotations are longer than the limit of {} bytes",
                                   limits_.record_bytes));
    }
    annotations_ += record;
    annotations_ += '\0';
    return true;
}

bool Run::add_name(std::string_view record) {
    const auto fields = parse_name(record);
    if (fields && names_.size() < limits_.sites) {
        names_[fields->first] = fields->second;
    }
    return fields.has_value();
}

const opscope::Site& Run::learn(opscope::Function& function, const Op& op) {
    std::map<std::string, std::string> sorted;
    for (std::string_view rest = annotations_; !rest.empty();) {
        const std::size_t size = rest.find('\0');
        if (const auto fields = parse_annotation(rest.substr(0, size))) {
            sorted[fields->first] = fields->second;
        }
        rest.remove_prefix(size + 1);
    }
    opscope::Site& site = catalog_.site(function, {.line = op.line,
                                                   .op = unescape(op.name),
                                                   .file = place_->file,
                                                   .annotations{sorted.begin(), sorted.end()}});
    if (site.prepared == nullptr) {
        totals_.define(site);
    }
    return site;
}

Run::Known& Run::look_up(const SiteKey& key, opscope::Function& function, const Op& op) {
    Known*& known = sites_[key];
    if (known == nullptr) {
        const bool is_glued = op.name.find("{x{") != std::string_view::npos;
        known = &known_.emplace_back(Known{key, is_glued ? nullptr : &learn(function, op), nullptr,
                                           effect_of(unescape(op.name))});
    }
    return *known;
}

/// An op with no `function` to run in is a broken record. With one, its time was too large to add.
bool Run::refuse(const opscope::Function* function) {
    if (function != nullptr) {
        throw BadInput("the times add up to more than a century");
    }
    return false;
}

void Run::finish(Builder& builder) {
    aggregator_.finish(builder);
    // The text does not say where a function is defined. Its first op comes closest.
    Profile& profile = builder.profile();
    for (Function& function : profile.functions) {
        function.line = 0; // It held the serial.
    }
    for (const Site& site : profile.sites) {
        Function& function = profile.functions[site.function];
        if (function.line == 0 && site.file == function.file) {
            function.line = site.line;
        }
    }
    keep_apart(profile.functions);
}

} // namespace opscope::profile::pprof
