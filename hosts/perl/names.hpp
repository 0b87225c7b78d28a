// Names Perl's code: subs, loaded files and the text of string evals.
#pragma once

#include "runcore/session/session.hpp"

#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl {

/// `Package::name`. It runs no Perl code and allocates nothing of Perl's.
std::string name_of_sub(pTHX_ CV* code);

/// The file being compiled. Perl numbers every eval anew, so those are named by place and text.
std::string file_being_compiled(pTHX_ Session& session);

Function& define_function(pTHX_ Recorder& recorder, const FrameWalk& frame);

} // namespace opscope::perl
