// Built for a processor that has no stubs, where the hosts then use their hooks.
#include "runcore/dispatch/stubs.hpp"

#include <stdexcept>

namespace opscope {

constexpr const char* other_processor = "the processor is not x86-64";

std::vector<Address> make_watching_stubs(const DispatchTable& /*table*/, Watcher /*watcher*/) {
    throw std::runtime_error(other_processor);
}

std::vector<Address> make_counting_stubs(const DispatchTable& /*table*/, const Places& /*places*/,
                                         std::span<const Treatment> /*treatments*/,
                                         bool /*times_ops*/) {
    throw std::runtime_error(other_processor);
}

} // namespace opscope
