// The context of a model's adjoint code. A look-up in a wanted table is one more input of the step,
// whose derivative is afterwards shared out among the nodes around it.
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/detail/autodiff/jet_functions.hpp>
#include <manypaths/detail/model/context.hpp>
#include <utility>

#ifdef __CUDACC__
#include <manypaths/detail/cuda/lookup.cuh>
#endif

namespace mp::detail {

// Where a look-up fell. On each axis, it lies `share` of the way from one node to another.
template <int MostAxes>
struct NodesAround {
  int table = 0;
  int low[MostAxes]{};
  int high[MostAxes]{};
  int pitch[MostAxes]{};  // from a node's number to that of its neighbour on the axis
  double share[MostAxes]{};
};

// Seeds the look-ups [first, first + Count) of one call of the model as the Jets' directions [0,
// Count), and notes where they fell.
template <int Count, int MostAxes>
struct SeededLookups {
  using Nodes = NodesAround<MostAxes>;

  MP_FN void take(Jet& value, const Nodes& found) {
    MP_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (seen - first == k) {
        value.seed(k);
        nodes[k] = found;
      }
    }
    ++seen;
  }

  int first = 0;
  int seen = 0;
  Nodes nodes[Count > 0 ? Count : 1]{};
};

// `Guided` is as in interpolation.hpp.
template <class Context, class Lookups, std::uint64_t Wanted, bool Guided>
class JetContext : public Context {
 public:
  MP_FN JetContext(const Context& context, Lookups& lookups)
      : Context(context), lookups_(lookups) {}

  // The plain run has already scored and recorded.
  MP_FN void tally(auto /*name*/, const auto&... /*numbers*/) const {}
  MP_FN void record(auto /*name*/, const auto&... /*numbers*/) const {}

  template <int Index, int Axes, int TimeAxis, std::uint32_t Rules, class... Numbers>
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis, Rules, 0> name,
                                 const Numbers&... point) const {
    const Context& plain = *this;
    return look_up<is_wanted(Index, 1), Rules>(
        Index, [&](auto... at) { return plain.table(name, at...); }, point...);
  }

  template <int Index, int Axes, int TimeAxis, std::uint32_t Rules, int Count, class... Numbers>
    requires(Count > 0)
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis, Rules, Count> name, int element,
                                 const Numbers&... point) const {
    const Context& plain = *this;
    return look_up<is_wanted(Index, Count), Rules>(
        Index + (static_cast<unsigned>(element) < Count ? element : 0),
        [&](auto... at) { return plain.table(name, element, at...); }, point...);
  }

 private:
  using Nodes = typename Lookups::Nodes;

  MP_FN static constexpr bool is_wanted(int first, int count) {
    return first < 64 &&
           (Wanted >> first & (count < 64 ? (std::uint64_t{1} << count) - 1 : ~0ULL)) != 0;
  }

  // `read` is the plain look-up, which also takes Duals.
  template <bool IsWanted, std::uint32_t Rules, class... Numbers>
  MP_FN auto look_up([[maybe_unused]] int slot, [[maybe_unused]] const auto& read,
                     const Numbers&... coordinates) const {
    constexpr int axes = sizeof...(Numbers);
    if constexpr (!IsWanted && !std::is_same_v<CommonReal<Numbers...>, Jet>) {
      return read(coordinates...);
    } else {
      Jet point[] = {Jet(coordinates)...};
      [[maybe_unused]] Nodes nodes;
      Jet found;
      if constexpr (IsWanted && Rules == 0) {
        found = in_cell(slot, point, nodes);
      } else {
        found = by_each_axis(read, point, std::make_integer_sequence<int, axes>());
      }
      if constexpr (IsWanted && Rules != 0) {
        place_in_field<Rules>(slot, point, nodes);
      }
      if constexpr (IsWanted) {
        nodes.table = slot;
        lookups_.take(found, nodes);
      }
      return found;
    }
  }

  template <int... Axis>
  MP_FN static Jet by_each_axis(const auto& read, const Jet (&point)[sizeof...(Axis)],
                                std::integer_sequence<int, Axis...> /*axes*/) {
    Jet found(read(point[Axis].value...));
    MP_UNROLL
    for (int moved = 0; moved < int{sizeof...(Axis)}; ++moved) {
      if (point[moved].mask != 0) {
        found.plus(point[moved], read(Dual(point[Axis].value, Axis == moved ? 1 : 0)...).slope);
      }
    }
    return found;
  }

  // Reads a curve or a surface, and notes the nodes around the point. The program refuses a run in
  // which one of these comes as a grid.
  template <int Axes>
  MP_FN Jet in_cell(int slot, const Jet (&point)[Axes], Nodes& nodes) const {
    Table<double> table{this->tables(), this->settings().layouts[slot]};
#ifdef __CUDA_ARCH__
    auto cell = quick_cell<Axes>(table, point[0].value, point[Axes - 1].value);
#else
    Cell<Axes, Guided, double> cell(table, point[0].value, point[Axes - 1].value);
#endif
    Jet found(cell.value());
    MP_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      auto at = axis == 0 ? cell.row : cell.column;
      nodes.low[axis] = static_cast<int>(at.low);
      nodes.high[axis] = static_cast<int>(at.high);
      nodes.pitch[axis] = axis == 0 ? static_cast<int>(cell.columns) : 1;
      nodes.share[axis] = at.share;
      if (point[axis].mask != 0) {
        found.plus(point[axis], slope_along(table, cell, axis, Dual(point[axis].value, 1)));
      }
    }
    return found;
  }

  template <std::uint32_t Rules, int Axes>
  MP_FN void place_in_field(int slot, const Jet (&point)[Axes], Nodes& nodes) const {
    int pitch = 1;
    MP_UNROLL
    for (int axis = Axes - 1; axis >= 0; --axis) {
      mp_grid_axis own = this->settings().grids[slot].axes[axis];
      own.stride = 1;
      const GridPlace<double> at = place_by_rules<Rules>(own, axis, point[axis].value);
      nodes.low[axis] = static_cast<int>(at.low);
      nodes.high[axis] = static_cast<int>(at.high);
      nodes.pitch[axis] = pitch;
      nodes.share[axis] = (Rules >> axis & MP_TABLE_NEAREST) == 0 ? at.share
                          : at.share > 0.5                        ? 1
                                                                  : 0;
      pitch *= static_cast<int>(own.count);
    }
  }

  Lookups& lookups_;
};

}  // namespace mp::detail
