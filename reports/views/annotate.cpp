#include "reports/views/annotate.hpp"

#include "reports/ranking.hpp"
#include "reports/sources.hpp"
#include "reports/specialisation.hpp"
#include "reports/text.hpp"
#include "reports/views/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace opscope::reports {
namespace {

constexpr std::size_t small_program_lines = 400;
constexpr std::size_t hot_lines = 20;
constexpr double main_file_share = 0.1; ///< Such a file is shown whole, if it is short.
constexpr std::uint32_t context_lines = 2;

using Numbers = std::set<std::uint32_t>;

/// Turns the chosen lines of one listing into a table.
class Page {
public:
    Page(const Scale& scale, const AnnotateOptions& options, bool offsets)
        : scale_(scale), profile_(scale.profile), options_(options), offsets_(offsets),
          table_(columns()) {}

    void add_gap() { add_without_figures({{"⋮", Style::dim}}); }

    void add_idle_line(std::uint32_t number, std::string_view source) {
        add_without_figures({{std::to_string(number), Style::dim}, {}, {printable_source(source)}});
    }

    void add_line(std::uint32_t number, std::string_view source, const ListedLine& line) {
        const std::string text = printable_source(source);
        const bool roomy = options_.terminal.width == 0 || options_.terminal.width >= 100;
        const std::string indent = roomy ? text.substr(0, text.find_first_not_of(' ')) : "";
        for (const Index function : line.definitions) {
            table_.add_heading({fmt::format("» {}: {}", function_cell(profile_, function).text,
                                            describe(scale_, profile_.functions[function])),
                                Style::bold});
        }
        if (line.self != Cost{}) {
            table_.add(row(line.self, line.hits,
                           {{number == 0 ? "?" : std::to_string(number), Style::dim},
                            heat_cell(line.self),
                            {text, scale_.heat(line.self)}}));
        } else if (number != 0) {
            add_idle_line(number, source);
        }
        for (std::size_t i = 0; options_.ops && i < line.sites.size(); ++i) {
            add_site(indent, profile_.sites[line.sites[i]]);
        }
        for (const LineCall& call : line.calls) {
            add_call(indent, call);
        }
    }

    [[nodiscard]] const Table& table() const { return table_; }

private:
    [[nodiscard]] std::vector<Column> columns() const {
        const bool has_counts = profile_.measured.has(Metric::ops) || profile_.measured.calls;
        return scale_.columns(
            {{"share"},
             {scale_.title("self")},
             {has_sites(profile_) ? "hits" : "calls", Column::Kind::figure, has_counts}},
            {{"line"}, {""}, {"source", Column::Kind::text}});
    }

    /// `rest` is the line's number, its heat and its text.
    [[nodiscard]] std::vector<Cell> row(const Cost& cost, std::uint64_t hits,
                                        std::initializer_list<Cell> rest) const {
        return scale_.cells({scale_.share_cell(cost), scale_.amount_cell(cost), count_cell(hits)},
                            cost, rest);
    }

    void add_without_figures(std::initializer_list<Cell> rest) {
        std::vector<Cell> cells(3 + scale_.others.size());
        cells.insert(cells.end(), rest);
        table_.add(std::move(cells));
    }

    /// Heat that shows without colour too: each step up is twice the share, from 0.25%.
    [[nodiscard]] Cell heat_cell(const Cost& cost) const {
        constexpr std::array<std::string_view, 9> bars{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
        std::size_t step = 0;
        while (step + 1 < bars.size() && scale_.share_of(cost) * 400 >= (1U << step)) {
            ++step;
        }
        return {std::string(bars.at(step)), scale_.heat(cost)};
    }

    [[nodiscard]] std::string remarks_on(const profile::Site& site) const {
        std::string text = site.forms.empty() ? "" : " as " + describe_forms(site);
        if (const auto problem = specialisation_problem(profile_, site); !problem.empty()) {
            text += fmt::format(", {} ({} retries)", problem, grouped(site.retries));
        }
        return site.escapes == 0 ? text : text + ", " + counted(site.escapes, "escape");
    }

    void add_site(std::string_view indent, const profile::Site& site) {
        const std::string text =
            fmt::format("{}  @{} {}{}", indent, offsets_ ? std::to_string(site.offset) : "",
                        op_cell(profile_, site).text, remarks_on(site));
        std::vector<Cell> cells = row(site.self, site.self[Metric::ops], {{}, {}, {text}});
        for (Cell& cell : cells) {
            cell.style = cell.style == Style::plain ? Style::dim : cell.style;
        }
        table_.add(std::move(cells));
    }

    void add_call(std::string_view indent, const LineCall& call) {
        std::vector<std::string> figures;
        if (profile_.measured.calls) {
            figures.push_back(counted(call.count, "call"));
        }
        if (call.for_caller[scale_.metric] != 0) {
            figures.push_back(scale_.phrase(call.for_caller));
        }
        const std::string via =
            call.behind == no_index
                ? ""
                : fmt::format(", by {}", printable(profile_.functions[call.caller].name));
        const std::string text =
            fmt::format("{}{}{}{}", function_cell(profile_, call.callee).text, via,
                        figures.empty() ? "" : ": ", joined(figures, ", "));
        add_without_figures(
            {{}, {}, {.text = text, .style = Style::dim, .lead = fmt::format("{}  → ", indent)}});
    }

    const Scale& scale_;
    const Profile& profile_;
    const AnnotateOptions& options_;
    bool offsets_;
    Table table_;
};

class Annotator {
public:
    Annotator(const Profile& profile, const AnnotateOptions& options)
        : scale_{profile, has_sites(profile) ? site_metric_of(profile) : metric_of(profile)},
          options_(options), sources_(profile) {
        std::erase(scale_.others, Metric::samples);
        Kept kept(options.functions.empty() ? 0 : profile.functions.size());
        for (const Index function : options.functions) {
            kept[function] = true;
        }
        files_ = listings(profile, kept);
        std::erase_if(files_, [&](const Listing& listing) {
            return !options.files.empty() && std::ranges::count(options.files, listing.file) == 0;
        });
        std::ranges::stable_sort(files_, std::greater{}, [&](const Listing& listing) {
            return std::pair(!sources_.lines(listing.file).empty(), weight(listing.self));
        });
    }

    std::string render() {
        const bool only_hot = options_.functions.empty() && options_.files.empty() && !is_small();
        const std::vector<Numbers> chosen = only_hot ? hot_parts() : whole_parts();
        std::string text;
        for (std::size_t i = 0; i < files_.size(); ++i) {
            text += chosen[i].empty() ? "" : render_file(files_[i], chosen[i]);
        }
        if (only_hot) {
            text += '\n' + options_.terminal.paragraph(
                               "Cold code is left out: --function NAME and --file PATH show it.",
                               Style::dim);
        }
        return (text.empty() ? "\nNothing to show.\n" : text) + footnote_;
    }

private:
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> weight(const Cost& cost) const {
        return {cost[scale_.metric], cost[Metric::ops]};
    }

    std::size_t length_of(const Listing& listing) {
        return std::max(listing.lines.size(), sources_.lines(listing.file).size());
    }

    bool is_small() {
        std::size_t lines = 0;
        return std::ranges::all_of(files_, [&](const Listing& listing) {
            lines += length_of(listing);
            return lines <= small_program_lines;
        });
    }

    /// Adds the lines from `first` to `last` that have either text or figures.
    void choose(Numbers& numbers, const Listing& listing, std::uint64_t first, std::uint64_t last) {
        const std::uint64_t last_text =
            std::min<std::uint64_t>(last, sources_.lines(listing.file).size());
        for (std::uint64_t number = std::max<std::uint64_t>(first, 1); number <= last_text;
             ++number) {
            numbers.insert(static_cast<std::uint32_t>(number));
        }
        for (auto line = listing.lines.lower_bound(static_cast<std::uint32_t>(first));
             line != listing.lines.end() && line->first <= last; ++line) {
            numbers.insert(line->first);
        }
    }

    /// Each file whole, or the stretch of it that the chosen functions cover.
    std::vector<Numbers> whole_parts() {
        std::vector<Numbers> chosen(files_.size());
        for (std::size_t i = 0; i < files_.size(); ++i) {
            const auto& lines = files_[i].lines;
            if (options_.functions.empty()) {
                choose(chosen[i], files_[i], 0, no_index);
            } else if (scale_.profile.functions[options_.functions.front()].is_native) {
                for (const auto& [number, line] : lines) {
                    choose(chosen[i], files_[i], number, number);
                }
            } else { // One line more: the one that closes a function often has no ops.
                choose(chosen[i], files_[i], lines.begin()->first, lines.rbegin()->first + 1ULL);
            }
        }
        return chosen;
    }

    /// Leaves out a line that costs under a hundredth of the hottest.
    std::vector<Numbers> hot_parts() {
        struct Candidate {
            std::size_t listing;
            std::uint32_t number;
            Cost self;
        };
        std::vector<Candidate> candidates;
        for (std::size_t i = 0; i < files_.size(); ++i) {
            for (const auto& [number, line] : files_[i].lines) {
                candidates.push_back({i, number, line.self});
            }
        }
        std::ranges::stable_sort(candidates, std::greater{},
                                 [&](const Candidate& line) { return weight(line.self); });
        candidates.resize(std::min(candidates.size(), hot_lines));
        std::vector<Numbers> chosen(files_.size());
        for (const auto& [i, number, self] : candidates) {
            if (scale_.share_of(files_[i].self) >= main_file_share &&
                length_of(files_[i]) <= small_program_lines / 2) {
                choose(chosen[i], files_[i], 0, no_index);
            } else if (self != Cost{} &&
                       scale_.share_of(self) * 100 >= scale_.share_of(candidates.front().self)) {
                choose(chosen[i], files_[i], number - std::min(number, context_lines),
                       std::uint64_t{number} + context_lines);
            }
        }
        return chosen;
    }

    std::string render_file(const Listing& listing, const Numbers& numbers) {
        const bool has_source = !sources_.lines(listing.file).empty();
        Page page(scale_, options_, offsets_);
        std::uint32_t previous = 0;
        for (const std::uint32_t number : numbers) {
            if (has_source && previous != 0 && number != previous + 1) {
                page.add_gap();
            }
            previous = number;
            const std::string_view source = sources_.line(listing.file, number);
            if (const auto line = listing.lines.find(number); line != listing.lines.end()) {
                page.add_line(number, source, line->second);
            } else {
                page.add_idle_line(number, source);
            }
        }
        const Terminal& terminal = options_.terminal;
        footnote_ = footnote_.empty() ? page.table().footnote(terminal) : footnote_;
        const std::string title =
            fmt::format("{}: {}{}", place_cell(scale_.profile, listing.file, 0).text,
                        scale_.phrase(listing.self), has_source ? "" : ", source not available");
        return '\n' + terminal.paragraph(title, Style::bold) + page.table().render(terminal);
    }

    Scale scale_;
    const AnnotateOptions& options_;
    bool offsets_ = has_offsets(scale_.profile);
    Sources sources_;
    std::vector<Listing> files_; ///< Those with source first, and then the costliest.
    std::string footnote_;
};

} // namespace

std::string annotate(const Profile& profile, const AnnotateOptions& options) {
    if (options.ops) {
        require_sites(profile, "ops");
    }
    return Annotator(profile, options).render();
}

} // namespace opscope::reports
