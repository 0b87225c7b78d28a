// The emitter that writes nothing, which shows what measuring alone costs.
#pragma once

#include "emitters/emitter.hpp"

namespace opscope {

class NoneEmitter final : public Emitter {
public:
    void define(Function& function) override { function.prepared = this; }
    void define(Site& site) override { site.prepared = this; }
    void enter(Function& /*function*/, const Site* /*from*/, Entry /*entry*/) override {}
    void leave() override {}
    void op(const Site& /*site*/, Nanoseconds /*time*/) override {}
    void escape(const Site& /*site*/) override {}
    void end_runloop() override {}
};

} // namespace opscope
