#include "hosts/lua/functions.hpp"

#include "hosts/lua/called_name.hpp"
#include "hosts/lua/names.hpp"
#include "runcore/session/session.hpp"

#include <algorithm>
#include <span>

namespace opscope::lua {
namespace {

std::string parameters_of(const Proto& proto) {
    std::string names;
    for (int i = 0; i < std::min<int>(proto.parameters, proto.local_count); ++i) {
        names.append(proto.locals[i].name->text()).push_back(',');
    }
    return names;
}

/// The source decides where it can, so that a name is the same in every mode and for every caller.
std::string name_of(Fiber& fiber, const Call& call, std::string_view line) {
    std::vector<Definition> fitting = definitions_in(line);
    if (fitting.size() > 1) {
        const std::string parameters = parameters_of(call.proto());
        std::erase_if(fitting, [&](const auto& each) { return each.parameters != parameters; });
    }
    if (fitting.size() == 1) {
        return fitting[0].name;
    }
    const std::string_view called_as = called_name(fiber, call);
    if (called_as.empty()) {
        return {};
    }
    const auto same = std::ranges::find_if(fitting, [&](const Definition& each) {
        return each.name.substr(each.name.find_last_of(".:") + 1) == called_as;
    });
    return same == fitting.end() ? std::string(called_as) : same->name;
}

/// Lua keeps no columns, and stripped code has not even a file, so this goes by what the code does.
std::uint32_t variant_of(const Proto& proto) {
    const std::hash<std::string_view> hash;
    std::uint64_t sum =
        hash({reinterpret_cast<const char*>(proto.code), proto.size * sizeof(Instruction)});
    for (const Value& constant : std::span(proto.constants, proto.constant_count)) {
        const std::uint64_t part =
            constant.is(LUA_TSTRING)   ? hash(static_cast<const String*>(constant.pointer)->text())
            : constant.is(LUA_TNUMBER) ? static_cast<std::uint64_t>(constant.bits)
                                       : 0;
        sum = WordsHash{}(Words<2>{sum, part});
    }
    return static_cast<std::uint32_t>(sum) | 1;
}

} // namespace

std::string_view Functions::Chunk::line(int number) {
    if (line_starts.empty()) {
        // Lua ends a line at CR, LF or a pair of the two.
        for (std::size_t at = 0; at < text.size(); ++at) {
            line_starts.push_back(static_cast<std::uint32_t>(at));
            at = std::min(text.find_first_of("\r\n", at), text.size() - 1);
            at += text[at] + text[at + 1] == '\r' + '\n' ? 1 : 0;
        }
        line_starts.push_back(static_cast<std::uint32_t>(text.size()));
    }
    const auto index = static_cast<std::size_t>(number);
    if (number < 1 || index >= line_starts.size()) {
        return {};
    }
    return std::string_view(text).substr(0, line_starts[index]).substr(line_starts[index - 1]);
}

Functions::Chunk& Functions::chunk_of(Fiber& fiber, const Call& call) {
    const Proto& proto = call.proto();
    Chunk& chunk = chunks_[proto.source];
    if (chunk.functions++ > 0) {
        return chunk;
    }
    const std::string_view source = proto.source ? proto.source->text() : "=?";
    if (source.starts_with('@') || source.starts_with('=')) {
        chunk.file = source.substr(1);
        chunk.text = source[0] == '@' ? recorder_.session().source_text(chunk.file) : "";
    } else {
        chunk.file = recorder_.session().name_source(fiber.info(call, "S").short_src, source);
        chunk.text = source;
    }
    return chunk;
}

Function& Functions::define(Fiber& fiber, const Call& call) {
    const Proto& proto = call.proto();
    if (const auto found = known_.find(proto.code); found != known_.end()) {
        return *found->second.function;
    }
    Chunk& chunk = chunk_of(fiber, call);
    std::string name =
        proto.first_line == 0 ? "main chunk" : name_of(fiber, call, chunk.line(proto.first_line));
    if (name.empty()) {
        name = anonymous_name(chunk.file, proto.first_line);
    }
    Function& function =
        recorder_.function({name,
                            chunk.file,
                            static_cast<std::uint32_t>(proto.first_line),
                            {},
                            chunk.file.ends_with(truncated_name) ? 0 : variant_of(proto)});
    known_[proto.code] = {&proto, &function};
    return function;
}

const Functions::Known* Functions::around(const Instruction* pc) const {
    const auto after = known_.upper_bound(pc);
    const Known* known = after == known_.begin() ? nullptr : &std::prev(after)->second;
    return known && known->proto->holds(pc) ? known : nullptr;
}

// Lua has already freed the arrays that the block points to, so only their addresses are used.
void Functions::forget(const Proto* block) {
    const auto found = known_.find(block->code);
    if (found == known_.end() || found->second.proto != block) {
        return;
    }
    known_.erase(found);
    // The wrapper knows an op by the address after it.
    recorder_.forget(block->code, block->size * sizeof(Instruction) + 1);
    recorder_.forget(block, 1);
    if (const auto chunk = chunks_.find(block->source); --chunk->second.functions == 0) {
        chunks_.erase(chunk);
    }
}

} // namespace opscope::lua
