#include "device/cpu/processor.hpp"

#include <hwy/targets.h>
#include <manypaths/abi.h>

#include <fstream>

#include "core/text.hpp"

namespace manypaths {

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
    for (std::string line; std::getline(info, line);) {
      if (line.starts_with("model name")) {
        return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
      }
    }
    return "CPU";
  }();
  return name;
}

}  // namespace manypaths
