// What this machine's CPU offers.
#pragma once

#include <array>
#include <string>
#include "device/resources.hpp"

namespace manypaths {

// Indexed by MP_SIMD_ level.
inline constexpr std::array<const char*, 3> simd_names{"scalar", "avx2", "avx512"};

int best_simd();
// The level that a run has chosen, or else the best.
inline int instruction_set(const ResourceChoices& resources) {
  return resources.simd >= 0 ? resources.simd : best_simd();
}

const std::string& processor_name();

}  // namespace manypaths
