#include "profile/builder.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>

namespace opscope::profile {

template <std::size_t Size>
using Key = std::array<std::uint32_t, Size>;

struct KeyHash {
    template <std::size_t Size>
    std::size_t operator()(const Key<Size>& key) const {
        return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key});
    }
};

template <std::size_t Size>
using KeyIndex = tsl::robin_map<Key<Size>, Index, KeyHash>;

namespace {

constexpr std::size_t most_nodes = std::size_t{1} << 21;
constexpr std::size_t most_warnings = 100;

/// The index of `key`'s row. A new key gets `blank` as its row.
template <class Map, class Row>
Index find_or_add(Map& index, const typename Map::key_type& key, std::vector<Row>& rows,
                  const Row& blank) {
    const auto [found, is_new] = index.try_emplace(key, static_cast<Index>(rows.size()));
    if (is_new) {
        rows.push_back(blank);
    }
    return found->second;
}

/// As `find_or_add`, but a row that was there takes the figures of `row` through `sum`.
template <class Map, class Row, class Sum>
Index accumulate(Map& index, const typename Map::key_type& key, std::vector<Row>& rows,
                 const Row& row, Sum sum) {
    const std::size_t known = rows.size();
    const Index at = find_or_add(index, key, rows, row);
    if (at < known) {
        sum(rows[at]);
    }
    return at;
}

} // namespace

struct Builder::Indexes {
    tsl::robin_map<std::string, Index> files;
    tsl::robin_map<std::string, Index> ops;
    tsl::robin_map<std::string, Index> natives;
    tsl::robin_map<std::string, Index> names;
    std::map<Annotations, Index> annotations{{{}, 0}};
    KeyIndex<4> functions;
    KeyIndex<6> sites;
    KeyIndex<5> calls;
    KeyIndex<4> nodes;
    KeyIndex<2> pairs;
    bool sources_differ = false;
};

Builder::Builder() : indexes_(std::make_unique<Indexes>()) {}
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

Index Builder::file(std::string_view name) {
    const File blank{std::string(name), {}};
    return find_or_add(indexes_->files, blank.name, profile_.files, blank);
}

Index Builder::op(std::string_view name) {
    const std::string key(name);
    return find_or_add(indexes_->ops, key, profile_.ops, key);
}

Index Builder::native(std::string_view name) {
    const std::string key(name);
    return find_or_add(indexes_->natives, key, profile_.natives, key);
}

Index Builder::annotations(const Annotations& set) {
    return find_or_add(indexes_->annotations, set, profile_.annotations, set);
}

Index Builder::add(const Function& function) {
    auto& names = indexes_->names;
    const Index name =
        names.try_emplace(function.name, static_cast<Index>(names.size())).first->second;
    return accumulate(indexes_->functions, {name, function.file, function.line, function.variant},
                      profile_.functions, function, [&](Function& row) {
                          row.calls += function.calls;
                          row.self += function.self;
                          row.inclusive += function.inclusive;
                      });
}

Index Builder::add(const Site& site) {
    const Key<6> key{site.function, site.file, site.op, site.annotations, site.offset, site.line};
    return accumulate(indexes_->sites, key, profile_.sites, site, [&](Site& row) {
        row.self += site.self;
        row.escapes += site.escapes;
        row.retries += site.retries;
        for (const auto& [name, count] : site.forms) {
            row.forms[name] += count;
        }
    });
}

Index Builder::add(const Call& call) {
    const Key<5> key{call.caller, call.callee, call.line, call.offset, call.via};
    return accumulate(indexes_->calls, key, profile_.calls, call, [&](Call& row) {
        row.count += call.count;
        row.inclusive += call.inclusive;
    });
}

Index Builder::add(const Node& node) {
    const auto key = [](const Node& of) {
        return Key<4>{of.parent, of.function, of.native, of.site};
    };
    Node kept = node;
    if (profile_.tree.size() >= most_nodes && !indexes_->nodes.contains(key(node))) {
        kept.parent = no_index;
        kept.function = no_index;
    }
    return accumulate(indexes_->nodes, key(kept), profile_.tree, kept, [&](Node& row) {
        row.calls += node.calls;
        row.self += node.self;
    });
}

Index Builder::add(const Pair& pair) {
    return accumulate(indexes_->pairs, {pair.first, pair.second}, profile_.pairs, pair,
                      [&](Pair& row) {
                          row.count += pair.count;
                          row.adjacent += pair.adjacent;
                          row.precision = std::max(row.precision, pair.precision);
                      });
}

void Builder::keep_source(Index file, std::string_view text) {
    File& row = profile_.files[file];
    if (row.source.empty()) {
        row.source = text;
    } else if (!text.empty() && text != row.source && !indexes_->sources_differ) {
        indexes_->sources_differ = true;
        warn("the text of " + row.name + " was not always the same: the first is shown");
    }
}

Index Builder::add(const File& added) {
    constexpr int most_texts = 1000;
    const bool is_made_by_program = is_generated_code(added.name) && !added.source.empty();
    const auto holds_another_text = [&](Index index) {
        const std::string& text = profile_.files[index].source;
        return !text.empty() && text != added.source;
    };
    Index index = file(added.name);
    for (int number = 2; is_made_by_program && holds_another_text(index) && number <= most_texts;
         ++number) {
        index = file(added.name + " (text " + std::to_string(number) + ")");
    }
    keep_source(index, added.source);
    return index;
}

void Builder::warn(const std::string& warning) {
    auto& warnings = profile_.warnings;
    if (warnings.size() > most_warnings || std::ranges::find(warnings, warning) != warnings.end()) {
        return;
    }
    warnings.push_back(warnings.size() < most_warnings ? warning : "further warnings are left out");
}

} // namespace opscope::profile
