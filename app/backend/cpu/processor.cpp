#include "backend/cpu/processor.hpp"

#include <hwy/targets.h>
#include <manypaths/abi.h>

#include <fstream>

#include "core/text.hpp"

namespace manypaths {

int best_simd() {
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) {
    return MP_SIMD_AVX512;
  }
  return (targets & HWY_AVX2) != 0 ? MP_SIMD_AVX2 : MP_SIMD_SCALAR;
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) {
      return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
    }
  }
  return "CPU";
}

}  // namespace manypaths
