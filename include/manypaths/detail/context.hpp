// The last argument of init, step and observe. Models take it as `auto&`, so that it can grow.
#pragma once

#include <cstring>
#include <manypaths/declarations.hpp>
#include <manypaths/detail/interpolation.hpp>
#include <manypaths/random/stream.hpp>

namespace mp::detail {

template <class Scalar>
struct StepSize {
  Scalar dt;
  Scalar sqrt_dt;
};

// What all paths of a job share. It is made on the host, where `read` gives a number of the job's
// tables by its offset.
template <class ScalarType, int TableCount>
struct JobSettings {
  using Scalar = ScalarType;

  JobSettings(const mp_job& job, [[maybe_unused]] const auto& read)
      : step_size{job.dt, sqrt(job.dt)}, philox(job.seed), mirror(job.mirror) {
    if constexpr (TableCount > 0) {
      if (job.table_index != nullptr) {
        std::memcpy(static_cast<void*>(layouts), layouts_in(job.table_index), sizeof layouts);
        return;
      }
      for (int table = 0; table < TableCount; ++table) {
        layouts[table] = plain_layout<Scalar>(table, read);
      }
    }
  }

  StepSize<Scalar> step_size;
  Philox philox;
  std::uint32_t mirror;
  TableLayout<Scalar> layouts[TableCount > 0 ? TableCount : 1]{};
};

// Where a path is.
template <class Settings, class Lookup = PlainLookup>
class Position {
 public:
  using Scalar = typename Settings::Scalar;

  MP_FN Position(const Settings& settings, const double* tables, std::uint64_t path,
                 std::uint32_t step)
      : Position(settings, tables, path, step, settings.step_size, settings.mirror, {}) {}

  // A kernel hands over its own copies of the step size and the mirror, which nvcc knows to be
  // constant.
  MP_FN Position(const Settings& settings, const double* tables, std::uint64_t path,
                 std::uint32_t step, StepSize<Scalar> step_size, std::uint32_t mirror,
                 Lookup lookup)
      : settings_(&settings),
        step_size_(step_size),
        mirror_(mirror),
        tables_(reinterpret_cast<const Scalar*>(tables)),
        lookup_(lookup),
        path_(path),
        step_(step) {}

  [[nodiscard]] MP_FN std::uint64_t path() const { return path_; }
  [[nodiscard]] MP_FN std::int64_t step() const { return step_; }  // steps taken so far
  [[nodiscard]] MP_FN Scalar dt() const { return step_size_.dt; }
  [[nodiscard]] MP_FN Scalar sqrt_dt() const { return step_size_.sqrt_dt; }
  [[nodiscard]] MP_FN Scalar time() const { return step_ * dt(); }

  // Whether time() is at or past `moment`, allowing for rounding: 90 steps of 0.7 reach 63.
  [[nodiscard]] MP_FN bool has_reached(auto moment) const {
    return time() * (1 + (is_single<Scalar> ? 0x1p-22 : 0x1p-48)) >= moment;
  }

  template <int Index, int Axes, int TimeAxis>
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis> name, auto x) const {
    static_assert(Axes == 1, "this table is a surface: give in.table two coordinates");
    return look_up(name, x, 0);
  }

  template <int Index, int Axes, int TimeAxis>
  [[nodiscard]] MP_FN auto table(TableName<Index, Axes, TimeAxis> name, auto x, auto y) const {
    static_assert(Axes == 2, "this table is a curve: give in.table one coordinate");
    return look_up(name, x, y);
  }

 protected:
  [[nodiscard]] MP_FN const Settings& settings() const { return *settings_; }
  [[nodiscard]] MP_FN std::uint32_t mirror() const { return mirror_; }

 private:
  // A coordinate keeps its type only if it carries a derivative.
  template <class Number>
  using Coordinate = std::conditional_t<std::is_convertible_v<Number, Scalar>, Scalar, Number>;

  template <int Index, int Axes, int TimeAxis, class X, class Y>
  [[nodiscard]] MP_FN auto look_up(TableName<Index, Axes, TimeAxis> /*name*/, X x, Y y) const {
    return lookup_.template value<Index, Axes, TimeAxis>(
        Table<Scalar>{tables_, settings_->layouts[Index]}, static_cast<Coordinate<X>>(x),
        static_cast<Coordinate<Y>>(y), time());
  }

  const Settings* settings_;
  StepSize<Scalar> step_size_;
  std::uint32_t mirror_;
  const Scalar* tables_;
  Lookup lookup_;
  std::uint64_t path_;
  std::uint32_t step_;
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
  [[nodiscard]] MP_FN bool failed() const { return source_.failed(); }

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
