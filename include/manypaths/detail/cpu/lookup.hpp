// Look-ups in the CPU's vector loop, where every table has an index that avoids bisection. All
// lanes share the time, so its place on each time axis is found once for a step.
#pragma once

#include <manypaths/detail/model/traits.hpp>

namespace mp::detail {

template <class Model>
class VectorLookup {
 public:
  using Scalar = typename Traits<Model>::Scalar;

  VectorLookup([[maybe_unused]] const typename Traits<Model>::Settings& settings,
               [[maybe_unused]] const double* tables, [[maybe_unused]] Scalar time) {
    if constexpr (HasTables<Model>) {
      MP_UNROLL
      for (int table = 0; table < count; ++table) {
        if (const int axis = time_axes.of[table]; axis >= 0) {
          times_[table] = bracket<true>(reinterpret_cast<const Scalar*>(tables),
                                        settings.layouts[table].axes[axis], time);
        }
      }
    }
  }

  template <int Axes, int TimeAxis, class X, class Y>
  [[nodiscard]] auto value(const Table<Scalar>& table, [[maybe_unused]] int slot, X x, Y y,
                           [[maybe_unused]] Scalar time) const {
    if constexpr (std::is_same_v<X, Scalar> && std::is_same_v<Y, Scalar>) {
      const auto place = [&](int axis, Scalar point) {
        // True only where the compiler can tell that the coordinate is the time.
        const bool is_time = axis == TimeAxis && to_bits(point) == to_bits(time);
        if (__builtin_constant_p(is_time) && is_time) {
          return times_[slot];
        }
        return bracket<true>(table.numbers, table.layout.axes[axis], point);
      };
      return Cell<Axes, true, Scalar>(table, place(0, x),
                                      Axes == 2 ? place(1, y) : Bracket<Scalar>{})
          .value();
    } else {
      return interpolate<Axes, true>(table, x, y);  // with a derivative
    }
  }

  // The loop's local copy of prepare_step's result, which g++ knows is safe to read in any lane.
  const typename PreparedOf<Model>::Type* prepared = nullptr;

 private:
  static constexpr int count = HasTables<Model> ? table_count<Model>() : 1;

  struct TimeAxes {
    int of[count];
  };
  static constexpr TimeAxes time_axes = [] {
    TimeAxes axes{};
    if constexpr (HasTables<Model>) {
      for (int table = 0; table < count; ++table) {
        axes.of[table] =
            is_field<Model>(table) ? -1 : time_axis(table_in_slot<Model>(table).table.axes);
      }
    }
    return axes;
  }();

  Bracket<Scalar> times_[count]{};
};

}  // namespace mp::detail
