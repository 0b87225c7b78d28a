// Lets the sampler's thread see when the garbage collector runs. `gc.callbacks` would tell too, but
// the program can see what is in that list.
#pragma once

// Python's header must come first.
#include "hosts/python/vm.hpp"

#include "hosts/python/collector_fields.h"

namespace opscope::python {

class Collector {
public:
    /// It needs the GIL.
    Collector();

    /// False if this interpreter is not laid out as the one that the module was built for.
    bool is_visible() const { return is_visible_; }

    /// Any thread may ask. `state` is only compared.
    bool is_run_by(const PyThreadState* state) const;

private:
    CollectorFields fields_ = collector_fields();
    bool is_visible_ = false;
};

} // namespace opscope::python
