#include "runcore/record/clock.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>

namespace {

bool trusts(const char* current, const char* available) {
    std::string folder = std::filesystem::temp_directory_path() / "opscope-test-XXXXXX";
    REQUIRE(mkdtemp(folder.data()) != nullptr);
    std::ofstream(folder + "/current_clocksource") << current << '\n';
    std::ofstream(folder + "/available_clocksource") << available << " \n";
    const bool trusted = opscope::kernel_trusts_tsc(folder);
    std::filesystem::remove_all(folder);
    return trusted;
}

} // namespace

TEST_CASE("the processor's counter is used only where the kernel trusts it") {
    CHECK(trusts("tsc", "tsc hpet acpi_pm"));
    CHECK(trusts("kvm-clock", "kvm-clock tsc acpi_pm"));
    CHECK_FALSE(trusts("kvm-clock", "kvm-clock acpi_pm"));
    CHECK_FALSE(trusts("hpet", "hpet acpi_pm"));
    CHECK_FALSE(trusts("acpi_pm", "acpi_pm tsc"));
    CHECK_FALSE(trusts("tsc-early", "tsc-early"));
    CHECK_FALSE(opscope::kernel_trusts_tsc("/nowhere"));
}
