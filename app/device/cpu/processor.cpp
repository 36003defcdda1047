#include "device/cpu/processor.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <manypaths/abi.h>

#include <fstream>
#include <map>

#include "core/text.hpp"

namespace manypaths {
namespace {

// On Arm, Linux gives numbers in place of a name. Those named here are the cores of servers.
std::string arm_core_name(std::string_view implementer, std::string_view part) {
  const std::map<std::string_view, std::string_view> neoverse{{"0xd0c", "N1"}, {"0xd49", "N2"},
                                                              {"0xd8e", "N3"}, {"0xd40", "V1"},
                                                              {"0xd4f", "V2"}, {"0xd84", "V3"}};
  return implementer == "0x41" && neoverse.contains(part)
             ? fmt::format("Arm Neoverse {}", neoverse.at(part))
             : fmt::format("Arm part {} of implementer {}", part, implementer);
}

}  // namespace

int best_simd() {
  // In a virtual machine, asking the processor takes as long as a small run.
  static const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) {
    return MP_SIMD_AVX512;
  }
  return (targets & HWY_AVX2) != 0 ? MP_SIMD_AVX2 : MP_SIMD_SCALAR;
}

const std::string& processor_name() {
  static const std::string name = []() -> std::string {
    std::ifstream info("/proc/cpuinfo");
    std::string implementer;
    for (std::string line; std::getline(info, line);) {
      const std::string_view value = trim(std::string_view(line).substr(line.find(':') + 1));
      if (line.starts_with("model name")) {
        return std::string(value);
      }
      if (line.starts_with("CPU implementer")) {
        implementer = value;
      } else if (line.starts_with("CPU part")) {
        return arm_core_name(implementer, value);
      }
    }
    return "CPU";
  }();
  return name;
}

}  // namespace manypaths
