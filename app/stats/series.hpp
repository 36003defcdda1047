// What the reduction and the histograms read: values that lie in the memory of the processor that
// does the work. The CPU and the GPU share this code, so they give the same bits.
#pragma once

#include <cstdint>

#include "stats/moments.hpp"

namespace manypaths {

struct WeightedValue {
  double value;
  double weight = 1;
};

// One number a path; or the mean of that over each `group` of consecutive paths; or that of one
// member of each group.
struct Series {
  enum class Kind : std::uint8_t {
    value,       // a
    difference,  // (a - b) scale
    bend,        // (a - 2 middle + b) scale
    slope_gap,   // (a - b - 2 (inner_a - inner_b)) scale
    bend_gap,    // (a + b - 4 (inner_a + inner_b) + 6 middle) scale
    square_gap,  // ((a - b)^2 - (inner_a - inner_b)^2) scale
    product,     // (a - centre_a) (b - centre_b)
    above,       // max(a - centre_a, 0)
    below,       // max(centre_a - a, 0)
    is_above,    // 1 if a > centre_a, and otherwise 0
    is_below     // 1 if a < centre_a, and otherwise 0
  };

  const double* a;
  const double* b = nullptr;
  const double* middle = nullptr;
  const double* inner_a = nullptr;
  const double* inner_b = nullptr;
  const double* weight = nullptr;  // turns each of the last four kinds x into (x - centre_b) weight
  double centre_a = 0;
  double centre_b = 0;
  double scale = 1;
  std::uint64_t begin = 0;                // only the items from this one on count,
  std::uint64_t end = ~std::uint64_t{0};  // and only those before this one
  std::uint32_t group = 1;
  std::int32_t member = -1;
  Kind kind = Kind::value;

  [[nodiscard]] MP_FN bool is_plain() const { return kind == Kind::value && group == 1; }

  [[nodiscard]] MP_FN std::uint64_t items(std::uint64_t paths) const {
    return (paths + (member < 0 ? 0 : group - 1 - member)) / group;
  }

  // Not finite where the path has no finite value.
  [[nodiscard]] MP_FN double of_path(std::uint64_t path) const {
    switch (kind) {
      case Kind::difference:
        return (a[path] - b[path]) * scale;
      case Kind::bend:
        return ((a[path] - middle[path]) + (b[path] - middle[path])) * scale;
      case Kind::slope_gap:
        return ((a[path] - b[path]) - 2 * (inner_a[path] - inner_b[path])) * scale;
      case Kind::bend_gap:
        return (((a[path] - middle[path]) + (b[path] - middle[path])) -
                4 * ((inner_a[path] - middle[path]) + (inner_b[path] - middle[path]))) *
               scale;
      case Kind::square_gap: {
        const double outer = a[path] - b[path];
        const double inner = inner_a[path] - inner_b[path];
        return (outer - inner) * (outer + inner) * scale;
      }
      case Kind::product:
        return (a[path] - centre_a) * (b[path] - centre_b);
      case Kind::above:
        return weighted(mp::max(a[path] - centre_a, 0), path);
      case Kind::below:
        return weighted(mp::max(centre_a - a[path], 0), path);
      case Kind::is_above:
        return weighted(a[path] > centre_a ? 1 : 0, path);
      case Kind::is_below:
        return weighted(a[path] < centre_a ? 1 : 0, path);
      case Kind::value:
        break;
    }
    return a[path];
  }

  [[nodiscard]] MP_FN double weighted(double x, std::uint64_t path) const {
    return (weight != nullptr ? (x - centre_b) * weight[path] : x) + 0 * a[path];
  }

  // A group is summed about its first finite value, so that a large mean costs no accuracy. Its
  // weight is the square of its count of those, as in the variance of a ratio estimator.
  [[nodiscard]] MP_FN WeightedValue operator[](std::uint64_t item) const {
    if (group == 1) {
      return {of_path(item)};
    }
    if (member >= 0) {
      return {of_path(item * group + member)};
    }
    double first = 0;
    double sum = 0;
    double count = 0;
    for (std::uint64_t path = item * group; path < (item + 1) * group; ++path) {
      if (const double value = of_path(path); mp::is_finite(value)) {
        first = count == 0 ? value : first;
        sum += value - first;
        count += 1;
      }
    }
    return {first + sum / count, count * count};
  }
};

// A histogram has up to this many rising edges. Cell 2 i + 1 counts the values equal to edge i, and
// the even cells those between, so a value that many paths share is counted exactly.
inline constexpr std::uint32_t max_edges = 1344;
inline constexpr std::uint32_t histogram_cells = 2 * max_edges + 1;

// A cell's weight is the exact sum of weights that are rounded to floats. It has this many limbs,
// and limb i counts units of 2^(24 i - 149).
inline constexpr std::uint32_t weight_limbs = 12;

struct HistogramTask {
  const double* values;
  const double* edges;
  std::uint64_t* counts;
  std::uint32_t edge_count;
  const double* weights = nullptr;  // if there are any, [cell][limb] follows the counts
};

MP_FN std::uint32_t cell_of(double value, const double* edges, std::uint32_t edge_count) {
  std::uint32_t below = 0;
  for (std::uint32_t rest = edge_count; rest > 1; rest -= rest / 2) {
    below += edges[below + rest / 2] <= value ? rest / 2 : 0;
  }
  return 2 * below + (edges[below] <= value ? 1 : 0) + (edges[below] < value ? 1 : 0);
}

// Calls add(word, amount) to add a path's weight to a cell. A weight that is not above 0, or that
// no float can hold, adds nothing.
MP_FN void add_weight(const HistogramTask& task, std::uint64_t path, std::uint32_t cell,
                      const auto& add) {
  const double weight = task.weights[path];
  if (weight > 0 && weight < 0x1p127) {
    const std::uint32_t bits = mp::detail::float_bits(static_cast<float>(weight));
    const std::uint32_t place = (bits >> 23) - (bits >> 23 != 0 ? 1 : 0);
    const std::uint64_t units = std::uint64_t{bits - (place << 23)} << place % 24;
    std::uint64_t* limbs = task.counts + histogram_cells + cell * weight_limbs + place / 24;
    add(limbs, units & 0xffffff);
    add(limbs + 1, units >> 24);
  }
}

}  // namespace manypaths
