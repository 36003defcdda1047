// Turns derivatives by a table's looked-up values into derivatives by its nodes.
#pragma once

#include <manypaths/detail/autodiff/jet_context.hpp>

namespace mp::detail {

// A node at a corner of a table's cell, and each output's derivative by it.
template <int Outputs>
struct Corner {
  int node;
  double derivatives[Outputs];
};

// Shares each of a path's look-ups out among the corners of its cell. With one curve or surface, it
// keeps running sums for the nodes that it last met, since a path mostly stays in its cell or moves
// to the next. The nodes of a cell differ in whether their row and column are odd, which gives each
// a place.
template <int Outputs, int Axes, int OnlyTable>
struct CornerSums {
  static constexpr bool keeps = OnlyTable >= 0;
  static constexpr int count = 1 << Axes;

  // score(table, corners, chosen) is given the finished sums. `chosen` has a bit for each corner
  // that holds one.
  MP_FN void add(const NodesAround<Axes>& around, const double (&derivatives)[Outputs],
                 const auto& score) {
    int nodes[count]{};
    double weights[count];
    unsigned changed = 0;
    MP_UNROLL
    for (int corner = 0; corner < count; ++corner) {
      weights[corner] = 1;
      MP_UNROLL
      for (int axis = 0; axis < Axes; ++axis) {
        const int is_high = (corner >> axis ^ (keeps ? around.low[axis] : 0)) & 1;
        nodes[corner] += (is_high != 0 ? around.high[axis] : around.low[axis]) * around.pitch[axis];
        weights[corner] *= pick(is_high != 0, around.share[axis], 1 - around.share[axis]);
      }
      changed |= (!keeps || nodes[corner] != corners[corner].node ? 1U : 0U) << corner;
    }
    if constexpr (keeps) {
      score(OnlyTable, corners, changed);
    }
    MP_UNROLL
    for (int corner = 0; corner < count; ++corner) {
      corners[corner].node = nodes[corner];
      MP_UNROLL
      for (int output = 0; output < Outputs; ++output) {
        double& sum = corners[corner].derivatives[output];
        sum =
            fma(weights[corner], derivatives[output], pick((changed >> corner & 1) != 0, 0.0, sum));
      }
    }
    if constexpr (!keeps) {
      score(around.table, corners, changed);
    }
  }

  MP_FN void finish([[maybe_unused]] const auto& score) const {
    if constexpr (keeps) {
      score(OnlyTable, corners, (1U << count) - 1);
    }
  }

  Corner<Outputs> corners[count]{};
};

// Adds derivatives by nodes to a path's tally sums.
template <int Outputs, int Count>
class NodeScores {
 public:
  using Corners = Corner<Outputs>[Count];

  NodeScores() = default;

  // `tables` has MP_PULL_TABLE_NUMBERS for each [table][output].
  MP_FN NodeScores(const mp_scores& tallies, std::uint64_t* words, const double* tables)
      : words_(words),
        half_(tallies.sums),
        is_exclusive_(tallies.is_exclusive != 0),
        tables_(tables) {}

  // One table's numbers for each output.
  struct Targets {
    double units[Outputs];  // how many units a derivative of 1 adds
    std::uint32_t first_sum[Outputs];
  };

  [[nodiscard]] MP_FN Targets targets(int table) const {
    Targets own;
    MP_UNROLL
    for (int output = 0; output < Outputs; ++output) {
      own.units[output] = numbers_of(table, output)[MP_PULL_UNITS];
      own.first_sum[output] =
          static_cast<std::uint32_t>(numbers_of(table, output)[MP_PULL_FIRST_SUM]);
    }
    return own;
  }

  MP_FN void add_high(int table, int output, int node, std::int64_t high) const {
    sums_of(table, output).add_high(node, high);
  }

#ifdef __CUDA_ARCH__
  // All additions are under way before any carry is waited for.
  MP_FN void operator()(int table, const Corners& all, unsigned chosen) const {
    const Targets own = targets(table);
    std::int64_t units[Count][Outputs];
    std::uint64_t before[Count][Outputs];
    const auto for_each = [](const auto& visit) {
      MP_UNROLL
      for (int k = 0; k < Count * Outputs; ++k) {
        visit(k / Outputs, k % Outputs);
      }
    };
    for_each([&](int corner, int output) {
      units[corner][output] = (chosen >> corner & 1) != 0
                                  ? ordinary_units(table, output, all[corner], own.units[output])
                                  : 0;
    });
    for_each([&](int corner, int output) {
      const std::int64_t low = units[corner][output];
      std::uint64_t* word = words_ + (own.first_sum[output] + all[corner].node);
      before[corner][output] = low != 0 ? TallySums{}.fetch_add(word, low) : 0;
    });
    for_each([&](int corner, int output) {
      const std::int64_t low = units[corner][output];
      const bool carries = before[corner][output] + low < static_cast<std::uint64_t>(low);
      if (const std::int64_t high = (low >> 63) + (carries ? 1 : 0); high != 0) {
        add_high(table, output, all[corner].node, high);
      }
    });
  }
#else
  void operator()(int table, const Corners& all, unsigned chosen) const {
    for (; chosen != 0; chosen &= chosen - 1) {
      add(table, all[__builtin_ctz(chosen)]);
    }
  }
#endif

  MP_FN void add(int table, const Corner<Outputs>& corner) const {
    MP_UNROLL
    for (int output = 0; output < Outputs; ++output) {
      const double scale = numbers_of(table, output)[MP_PULL_UNITS];
      if (const std::int64_t units = ordinary_units(table, output, corner, scale); units != 0) {
        sums_of(table, output).add(corner.node, units, units >> 63);
      }
    }
  }

 private:
  [[nodiscard]] MP_FN const double* numbers_of(int table, int output) const {
    return tables_ + (table * Outputs + output) * MP_PULL_TABLE_NUMBERS;
  }

  [[nodiscard]] MP_FN TallySums sums_of(int table, int output) const {
    const double* own = numbers_of(table, output);
    return {words_ + static_cast<std::uint32_t>(own[MP_PULL_FIRST_SUM]), half_,
            static_cast<std::uint32_t>(own[MP_PULL_NODES]), is_exclusive_};
  }

  // Returns a derivative in whole units, for the caller to add. A very large or very small one is
  // added here instead, and the result is 0.
  [[nodiscard]] MP_FN std::int64_t ordinary_units(int table, int output,
                                                  const Corner<Outputs>& corner,
                                                  double scale) const {
    const double derivative = corner.derivatives[output];
    const double units = derivative * scale;
    if (has_ordinary_size(units)) {
      return nearest_integer(units);
    }
    if (derivative != 0 && numbers_of(table, output)[MP_PULL_NODES] != 0) {
      add_unusual(sums_of(table, output), corner.node, derivative, units);
    }
    return 0;
  }

  MP_OUTLINED_FN static void add_unusual(TallySums sums, int node, double derivative,
                                         double units) {
    sums.add_unusual(node, abs(derivative) < steepest_derivative ? derivative : infinity, units);
  }

  std::uint64_t* words_;
  std::uint32_t half_;
  bool is_exclusive_;
  const double* tables_;
};

}  // namespace mp::detail
