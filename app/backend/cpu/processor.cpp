#include "backend/cpu/processor.hpp"

#include <hwy/targets.h>
#include <manypaths/abi.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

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

unsigned available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace manypaths
