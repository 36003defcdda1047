// Means and their errors from exact sums, which are kept for each of a few groups of paths.
#pragma once

#include <array>

#include "stats/estimates.hpp"

namespace manypaths {

using GroupSizes = std::array<double, MP_SCORE_GROUPS>;
using GroupSums = std::array<WideSum, MP_SCORE_GROUPS>;

// If fewer groups than this have scored, a mean rests on some 20 paths or less.
inline constexpr double enough_groups = 16;

GroupSizes group_sizes(const Results& results);

// One scenario's sums, out of all of a run's.
class ScenarioSums {
 public:
  ScenarioSums(const Plan& plan, std::span<const WideSum> all, std::size_t scenario)
      : width_(plan.outputs.group_sums()),
        sums_(all.subspan(scenario * MP_SCORE_GROUPS * width_)) {}

  // Returns each group's total over the sums [first, first + count).
  [[nodiscard]] GroupSums at(std::size_t first, std::size_t count = 1) const;

  // Returns one sum's total over all groups.
  [[nodiscard]] double total(std::size_t index) const;

 private:
  std::size_t width_;
  std::span<const WideSum> sums_;
};

// The mean a path. Its `hits` counts the groups that scored.
Estimate estimate_from(const GroupSums& sums, const GroupSizes& sizes, double quantum);

// Returns that mean with a wider error where few groups have scored, and none where one or two
// have.
Estimate estimate_to_report(const GroupSums& sums, const GroupSizes& sizes, double quantum);

}  // namespace manypaths
