// The parsing of what /proc says of a process.
#include "remote/proc_files.hpp"

#include <doctest/doctest.h>

namespace opscope::remote {
namespace {

TEST_CASE("the space that ends a list of groups does not put a process in root's group") {
    CHECK(status_numbers("Name:\tperl\nGroups:\t4 27 \nNSpid:\t9\n", "Groups") ==
          std::vector<long>{4, 27});
    CHECK(status_numbers("Name:\tperl\nGroups:\t \nNSpid:\t9\n", "Groups").empty());
}

TEST_CASE("a key that the status lacks has no numbers") {
    CHECK(status_numbers("Name:\tkthreadd\nTgid:\t2\n", "VmSize").empty());
}

} // namespace
} // namespace opscope::remote
