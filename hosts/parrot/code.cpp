#include "hosts/parrot/code.hpp"

#include "hosts/parrot/names.hpp"

#include <algorithm>

namespace opscope::parrot {
namespace {

using namespace std::string_view_literals;

/// These have as many further operands as their first, a signature, has elements.
constexpr std::array variadic_ops{"set_args"sv, "get_results"sv, "get_params"sv, "set_returns"sv};

constexpr std::array calling_ops{"invoke"sv,        "invokecc"sv,      "callmethod"sv,
                                 "callmethodcc"sv,  "tailcall"sv,      "tailcallmethod"sv,
                                 "load_bytecode"sv, "load_language"sv, "runinterp"sv};

/// Files change only between subs. After pbc_merge the table can seem to say otherwise.
std::string file_at(Interp* interp, const PackFile_ByteCode& segment, std::size_t offset) {
    if (!segment.debugs) {
        return "(unknown file)";
    }
    return text_of(interp, Parrot_pf_debug_pc_to_filename(interp, segment.debugs,
                                                          static_cast<opcode_t>(offset)));
}

std::size_t length_of(Interp* interp, const PackFile_ByteCode& segment, const opcode_t* pc) {
    const op_info_t& op = *segment.op_info_table[*pc];
    if (std::ranges::count(variadic_ops, op.name) == 0) {
        return op.op_count;
    }
    PMC* signature = segment.const_table->pmc.constants[pc[1]];
    return op.op_count + VTABLE_elements(interp, signature);
}

std::string annotation_value(Interp* interp, const PackFile_ConstTable& constants,
                             pf_ann_key_type_t type, opcode_t value) {
    if (type == PF_ANNOTATION_KEY_TYPE_INT) {
        return std::to_string(value);
    }
    // To ask a PMC for its text could run the program's code, so it goes by its type.
    return text_of(interp, type == PF_ANNOTATION_KEY_TYPE_STR
                               ? constants.str.constants[value]
                               : constants.pmc.constants[value]->vtable->whoami);
}

/// Each key has a run of (offset, value) pairs, in order, and a value holds until the next.
Annotations annotations_at(Interp* interp, const PackFile_ByteCode& segment, std::size_t offset) {
    Annotations found;
    const PackFile_Annotations* table = segment.annotations;
    for (opcode_t i = 0; table && i < table->num_keys; ++i) {
        const PackFile_Annotations_Key& key = table->keys[i];
        const opcode_t* pairs = table->base.data + 2 * key.start;
        UINTVAL passed = 0;
        for (UINTVAL end = key.len; passed < end;) {
            const UINTVAL middle = (passed + end) / 2;
            if (static_cast<std::size_t>(pairs[2 * middle + ANN_ENTRY_OFF]) <= offset) {
                passed = middle + 1;
            } else {
                end = middle;
            }
        }
        if (passed > 0) {
            const PackFile_ConstTable& constants = *segment.const_table;
            found[text_of(interp, constants.str.constants[key.name])] = annotation_value(
                interp, constants, key.type, pairs[2 * (passed - 1) + ANN_ENTRY_VAL]);
        }
    }
    return found;
}

} // namespace

void Code::count_frees_in(PackFile& file) {
    PackFile_Segment_destroy_func_t& destroy = file.PackFuncs[PF_BYTEC_SEG].destroy;
    static const PackFile_Segment_destroy_func_t parrots_own = destroy;
    destroy = [](Interp* interp, PackFile_Segment* segment) {
        ++frees_;
        parrots_own(interp, segment);
    };
}

void Code::look_up(PackFile_ByteCode& segment) {
    if (const std::size_t frees = frees_; frees != frees_seen_) {
        const Untimed scope = recorder_.untimed();
        frees_seen_ = frees;
        layouts_.clear();
    }
    last_segment_ = &segment;
    last_ = &layouts_[&segment];
    if (last_->data != segment.base.data || last_->size != segment.base.size) {
        const Untimed scope = recorder_.untimed();
        *last_ = {segment.base.data, segment.base.size};
        // Other code may have been here, and Parrot does not say when a segment moves.
        recorder_.forget(segment.base.data, segment.base.size * sizeof(opcode_t));
        count_frees_in(*segment.base.pf);
    }
}

std::uint32_t Code::line_at(Interp* interp, PackFile_ByteCode& segment, std::size_t offset) {
    Layout& layout = visit(segment);
    const std::size_t known_ops = segment.debugs ? segment.debugs->base.size : 0;
    while (layout.lines.size() <= offset && layout.ops < known_ops) {
        const opcode_t line = segment.debugs->base.data[layout.ops++];
        layout.lines.insert(layout.lines.end(),
                            length_of(interp, segment, layout.data + layout.lines.size()),
                            static_cast<std::uint32_t>(std::max<opcode_t>(line, 0)));
    }
    return offset < layout.lines.size() ? layout.lines[offset] : 0;
}

Function& Code::define(Interp* interp, const Sub& sub) {
    return recorder_.function({.name = full_name(interp, sub, Latin1::convert),
                               .file = file_at(interp, *sub.seg, sub.start_offs),
                               .line = line_at(interp, *sub.seg, sub.start_offs),
                               .ns = full_name(interp, sub, Latin1::keep)});
}

void Code::describe(Interp* interp, PackFile_ByteCode& segment, const opcode_t* pc,
                    SiteInfo& site) {
    const auto offset = static_cast<std::size_t>(pc - segment.base.data);
    const op_info_t& op = *segment.op_info_table[*pc];
    site.offset = static_cast<std::uint32_t>(offset);
    site.line = line_at(interp, segment, offset);
    site.op = op.name;
    site.kind = std::ranges::count(calling_ops, op.name) > 0 ? OpKind::call : OpKind::plain;
    site.annotations = annotations_at(interp, segment, offset);
}

} // namespace opscope::parrot
