#include "hosts/perl/spelling.hpp"

#include "hosts/perl/outside/names.hpp"

#include "hosts/perl/class_parts.hpp"

namespace opscope::perl::outside {
namespace {

std::string text_of(const Memory& memory, const HEK* name) {
    if (!name) {
        return "__ANON__";
    }
    const std::size_t size = memory.read(&name->hek_len);
    const auto* key = remote::at_offset<char>(name, offsetof(HEK, hek_key));
    // A key's flags follow its NUL.
    const bool is_utf8 = (memory.read(remote::at_offset<char>(key, size + 1)) & HVhek_UTF8) != 0;
    return utf8_of(memory.read_text(key, size), is_utf8);
}

const HEK* name_of_stash(const Memory& memory, const HV* stash) {
    HV head = stash ? memory.read(stash) : HV{};
    if (!SvOOK(&head)) {
        return nullptr;
    }
#if PERL_VERSION < 36
    XPVHV body = memory.read(head.sv_any); // `HvAUX` looks into it.
    head.sv_any = &body;
#endif
    const xpvhv_aux extra = memory.read(HvAUX(&head));
    return extra.xhv_name_count == 0 ? extra.xhv_name_u.xhvnameu_name
                                     : memory.read(extra.xhv_name_u.xhvnameu_names);
}

const XPVCV* body_of(const Memory& memory, const CV* code) {
    return memory.read(&code->sv_any);
}

const XPVGV* body_of(const Memory& memory, const GV* glob) {
    return memory.read(&glob->sv_any);
}

const HEK* name_of_glob(const Memory& memory, const GV* glob) {
    return glob ? memory.read(&body_of(memory, glob)->xiv_u.xivu_namehek) : nullptr;
}

} // namespace

std::string name_of_sub(const Memory& memory, const CV* code) {
    const XPVCV body = memory.read(body_of(memory, code));
    if (const std::string_view part = part_of_class(memory, code); !part.empty()) {
        return text_of(memory, name_of_stash(memory, body.xcv_stash)) + "::" + std::string(part);
    }
    const bool has_glob = (body.xcv_flags & CVf_NAMED) == 0;
    const GV* glob = has_glob ? body.xcv_gv_u.xcv_gv : nullptr;
    const HV* stash = glob ? memory.read(&body_of(memory, glob)->xnv_u.xgv_stash) : body.xcv_stash;
    return text_of(memory, name_of_stash(memory, stash)) +
           "::" + text_of(memory, has_glob ? name_of_glob(memory, glob) : body.xcv_gv_u.xcv_hek);
}

std::string file_of(const Memory& memory, const COP* statement) {
#ifdef USE_ITHREADS
    return memory.read_c_text(memory.read(&statement->cop_file));
#else
    // The file's glob is named `_<FILE`.
    const GV* glob = memory.read(&statement->cop_filegv);
    const auto* name =
        remote::at_offset<char>(name_of_glob(memory, glob), offsetof(HEK, hek_key) + 2);
    return memory.read_c_text(glob ? name : nullptr);
#endif
}

std::string text_of(const Memory& memory, const SV* scalar) {
    const SV head = scalar ? memory.read(scalar) : SV{};
    return SvPOK(&head)
               ? memory.read_text(head.sv_u.svu_pv,
                                  memory.read(&static_cast<const XPV*>(head.sv_any)->xpv_cur))
               : "";
}

const CV* sub_in(const Memory& memory, const SV* value) {
    SV head{};
    const auto read_head = [&](const void* address) {
        value = static_cast<const SV*>(address);
        return value && memory.copy(&head, value, sizeof head);
    };
    bool is_read = read_head(value);
    if (is_read && SvROK(&head)) {
        is_read = read_head(head.sv_u.svu_rv);
    }
    if (GP parts{}; is_read && isGV_with_GP(&head)) {
        is_read = memory.copy(&parts, head.sv_u.svu_gp, sizeof parts) && read_head(parts.gp_cv);
    }
    return is_read && SvTYPE(&head) == SVt_PVCV ? reinterpret_cast<const CV*>(value) : nullptr;
}

bool is_xs(const Memory& memory, const CV* code) {
    return (memory.read(&body_of(memory, code)->xcv_flags) & CVf_ISXSUB) != 0;
}

} // namespace opscope::perl::outside
