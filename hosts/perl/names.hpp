// Names Perl's code: subs, loaded files and the text of string evals.
#pragma once

#include "runcore/session/session.hpp"

#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl {

/// `Package::name`. It runs no Perl code and allocates nothing of Perl's.
std::string name_of_sub(pTHX_ CV* code);

/// The file of the sub that has just been compiled. Perl numbers every eval anew, so those are
/// named by place and text.
std::string file_being_compiled(pTHX_ Session& session, const OP* root);

/// For `Definition`: how far the parser has come since the start of the sub that it has just read.
std::uint32_t ending_of_sub(pTHX);

/// Whether it is a closure that has a name. Others of the same code may have other names, as
/// Moose's wrappers do.
inline bool is_named_closure(const CV* code) {
    return (CvFLAGS(code) & (CVf_CLONED | CVf_ANON)) == CVf_CLONED;
}

/// What tells the names of such closures apart.
Words<3> name_key(pTHX_ CV* code);

/// `anonymous`, under the name of one of its closures.
Function& define_closure(pTHX_ Recorder& recorder, const Function& anonymous, CV* code);

/// For a named closure, it is the function that `define_closure` takes.
Function& define_function(pTHX_ Recorder& recorder, const FrameWalk& frame);

} // namespace opscope::perl
