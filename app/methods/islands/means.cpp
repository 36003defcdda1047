#include "methods/islands/means.hpp"

#include <algorithm>
#include <manypaths/math.hpp>

namespace manypaths {

// The deviations are scaled, since the squares of small probabilities would underflow.
IslandMean mean_of_islands(std::span<const double> values) {
  std::vector<double> known;
  std::ranges::copy_if(values, std::back_inserter(known), mp::is_finite);
  if (known.empty()) {
    return {mp::not_a_number(), mp::not_a_number(), 0};
  }
  const auto count = static_cast<double>(known.size());
  double shift = 0;
  for (const double value : known) {
    shift += (value - known[0]) / count;
  }
  const double mean = known[0] + shift;
  const double range = std::ranges::max(known) - std::ranges::min(known);
  double squares = 0;
  for (const double value : known) {
    const double deviation = range > 0 ? (value - mean) / range : 0;
    squares += deviation * deviation;
  }
  return {mean, count > 1 ? range * mp::sqrt(squares / count / (count - 1)) : mp::not_a_number(),
          count};
}

double variance_of_islands(std::span<const double> values) {
  const IslandMean finite = mean_of_islands(values);
  return finite.count > 1 ? finite.std_error * finite.std_error * finite.count : 0;
}

// A small sample of skewed numbers mostly misses its large ones, and then understates its spread.
// An island's likelihood is close to lognormal (Bérard, Del Moral and Doucet, 2014), so the
// variance v of the logarithms tells more: the mean of n has the log-variance log(1 + (e^v - 1) /
// n), as in Fenton (1960). The error is the larger of that and the sample's own.
IslandMean log_mean_of_islands(std::span<const double> logs) {
  const double top = std::ranges::max(logs);
  if (top == -mp::infinity) {
    return {top, mp::not_a_number(), static_cast<double>(logs.size())};
  }
  std::vector<double> shares(logs.size());
  std::ranges::transform(logs, shares.begin(), [&](double log) { return mp::exp(log - top); });
  const IslandMean share = mean_of_islands(shares);
  const double v = variance_of_islands(logs);
  const double lognormal =
      mp::sqrt(v < 700 ? mp::log1p(mp::expm1(v) / share.count) : v - mp::log(share.count));
  return {top + mp::log(share.mean),
          share.count > 1 ? std::max(share.std_error / share.mean, lognormal) : mp::not_a_number(),
          share.count};
}

// The error is that of the mean's logarithm, carried upwards, which is the side on which the truth
// lies when the mean is far off. A mean that is unsure by over a factor of e has none.
IslandMean skewed_mean_of_islands(std::span<const double> values) {
  IslandMean found = mean_of_islands(values);
  std::vector<double> logs(values.size());
  std::ranges::transform(values, logs.begin(), [](double value) { return mp::log(value); });
  if (const double error = log_mean_of_islands(logs).std_error; error > 0.15) {
    found.std_error = error < 1 ? found.mean * mp::expm1(2 * error) / 2 : mp::not_a_number();
  }
  return found;
}

double effective_islands(std::span<const double> values) {
  const double top = std::ranges::max(values);
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value / top;
    squares += value / top * (value / top);
  }
  return top > 0 ? sum * sum / squares : 0;
}

}  // namespace manypaths
