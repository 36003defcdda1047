#include "stats/group_estimates.hpp"

#include <cmath>
#include <manypaths/detail/model/score_groups.hpp>

#include "stats/reduce.hpp"
#include "stats/skew_allowance.hpp"

namespace manypaths {

GroupSums ScenarioSums::at(std::size_t first, std::size_t count) const {
  GroupSums sums{};
  for (std::size_t group = 0; group < sums.size(); ++group) {
    for (const WideSum& sum : sums_.subspan(group * width_ + first, count)) {
      sums[group] += sum;
    }
  }
  return sums;
}

double ScenarioSums::total(std::size_t index) const {
  WideSum all;
  for (const WideSum& sum : at(index)) {
    all += sum;
  }
  return all.value();
}

GroupSizes group_sizes(const Results& results) {
  const mp_scores grouping = results.plan.score_grouping();
  const std::uint64_t unit = grouping.unit;
  const std::uint64_t cycle = unit * MP_SCORE_GROUPS;
  // Whole cycles give each group the same, unless they are shuffled.
  const std::uint64_t cycles = grouping.is_shuffled != 0 ? 0 : results.paths() / cycle;
  GroupSizes sizes{};
  sizes.fill(static_cast<double>(cycles * unit));
  for (std::uint64_t done = cycles * cycle; done < results.paths();) {
    const std::uint64_t path = results.first_path() + done;
    const std::uint64_t count = std::min(unit - path % unit, results.paths() - done);
    sizes.at(mp::detail::score_group(path, grouping.unit, grouping.is_shuffled != 0)) +=
        static_cast<double>(count);
    done += count;
  }
  return sizes;
}

// A group of n paths has a mean of variance s^2 / n, so s^2 is the sum of n (its mean - the mean)^2
// over the groups, divided by one less than their count.
Estimate estimate_from(const GroupSums& sums, const GroupSizes& sizes, double quantum) {
  WideSum total;
  double paths = 0;
  Estimate estimate{0, 0, 0};
  for (std::size_t group = 0; group < sums.size(); ++group) {
    total += sums[group];
    paths += sizes[group];
    estimate.units += sizes[group] > 0 ? 1 : 0;
    estimate.hits += sums[group] != WideSum{} ? 1 : 0;
  }
  const double mean = total.value() / paths;
  double squares = 0;
  for (std::size_t group = 0; group < sums.size(); ++group) {
    const double gap = sizes[group] > 0 ? sums[group].value() / sizes[group] - mean : 0;
    squares += sizes[group] * gap * gap;
  }
  estimate.mean = mean * quantum;
  estimate.std_error = estimate.units > 1
                           ? std::sqrt(squares / (estimate.units - 1) / paths) * quantum
                           : mp::not_a_number();
  return estimate;
}

Estimate estimate_to_report(const GroupSums& sums, const GroupSizes& sizes, double quantum) {
  Estimate estimate = estimate_from(sums, sizes, quantum);
  if (estimate.hits > 0 && estimate.hits < enough_groups) {
    std::array<double, MP_SCORE_GROUPS> means{};
    for (std::size_t group = 0; group < means.size(); ++group) {
      means[group] =
          sums[group].value() / sizes[group];  // NaN for an empty group, which is skipped
    }
    estimate.std_error *= skew_allowance(reduce_leaf({.a = means.data()}, 0, means.size()));
  }
  return estimate;
}

}  // namespace manypaths
