#include "hosts/perl/names.hpp"

#include "hosts/perl/class_parts.hpp"
#include "hosts/perl/line_directives.hpp"
#include "hosts/perl/op_table.hpp"
#include "hosts/perl/op_tree.hpp"

namespace opscope::perl {
namespace {

std::string_view or_empty(const char* text) {
    return text ? text : "";
}

std::string text_of(const HEK* name) {
    return name ? utf8_of({HEK_KEY(name), static_cast<std::size_t>(HEK_LEN(name))},
                          HEK_UTF8(name) != 0)
                : "__ANON__";
}

/// A package loses its name when its stash is undefined.
std::string name_in(const HV* stash, std::string_view name) {
    return text_of(stash ? HvNAME_HEK(stash) : nullptr).append("::").append(name);
}

std::string_view text_of(const SV* scalar) {
    return scalar && SvPOK(scalar) ? std::string_view(SvPVX_const(scalar), SvCUR(scalar)) : "";
}

std::string file_of_eval(Session& session, const PERL_CONTEXT* eval) {
    std::string_view text = text_of(eval->blk_eval.cur_text);
    if (text.ends_with("\n;")) { // The parser's addition.
        text.remove_suffix(2);
    }
    std::string name = session.name_source(
        eval_at(or_empty(CopFILE(eval->blk_oldcop)), CopLINE(eval->blk_oldcop)), text);
    keep_redirected_lines(session, name, text, true);
    return name;
}

std::string first_file_in(const OP* root) {
    const COP* statement = place_ops(root).front().statement;
    return std::string(statement ? or_empty(CopFILE(statement)) : "");
}

Function& sub_named(Recorder& recorder, const std::string& name, std::string_view file,
                    std::uint32_t line, std::uint32_t variant) {
    std::string ns = "perl;" + name;
    for (std::size_t at = 0; (at = ns.find("::", at)) != std::string::npos;) {
        ns.replace(at, 2, ";");
    }
    if (name.ends_with("::__ANON__")) { // pprof text has no other place for a function's line.
        ns += "[" + std::to_string(line) + "]";
    }
    return recorder.function({name, file, line, ns, variant});
}

Function& define_sub(pTHX_ Recorder& recorder, CV* code) {
    auto definition = OpTable::instance().definition(CvROOT(code));
    if (!definition) { // It was compiled before we were loaded.
        const COP* first = place_ops(CvROOT(code)).front().statement;
        definition = {std::string(or_empty(CvFILE(code))), first ? CopLINE(first) : 0};
    }
    const std::string name =
        is_named_closure(code) ? name_in(CvSTASH(code), "__ANON__") : name_of_sub(aTHX_ code);
    const bool is_anonymous = name.ends_with("::__ANON__");
    return sub_named(recorder, name, definition->file, definition->line,
                     is_anonymous ? definition->ending : 0);
}

} // namespace

std::string name_of_sub(pTHX_ CV* code) {
    if (const std::string_view part = part_of_class(OwnMemory{}, code); !part.empty()) {
        return name_in(CvSTASH(code), part);
    }
    // Asking for the glob of a sub that has only a name would create one.
    const GV* glob = CvNAMED(code) ? nullptr : CvGV(code);
    return glob ? name_in(GvSTASH(glob), text_of(GvNAME_HEK(glob)))
                : name_in(CvSTASH(code), text_of(CvNAME_HEK(code)));
}

std::string file_being_compiled(pTHX_ Session& session, const OP* root) {
    // By the end of the sub, a `#line` may have named another file than the one that it starts in.
    const OP* first = root;
    while ((first->op_flags & OPf_KIDS) != 0) {
        first = cUNOPx(first)->op_first;
    }
    const bool is_statement = first->op_type == OP_NEXTSTATE || first->op_type == OP_DBSTATE;
    const std::string_view file = or_empty(CopFILE(is_statement ? cCOPx(first) : &PL_compiling));
    for (const PERL_SI* stack = PL_curstackinfo; stack; stack = stack->si_prev) {
        for (I32 index = stack->si_cxix; index >= 0; --index) {
            const PERL_CONTEXT* context = &stack->si_cxstack[index];
            if (CxREALEVAL(context)) {
                std::string name = file_of_eval(session, context);
                return is_eval_name(file) ? name : std::string(file); // `#line` may name another.
            }
            if (CxTYPE(context) == CXt_EVAL && !CxEVALBLOCK(context) && !is_eval_name(file)) {
                return std::string(file); // It is being required.
            }
        }
    }
    return std::string(file);
}

std::uint32_t ending_of_sub(pTHX) {
    const yy_parser* parser = PL_parser;
    if (!parser || !parser->bufptr || !parser->linestart) {
        return 1;
    }
    const auto lines = static_cast<std::uint32_t>(CopLINE(PL_curcop) - PL_subline);
    return (lines << 17 | static_cast<std::uint16_t>(parser->bufptr - parser->linestart) << 1) + 1;
}

Words<3> name_key(pTHX_ CV* code) {
    const GV* glob = CvNAMED(code) ? nullptr : CvGV(code);
    const HEK* name = glob ? GvNAME_HEK(glob) : CvNAME_HEK(code);
    return {word(name), name ? HEK_HASH(name) : 0, word(glob ? GvSTASH(glob) : CvSTASH(code))};
}

Function& define_closure(pTHX_ Recorder& recorder, const Function& anonymous, CV* code) {
    return sub_named(recorder, name_of_sub(aTHX_ code), anonymous.file, anonymous.line,
                     anonymous.variant);
}

Function& define_function(pTHX_ Recorder& recorder, const FrameWalk& frame) {
    OpTable::instance().add_tree(frame.root());
    const PERL_CONTEXT* context = frame.context();
    if (!context) {
        keep_redirected_lines(recorder.session(), or_empty(PL_origfilename));
        return recorder.function({"(top level)", or_empty(PL_origfilename), 1});
    }
    if (CxTYPE(context) != CXt_EVAL) {
        return define_sub(aTHX_ recorder, context->blk_sub.cv);
    }
    if (CxREALEVAL(context)) {
        return recorder.function({"(eval)", file_of_eval(recorder.session(), context), 1});
    }
    const std::string file = first_file_in(frame.root());
    keep_redirected_lines(recorder.session(), file);
    const std::string_view asked = text_of(context->blk_eval.old_namesv);
    return recorder.function(
        {loading_of(asked.empty() ? file : asked, CxOLD_OP_TYPE(context) == OP_DOFILE), file, 1});
}

} // namespace opscope::perl
