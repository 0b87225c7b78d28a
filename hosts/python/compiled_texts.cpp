#include "hosts/python/compiled_texts.hpp"

#include "hosts/python/names.hpp"

namespace opscope::python {
namespace {

constexpr std::size_t most_waiting = 256;

Frame* caller() {
    return started(current_frame(PyThreadState_Get()));
}

std::string place_of(const Frame& frame) {
    PyCodeObject* code = code_of(frame);
    const auto offset = static_cast<int>((pc_of(frame) - bytecode_of(code)) * sizeof(Unit));
    return text_of(code->co_filename) + ":" + std::to_string(PyCode_Addr2Line(code, offset));
}

} // namespace

void CompiledTexts::compiling(PyObject* source, PyObject* file) {
    // A source that is no bytes is a syntax tree, whose text may have come just before.
    if (!PyUnicode_Check(file) || !PyBytes_Check(source)) {
        return;
    }
    const std::string name = text_of(file);
    if (by_file_.size() >= most_waiting) {
        by_file_.clear();
    }
    Latest& latest = by_file_[name];
    // The importer of zip files compiles each module twice.
    const bool is_repeat = latest.untaken > 0 && latest.text.text == PyBytes_AS_STRING(source) &&
                           !name.starts_with('<');
    latest.untaken += is_repeat ? 0 : 1;
    latest.frame = caller();
    latest.pc = latest.frame ? pc_of(*latest.frame) : nullptr;
    latest.text = {latest.frame ? name + " (" + place_of(*latest.frame) + ")" : name,
                   PyBytes_AS_STRING(source)};
}

std::optional<CompiledTexts::Text> CompiledTexts::take(const PyCodeObject* code) {
    auto node = by_file_.extract(text_of(code->co_filename));
    if (!node) {
        return std::nullopt;
    }
    Latest& latest = node.mapped();
    const Frame* frame = caller();
    const bool in_one_call = frame == latest.frame && (!frame || pc_of(*frame) == latest.pc);
    if (!in_one_call && latest.untaken > 1) {
        return std::nullopt;
    }
    return std::move(latest.text);
}

} // namespace opscope::python
