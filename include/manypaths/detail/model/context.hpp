// The last argument of prepare, init, step and observe. Models take it as `auto&`, so that it can
// grow.
#pragma once

#include <cstring>
#include <manypaths/declarations.hpp>
#include <manypaths/detail/model/clock.hpp>
#include <manypaths/detail/model/tally.hpp>
#include <manypaths/detail/tables/interpolation.hpp>
#include <manypaths/random/stream.hpp>

namespace mp::detail {

template <class Lookup>
concept KeepsTallies = requires(const Lookup& lookup) { lookup.tallies; };

// What all paths of a job share. It is made on the host, from tables in the host's memory.
template <class ScalarType, int TableCount, int TallyCount>
struct JobSettings {
  using Scalar = ScalarType;

  JobSettings(const mp_job& job, [[maybe_unused]] const double* tables)
      : step_size{job.dt, sqrt(job.dt)},
        philox(job.seed),
        mirror(job.mirror),
        rule_numbers(job.rule_numbers),
        rule(job.rule) {
    if constexpr (TableCount > 0) {
      if (job.table_index != nullptr) {
        std::memcpy(static_cast<void*>(layouts), layouts_in(job.table_index), sizeof layouts);
      }
      for (int table = 0; table < TableCount; ++table) {
        TableLayout<Scalar>& layout = layouts[table];
        if (job.table_index == nullptr) {
          layout = plain_layout<Scalar>(table, tables);
        }
        if (job.grids != nullptr && job.grids[table].values != nullptr) {
          grids[table] = job.grids[table];
          layout.is_grid = true;
          layout.is_guided = layout.has_gpu_index = false;
        }
      }
    }
    if (TallyCount > 0 && job.scores.words != nullptr) {
      std::memcpy(meshes, job.scores.meshes, sizeof meshes);
      tally_sums = job.scores.sums;
      owns_tallies = job.scores.is_exclusive != 0;
    }
  }

  // Adds the last number to the cell that the others point to, among the words of a path's group.
  // A back end's Lookup may keep some of the sums itself.
  template <int Axes, int Count, class Lookup = PlainLookup>
  MP_FN void tally(int index, std::uint64_t* words, const double (&numbers)[Count],
                   [[maybe_unused]] const Lookup& lookup = {}) const {
    const mp_mesh& mesh = meshes[index];
    if (scores_tallies && tally_sums != 0 && mesh.cells != 0) {
      const TallySums sums{words + mesh.first_sum, tally_sums, mesh.cells, owns_tallies};
      score<Axes>(mesh, sums, numbers, numbers[Count - 1], [&]([[maybe_unused]] auto... scored) {
        if constexpr (KeepsTallies<Lookup>) {
          return lookup.tallies.add(index, mesh, sums, scored...);
        } else {
          return false;
        }
      });
    }
  }

  StepSize<Scalar> step_size;
  Philox philox;
  std::uint32_t mirror;
  std::uint32_t tally_sums = 0;
  bool owns_tallies = false;
  std::uint32_t rule_numbers;
  const double* rule;
  TableLayout<Scalar> layouts[TableCount > 0 ? TableCount : 1]{};
  // These are set only where they are in use.
  mp_grid grids[TableCount > 0 ? TableCount : 1];
  mp_mesh meshes[TallyCount > 0 ? TallyCount : 1];
};

// Which path it is, and how far it has come. A kernel fills this from its own registers.
template <class Scalar>
struct PathFacts {
  std::uint64_t path;
  std::uint32_t step;
  Clock<Scalar> clock;
  std::uint32_t mirror;
  std::uint64_t* tally_words;
};

// nvcc takes this for false if it stands in the function that needs it.
template <class Lookup, std::uint32_t Rules, class Point>
concept ReadsFields = requires(const Lookup& lookup, const mp_grid& grid, const Point& point) {
  lookup.template field<Rules>(grid, 0, point);
};

// Where a path is.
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

  // Which of the event's times that is, from 0. Between two of them, it is the one to come.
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

  // The next two are for the SDK, and not for models. This is where a step will leave the path.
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

  // A back end may have a quicker way.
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

  // Beyond a failing edge it gives NaN.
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

// The third argument of prepare, if it takes one.
template <class Position>
class RunContext : private Position {
 public:
  RunContext(const Position& position, const mp_run& run) : Position(position), run_(run) {}

  using Position::has_left_table;
  using Position::table;

  [[nodiscard]] double horizon() const { return run_.horizon; }
  [[nodiscard]] std::int64_t steps() const { return static_cast<std::int64_t>(run_.steps); }

  // How many times an event has, and one of them.
  template <int Index>
  [[nodiscard]] int count(EventName<Index> /*name*/) const {
    return static_cast<int>(run_.events[Index].count);
  }
  template <int Index>
  [[nodiscard]] double time(EventName<Index> name, int i) const {
    require(i >= 0 && i < count(name), "prepare asks for a time that the event does not have");
    return run_.events[Index].times[i];
  }

 private:
  const mp_run& run_;
};

template <class Position>
class ObserveContext : public Position {
 public:
  MP_FN ObserveContext(const Position& position, bool has_stopped)
      : Position(position), stopped_(has_stopped) {}

  [[nodiscard]] MP_FN bool stopped() const { return stopped_; }

 private:
  bool stopped_;
};

// The context of init, and the part of a step's that draws on demand.
template <class Position, bool OnDemand, Generators Served>
class DrawContext : public Position {
 public:
  // `open` may give the stream its first words.
  MP_FN DrawContext(const Position& position, Purpose purpose, const auto& open)
      : Position(position), source_(opened_stream(purpose, open)) {}

  // 64 random bits. Drawing more than the stream holds fails the path.
  MP_FN std::uint64_t bits() { return source().bits(); }
  MP_FN bool take_if_below(std::uint32_t limit) { return source().take_if_below(limit); }
  MP_FN SourceFor<Served>& source() {
    static_assert(OnDemand, "this model draws on demand: add .on_demand = true to its mp::Noise");
    return source_;
  }

  // Fails the path once init or the step returns. The message about failed paths gives the reason.
  MP_FN void fail(const char* /*reason*/ = nullptr) { source_.fail(); }
  [[nodiscard]] MP_FN bool failed() const { return source_.failed() | this->has_left_table(); }

  template <int Index, int Axes, class... Numbers>
  MP_FN void tally(TallyName<Index, Axes> /*name*/, Numbers... numbers) const {
    static_assert(sizeof...(numbers) == Axes + 1,
                  "give in.tally a coordinate for each of this tally's axes, and then the weight");
    const double all[] = {value_of(static_cast<InDoubles<Numbers>>(numbers))...};
    this->settings().template tally<Axes>(Index, this->tally_words(), all, this->lookup());
  }

 protected:
  [[nodiscard]] MP_FN bool exhausted() const { return source_.exhausted(); }

 private:
  [[nodiscard]] MP_FN Stream opened_stream(Purpose purpose,
                                           [[maybe_unused]] const auto& open) const {
    Stream stream(this->settings().philox, this->path(), purpose,
                  static_cast<std::uint32_t>(this->step()), this->mirror());
    if constexpr (OnDemand) {
      open(stream);
    }
    return stream;
  }

  SourceFor<Served> source_;
};

#if defined(__OPTIMIZE__) && !defined(__CUDACC__) && !defined(__clang__)
[[gnu::error("this step draws beyond its declared noise: raise the count in its mp::Noise")]] void
draw_beyond_declared_noise();
#define MP_REJECT_IF_CONSTANT(condition)                \
  if (__builtin_constant_p(condition) && (condition)) { \
    draw_beyond_declared_noise();                       \
  }
#else
#define MP_REJECT_IF_CONSTANT(condition)
#endif

// A step's draws are of the type Draw, and lie Stride apart.
template <class DrawContext, int Normals, int Uniforms, class Draw, int Stride>
class StepContext : public DrawContext {
 public:
  using Scalar = typename DrawContext::Scalar;

  MP_FN StepContext(const auto& position, const Draw* normals, const Draw* uniforms,
                    const auto& open)
      : DrawContext(position, Purpose::step_demand, open), normals_(normals), uniforms_(uniforms) {}

  // The increment of Brownian motion `slot` over this step, and the same divided by sqrt(dt).
  MP_FN Scalar dw(int slot) { return this->sqrt_dt() * normal(slot); }
  MP_FN Scalar normal(int slot) {
    static_assert(Normals > 0,
                  "this step draws beyond its declared noise: set .brownian in its mp::Noise");
    return normals_[checked(slot, Normals) * Stride];
  }

  // Uniform on (0, 1), from 32 bits.
  MP_FN Scalar uniform(int slot) {
    static_assert(Uniforms > 0,
                  "this step draws beyond its declared noise: set .uniforms in its mp::Noise");
    const Draw uniform = uniforms_[checked(slot, Uniforms) * Stride];
    if constexpr (std::is_same_v<Draw, Scalar>) {
      return uniform;
    } else {
      return float_uniform(static_cast<float>(uniform * 0x1p32 - 0.5));  // from its word
    }
  }

 private:
  // A bad slot stops the compiler where it can tell, and otherwise fails the path.
  MP_FN std::ptrdiff_t checked(int slot, int count) {
    const bool beyond = static_cast<unsigned>(slot) >= static_cast<unsigned>(count);
    MP_REJECT_IF_CONSTANT(beyond)
    if (beyond) {
      this->fail();
    }
    return beyond ? 0 : slot;
  }

  const Draw* normals_;
  const Draw* uniforms_;
};

}  // namespace mp::detail
