// Generator::curand, for host and device. The including file brings in curand_kernel.h.
#pragma once

#include <cstdint>

namespace manypaths {

// Normal n of a path is half n % 2 of its pair n / 2 from curand_normal2_double, and each pair
// takes four words. So a spare normal carries into the next step.
QUALIFIERS void draw_curand_normals(std::uint64_t seed, std::uint64_t path, std::uint64_t first,
                                    std::uint64_t count, double* normals, std::uint64_t stride) {
  curandStatePhilox4_32_10_t state;
  curand_init(seed, path, first / 2 * 4, &state);
  for (std::uint64_t n = first / 2 * 2; n < first + count; n += 2) {
    const double2 pair = curand_normal2_double(&state);
    if (n >= first) {
      normals[(n - first) * stride] = pair.x;
    }
    if (n + 1 < first + count) {
      normals[(n + 1 - first) * stride] = pair.y;
    }
  }
}

}  // namespace manypaths
