#include "stats/summary.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <utility>

#include "stats/reduce.hpp"

namespace manypaths {
namespace {

double defined(bool enough, double value) {
  return enough && !std::isnan(value) ? value : mp::not_a_number();
}

double variance_of(const Moments& moments) {
  return defined(moments.count > 1, moments.squares / (static_cast<double>(moments.count) - 1));
}

}  // namespace

Summary summarise(const Moments& values, const Moments& units) {
  const bool any = values.count > 0;
  return {defined(any, values.mean_high + values.mean_low), variance_of(values),
          defined(any, std::sqrt(variance_of(units) / static_cast<double>(units.count))),
          defined(any, values.min), defined(any, values.max)};
}

Moments means_of_replicates(std::span<const Moments> replicates) {
  Moments means;
  for (const Moments& replicate : replicates) {
    if (replicate.count > 0) {
      means = merge(means, {.count = 1,
                            .weight = 1,
                            .mean_high = replicate.mean_high,
                            .mean_low = replicate.mean_low});
    }
  }
  return means;
}

Moments ratio_units(const Moments& values, Moments groups) {
  if (groups.count > 0) {
    const double gap = mean_gap(values, groups);
    const double size = values.weight / static_cast<double>(groups.count);
    groups.squares = (groups.squares + groups.weight * gap * gap) / (size * size);
  }
  return groups;
}

double effective_hits(const Moments& moments) {
  if (!(moments.min < moments.max)) {
    return 0;
  }
  const auto count = static_cast<double>(moments.count);
  const double distance = std::min((moments.mean_high - moments.min) + moments.mean_low,
                                   (moments.max - moments.mean_high) - moments.mean_low);
  const double share = 1 / (1 + moments.squares / moments.weight / distance / distance);
  return share < 0.25 ? share * count : count;
}

double margin_95(double std_error, double units) {
  if (!(units >= 2 && units < mp::infinity)) {
    return mp::not_a_number();
  }
  // The quantile is slow, and most outputs of a run have the same units.
  thread_local std::pair<double, double> last;
  if (auto& [last_units, scaled] = last; units != last_units) {
    // Boost calls libm, whose last bits vary between machines. Rounding removes them.
    scaled = std::round(quantile(boost::math::students_t(units - 1), 0.975) * 0x1p30);
    last_units = units;
  }
  return std_error * last.second * 0x1p-30;
}

Summary summary_of(std::span<const double> values) {
  const Moments moments = reduce_leaf({.a = values.data()}, 0, values.size());
  return summarise(moments, moments);
}

}  // namespace manypaths
