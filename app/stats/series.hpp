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
    product,     // (a - centre_a) (b - centre_b)
    above,       // max(a - centre_a, 0)
    below        // max(centre_a - a, 0)
  };

  const double* a;
  const double* b = nullptr;
  double centre_a = 0;
  double centre_b = 0;
  double scale = 1;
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
      case Kind::product:
        return (a[path] - centre_a) * (b[path] - centre_b);
      case Kind::above:
        return mp::max(a[path] - centre_a, 0) + 0 * a[path];
      case Kind::below:
        return mp::max(centre_a - a[path], 0) + 0 * a[path];
      case Kind::value:
        break;
    }
    return a[path];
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
inline constexpr std::uint32_t most_edges = 1344;
inline constexpr std::uint32_t histogram_cells = 2 * most_edges + 1;

struct HistogramTask {
  const double* values;
  const double* edges;
  std::uint64_t* counts;
  std::uint32_t edge_count;
};

MP_FN std::uint32_t cell_of(double value, const double* edges, std::uint32_t edge_count) {
  std::uint32_t below = 0;
  for (std::uint32_t rest = edge_count; rest > 1; rest -= rest / 2) {
    below += edges[below + rest / 2] <= value ? rest / 2 : 0;
  }
  return 2 * below + (edges[below] <= value ? 1 : 0) + (edges[below] < value ? 1 : 0);
}

}  // namespace manypaths
