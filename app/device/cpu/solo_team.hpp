// A team of one thread; see device/team.hpp.
#pragma once

#include "core/wide_vectors.hpp"
#include "device/interaction.hpp"
#include "device/team.hpp"

namespace manypaths {

struct SoloTeam {
  static void each(std::size_t count, const auto& work) {
    for (std::size_t i = 0; i < count; ++i) {
      work(i);
    }
  }

  static void once(const auto& work) { work(); }

  static std::int64_t fold(std::size_t count, std::int64_t result, const auto& term,
                           const auto& join) {
    each(count, [&](std::size_t i) { result = join(result, term(i)); });
    return result;
  }

  static std::int64_t scan(std::size_t count, const auto& term, std::int64_t* sums) {
    std::int64_t sum = 0;
    each(count, [&](std::size_t i) { sums[i] = sum += term(i); });
    return sum;
  }

  [[nodiscard]] double sum(std::size_t count, const auto& term) const {
    double warps[warp_lanes]{};
    for (std::size_t warp = 0; warp < lanes / warp_lanes; ++warp) {
      double sums[warp_lanes]{};
      std::size_t first = warp * warp_lanes;
      for (; first + warp_lanes <= count; first += lanes) {
#pragma omp simd
        for (std::size_t lane = 0; lane < warp_lanes; ++lane) {
          sums[lane] += term(first + lane);
        }
      }
      for (std::size_t i = first; i < count; ++i) {
        sums[i - first] += term(i);
      }
      warps[warp] = fold_by_halves(sums);
    }
    return lanes > warp_lanes ? fold_by_halves(warps) : warps[0];
  }

  static double fold_by_halves(double* sums) {
    MP_UNROLL
    for (std::size_t half = warp_lanes / 2; half > 0; half /= 2) {
      for (std::size_t lane = 0; lane < half; ++lane) {
        sums[lane] += sums[lane + half];
      }
    }
    return sums[0];
  }

  std::size_t lanes;
};

template <class Task>
void run_island_task(const Task& task, std::uint32_t lanes, const mp_job& job,
                     const Island& island) {
  with_wide_vectors([&] { task(SoloTeam{lanes}, job, island); });
}

}  // namespace manypaths
