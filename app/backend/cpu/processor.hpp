// What this machine's CPU offers.
#pragma once

#include <array>
#include <string>

namespace manypaths {

// Indexed by MP_SIMD_ level.
inline constexpr std::array<const char*, 3> simd_names{"scalar", "avx2", "avx512"};

int best_simd();
std::string processor_name();

}  // namespace manypaths
