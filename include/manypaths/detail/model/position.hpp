// The part of every context that tells a model where its path is: the time, events and tables.
#pragma once

#include <manypaths/declarations.hpp>
#include <manypaths/detail/model/job_settings.hpp>

namespace mp::detail {

// Which path it is, and how far it has come. A kernel fills this from its own registers.
template <class Scalar>
struct PathFacts {
  std::uint64_t path;
  std::uint32_t step;
  Clock<Scalar> clock;
  std::uint32_t mirror;
  std::uint64_t* tally_words;
};

// A named concept, since nvcc evaluates the same test as false if it is written in place.
template <class Lookup, std::uint32_t Rules, class Point>
concept ReadsFields = requires(const Lookup& lookup, const mp_grid& grid, const Point& point) {
  lookup.template field<Rules>(grid, 0, point);
};

template <class Settings, class Lookup = PlainLookup>
class Position {
 public:
  using Scalar = typename Settings::Scalar;

  MP_FN Position(const Settings& settings, const double* tables, const PathFacts<Scalar>& facts,
                 Lookup lookup = {})
      : settings_(&settings),
        clock_(facts.clock),
        mirror_(facts.mirror),
        tally_words_(facts.tally_words),
        tables_(reinterpret_cast<const Scalar*>(tables)),
        lookup_(lookup),
        path_(facts.path),
        step_(facts.step) {}

  [[nodiscard]] MP_FN std::uint64_t path() const { return path_; }
  [[nodiscard]] MP_FN std::int64_t step() const { return step_; }  // steps taken so far
  [[nodiscard]] MP_FN Scalar dt() const { return clock_.step_size.dt; }
  [[nodiscard]] MP_FN Scalar sqrt_dt() const { return clock_.step_size.sqrt_dt; }
  [[nodiscard]] MP_FN Scalar time() const { return clock_.time; }

  // The time at this step's end. In init that is the first step, and in observe the last one.
  [[nodiscard]] MP_FN Scalar end_time() const { return clock_.end_time; }

  // Whether time() is at or past `moment`, allowing for rounding: 90 steps of 0.7 reach 63.
  [[nodiscard]] MP_FN bool has_reached(auto moment) const {
    return time() + mp::abs(time()) * (is_single<Scalar> ? 0x1p-22 : 0x1p-48) >= moment;
  }

  // Whether this step ends on the event; in observe, whether the last step did; and in init,
  // whether the event falls at the start.
  template <int Index>
  [[nodiscard]] MP_FN bool at(EventName<Index> /*name*/) const {
    return (clock_.events >> Index & 1) != 0;
  }

  // The index, from 0, of the event's current time. Between two times it is that of the next.
  template <int Index>
  [[nodiscard]] MP_FN int index(EventName<Index> /*name*/) const {
    return static_cast<int>(clock_.event_counts[Index]);
  }

  template <int Index, int Axes, int TimeAxis, std::uint32_t Rules, class... Numbers>
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis, Rules, 0> /*name*/,
                                 Numbers... point) const {
    return look_up<Axes, TimeAxis, Rules>(Index, point...);
  }

  template <int Index, int Axes, int TimeAxis, std::uint32_t Rules, int Count, class... Numbers>
    requires(Count > 0)
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis, Rules, Count> /*name*/,
                                 int element, Numbers... point) const {
    static_assert(sizeof...(point) == Axes,
                  "this is an array of tables: give in.table an index, and then the coordinates");
    const bool exists = static_cast<unsigned>(element) < Count;
    const auto found = look_up<Axes, TimeAxis, Rules>(Index + (exists ? element : 0), point...);
    has_left_table_ |= !exists;
    return exists ? found : decltype(found)(not_a_number());
  }

  // The next two are for the SDK, not for models. after_step is the position at this step's end.
  [[nodiscard]] MP_FN Position<Settings> after_step() const {
    Clock<Scalar> clock = clock_;
    clock.time = clock.end_time;
    return {*settings_,
            reinterpret_cast<const double*>(tables_),
            {path_, step_ + 1, clock, mirror_, tally_words_}};
  }
  [[nodiscard]] MP_FN const Settings& settings() const { return *settings_; }

 protected:
  [[nodiscard]] MP_FN const Scalar* tables() const { return tables_; }
  [[nodiscard]] MP_FN const Lookup& lookup() const { return lookup_; }
  [[nodiscard]] MP_FN std::uint32_t mirror() const { return mirror_; }
  [[nodiscard]] MP_FN std::uint64_t* tally_words() const { return tally_words_; }
  [[nodiscard]] MP_FN bool has_left_table() const { return has_left_table_; }

  // How far a point may pass a table's edge, as a share of the axis.
  static constexpr double edge_slack = is_single<Scalar> ? 1e-6 : 1e-9;

 private:
  // A coordinate keeps its type only if it carries a derivative.
  template <class Number>
  using Coordinate =
      std::conditional_t<std::is_convertible_v<Unfused<Number>, Scalar>, Scalar, Number>;

  template <int Axes, int TimeAxis, std::uint32_t Rules, class... Numbers>
  [[nodiscard]] MP_FN auto look_up([[maybe_unused]] int slot,
                                   [[maybe_unused]] Numbers... point) const {
    if constexpr (sizeof...(point) != Axes) {
      static_assert(Axes != 1, "this table is a curve: give in.table one coordinate");
      static_assert(Axes != 2, "this table is a surface: give in.table two coordinates");
      static_assert(Axes < 3, "give in.table a coordinate for each of this table's axes");
      return Scalar{};
    } else if constexpr (Rules != 0) {
      return read_field<Rules>(slot, static_cast<Coordinate<Numbers>>(point)...);
    } else {
      return read_table<Axes, TimeAxis>(slot, static_cast<Coordinate<Numbers>>(point)...);
    }
  }

  template <int Axes, int TimeAxis, class X, class Y = Scalar>
  [[nodiscard]] MP_FN auto read_table(int slot, X x, Y y = 0) const {
    return lookup_.template value<Axes, TimeAxis>(
        Table<Scalar>{tables_, settings_->layouts[slot], &settings_->grids[slot]}, slot, x, y,
        time());
  }

  // See per_lane.
  [[nodiscard]] MP_FN double per_lane_point(double x) const {
    if constexpr (requires { typename Lookup::FieldReader; }) {
      return static_cast<const typename Lookup::FieldReader&>(*this).per_lane(x);
    } else {
      return x;
    }
  }

  // Reads a field through the back end's own reader, if it has one.
  template <std::uint32_t Rules>
  [[nodiscard]] MP_FN auto field_value(const mp_grid& grid, [[maybe_unused]] int slot,
                                       const auto& point) const {
    if constexpr (requires { typename Lookup::FieldReader; }) {
      return static_cast<const typename Lookup::FieldReader&>(*this).template read_from_grid<Rules>(
          grid, slot, point);
    } else if constexpr (ReadsFields<Lookup, Rules, std::remove_cvref_t<decltype(point)>>) {
      return lookup_.template field<Rules>(grid, slot, point);
    } else {
      return grid_value<Rules>(grid, point);
    }
  }

  // Beyond an edge that is declared as failing, this marks the path and returns NaN.
  template <std::uint32_t Rules, class... Numbers>
  [[nodiscard]] MP_FN auto read_field(int slot, Numbers... coordinates) const {
    const mp_grid& grid = settings_->grids[slot];
    using Real = CommonReal<Numbers...>;
    const GridPoint<InDoubles<Real>, sizeof...(Numbers)> point{
        {static_cast<InDoubles<Real>>(coordinates)...}};
    bool is_outside = false;
    MP_UNROLL
    for (unsigned axis = 0; axis < sizeof...(Numbers); ++axis) {
      if ((Rules & MP_TABLE_FAILING << axis) != 0) {
        is_outside |= is_beyond(grid.axes[axis].first, grid.axes[axis].last,
                                per_lane_point(value_of(point.at[axis])), edge_slack);
      }
    }
    has_left_table_ |= is_outside;
    const Real found = field_value<Rules>(grid, slot, point);
    return is_outside ? Real(not_a_number()) : found;
  }

  const Settings* settings_;
  Clock<Scalar> clock_;
  std::uint32_t mirror_;
  std::uint64_t* tally_words_;
  const Scalar* tables_;
  Lookup lookup_;
  // The manual names these two for use in a debugger.
  std::uint64_t path_;
  std::uint32_t step_;
  mutable bool has_left_table_ = false;
};

}  // namespace mp::detail
