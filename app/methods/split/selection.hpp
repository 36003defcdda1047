// One generation of adaptive multilevel splitting (Cérou and Guyader, 2007), for an island whose
// paths have all ended. The level is the median of their best scores. Every path at or below it,
// ties included, becomes a copy of one above it, which keeps the estimate unbiased (Bréhier,
// Gazeau, Goudenège, Lelièvre and Rousset, 2016).
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/random/counters.hpp>

#include "device/team.hpp"

namespace manypaths {

// Splitting's record has these numbers, and then the probability of each of the score's levels.
namespace split_record {
inline constexpr std::size_t generations = 0;
inline constexpr std::size_t weight = 1;    // the product of the shares that survived
inline constexpr std::size_t level = 2;     // the latest
inline constexpr std::size_t reported = 3;  // how many of the probabilities are known
inline constexpr std::size_t has_ended = 4;
inline constexpr std::size_t failed = 5;
inline constexpr std::size_t path_steps = 6;
inline constexpr std::size_t probabilities = 7;
}  // namespace split_record

struct Selection {
  static constexpr std::size_t scratch_rows = 2;

  // An island ends at this weight, which keeps its generations within their bits of a path's
  // number.
  static constexpr double least_weight = 1e-280;

  double* records;       // [island][scenario][record]
  const double* levels;  // to report, of which the last is the goal
  std::uint64_t level_count;
  std::uint64_t state_rows;

  MP_FN void operator()(const auto& team, const mp_job& job, const Island& island) const {
    namespace field = split_record;
    const std::uint32_t count = island.size;
    double* const record = records + island.place * (field::probabilities + level_count);
    const auto row = [&](int which) { return job.outputs + which * job.stride + island.entry; };
    const std::uint8_t* const status = job.status + island.entry;
    const double generation = record[field::generations];
    const double weight = generation == 0 ? 1 : record[field::weight];
    auto reported = static_cast<std::uint64_t>(record[field::reported]);
    if (record[field::has_ended] != 0) {
      return;
    }
    const std::int64_t work = total(team, count, [&](std::uint32_t i) {
      return static_cast<std::int64_t>(row(MP_SPLITTING_WORK)[i]);
    });
    team.once([&] { record[field::path_steps] = static_cast<double>(work); });
    if (total(team, count, [&](std::uint32_t i) { return status[i] == MP_RUNNING; }) > 0) {
      return;
    }

    const double* const best = row(MP_SPLITTING_BEST);
    const double goal = levels[level_count - 1];
    const double level = weighted_quantile(
        team, count, [&](std::uint32_t i) { return best[i] < goal ? best[i] : goal; },
        [](std::uint32_t /*i*/) { return std::int64_t{1}; }, count / 2);
    for (; reported < level_count && levels[reported] <= level; ++reported) {
      const std::int64_t above =
          total(team, count, [&](std::uint32_t i) { return best[i] >= levels[reported]; });
      team.once([&] { record[field::probabilities + reported] = weight * above / count; });
    }
    const std::int64_t failed = total(team, count, [&](std::uint32_t i) {
      return (status[i] == MP_FAILED) & (row(MP_SPLITTING_GENERATION)[i] == generation);
    });
    auto* const ranks = island.row<std::int64_t>(0);
    const std::int64_t survivors =
        team.scan(count, [&](std::uint32_t i) { return best[i] > level; }, ranks);
    const bool ends = level == goal || survivors == 0 || weight < least_weight;
    team.once([&] {
      record[field::generations] += ends ? 0 : 1;
      record[field::weight] = weight * survivors / count;
      record[field::level] = level;
      record[field::reported] = static_cast<double>(reported);
      record[field::has_ended] = ends ? 1 : 0;
      record[field::failed] += static_cast<double>(failed);
    });
    if (ends) {
      return;
    }

    auto* const parents = island.row<std::int64_t>(1);
    team.each(count, [&](std::uint32_t i) {
      if (best[i] > level) {
        parents[ranks[i] - 1] = i;
      }
    });
    const mp::Philox philox(job.seed);
    team.each(count, [&](std::uint32_t i) {
      if (best[i] > level) {
        return;
      }
      const std::uint64_t word = philox(mp::counter(island.first_path + i, mp::Purpose::resampling,
                                                    static_cast<std::uint32_t>(generation)))
                                     .word[0];
      const std::int64_t parent = parents[word * survivors >> 32];
      for (std::uint64_t number = 0; number < state_rows; ++number) {
        job.state[number * job.stride + island.entry + i] = row(MP_SPLITTING_ROWS + number)[parent];
      }
      job.status[island.entry + i] = MP_RUNNING;
      job.steps_taken[island.entry + i] =
          static_cast<std::int64_t>(row(MP_SPLITTING_BRANCH_STEP)[parent]);
      row(MP_SPLITTING_BEST)[i] = row(MP_SPLITTING_BRANCH_SCORE)[parent];
      row(MP_SPLITTING_GENERATION)[i] = generation + 1;
      row(MP_SPLITTING_PARENT)[i] = static_cast<double>(parent - i);
      row(MP_SPLITTING_THRESHOLD)[i] = level;
    });
  }
};

}  // namespace manypaths
