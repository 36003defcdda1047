// From derivatives by look-ups to derivatives by nodes.
#pragma once

#include <manypaths/detail/jet_context.hpp>

namespace mp::detail {

// Adds derivatives by nodes to a path's tally sums. With one curve or surface, it keeps a running
// sum for the four nodes that it last met, since a path mostly stays in its cell or moves to the
// next. The four nodes of a cell differ in whether their row and column are odd, which gives each a
// place.
template <int Outputs, int MostAxes, int OnlyTable>
class NodeScores {
 public:
  // `tables` has MP_PULL_TABLE_NUMBERS for each [table][output].
  MP_FN NodeScores(const mp_tallies& tallies, std::uint64_t* words, const double* tables)
      : tallies_(tallies), words_(words), tables_(tables) {}

  MP_FN void add(const NodesAround<MostAxes>& nodes, const double (&derivatives)[Outputs]) {
    MP_UNROLL
    for (int corner = 0; corner < 1 << MostAxes; ++corner) {
      int node = 0;
      double weight = 1;
      MP_UNROLL
      for (int axis = 0; axis < MostAxes; ++axis) {
        const bool is_high = ((corner >> axis ^ (keeps ? nodes.low[axis] : 0)) & 1) != 0;
        node += (is_high ? nodes.high[axis] : nodes.low[axis]) * nodes.pitch[axis];
        weight *= is_high ? nodes.share[axis] : 1 - nodes.share[axis];
      }
      if constexpr (keeps) {
        if (node != kept_nodes_[corner]) {
          flush(corner);
          kept_nodes_[corner] = node;
        }
      }
      MP_UNROLL
      for (int output = 0; output < Outputs; ++output) {
        if constexpr (keeps) {
          kept_[corner][output] = fma(weight, derivatives[output], kept_[corner][output]);
        } else {
          score(nodes.table, output, node, weight * derivatives[output]);
        }
      }
    }
  }

  MP_FN void finish() {
    if constexpr (keeps) {
      MP_UNROLL
      for (int corner = 0; corner < 1 << MostAxes; ++corner) {
        flush(corner);
      }
    }
  }

 private:
  static constexpr bool keeps = OnlyTable >= 0;
  static constexpr int places = keeps ? 1 << MostAxes : 1;

  MP_FN void flush(int corner) {
    MP_UNROLL
    for (int output = 0; output < Outputs; ++output) {
      score(OnlyTable, output, kept_nodes_[corner], kept_[corner][output]);
      kept_[corner][output] = 0;
    }
  }

  MP_FN void score(int table, int output, int node, double derivative) const {
    const double* own = tables_ + (table * Outputs + output) * MP_PULL_TABLE_NUMBERS;
    if (derivative == 0 || own[MP_PULL_NODES] == 0) {
      return;
    }
    const TallySums sums{words_ + static_cast<std::uint32_t>(own[MP_PULL_FIRST_SUM]), tallies_.sums,
                         static_cast<std::uint32_t>(own[MP_PULL_NODES]),
                         tallies_.is_exclusive != 0};
    if (const double units = derivative * own[MP_PULL_UNITS];
        is_smaller(units, 0x1p63) && !is_smaller(units, 512)) {
      const std::int64_t whole = nearest_integer(units);
      sums.add(node, whole, whole >> 63);
    } else {
      add_unusual(sums, node, abs(derivative) < steepest_derivative ? derivative : infinity, units);
    }
  }

  MP_OUTLINED_FN static void add_unusual(TallySums sums, int node, double derivative,
                                         double units) {
    sums.add_unusual(node, derivative, units);
  }

  const mp_tallies& tallies_;
  std::uint64_t* words_;
  const double* tables_;
  int kept_nodes_[places]{};
  double kept_[places][Outputs]{};
};

}  // namespace mp::detail
