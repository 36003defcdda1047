// The last argument of init, step and observe. Models take it as `auto&`, so that it can grow.
#pragma once

#include <manypaths/declarations.hpp>
#include <manypaths/detail/interpolation.hpp>
#include <manypaths/random/stream.hpp>

namespace mp::detail {

// What all paths of a job share.
struct Clock {
  MP_FN explicit Clock(const mp_job& job)
      : dt(job.dt),
        sqrt_dt(sqrt(job.dt)),
        tables(job.tables),
        philox(job.seed),
        mirror(job.mirror) {}

  double dt;
  double sqrt_dt;
  const double* tables;
  Philox philox;
  std::uint32_t mirror;
};

// Where a path is.
class Position {
 public:
  MP_FN Position(const Clock& clock, std::uint64_t path, std::uint32_t step)
      : clock_(&clock), path_(path), step_(step) {}

  [[nodiscard]] MP_FN std::uint64_t path() const { return path_; }
  [[nodiscard]] MP_FN std::int64_t step() const { return step_; }  // steps taken so far
  [[nodiscard]] MP_FN double dt() const { return clock_->dt; }
  [[nodiscard]] MP_FN double sqrt_dt() const { return clock_->sqrt_dt; }
  [[nodiscard]] MP_FN double time() const { return step_ * clock_->dt; }

  // Whether time() is at or past `moment`, allowing for rounding: 90 steps of 0.7 reach 63.
  [[nodiscard]] MP_FN bool has_reached(auto moment) const {
    return time() * (1 + 0x1p-48) >= moment;
  }

  template <int Index, int Rank>
  [[nodiscard]] MP_FN auto table(TableName<Index, Rank> /*name*/, auto x) const {
    static_assert(Rank == 1, "this table is a surface: give in.table two coordinates");
    return interpolate(clock_->tables, Index, x, 0);
  }

  template <int Index, int Rank>
  [[nodiscard]] MP_FN auto table(TableName<Index, Rank> /*name*/, auto x, auto y) const {
    static_assert(Rank == 2, "this table is a curve: give in.table one coordinate");
    return interpolate(clock_->tables, Index, x, y);
  }

 protected:
  [[nodiscard]] MP_FN const double* tables() const { return clock_->tables; }

 private:
  const Clock* clock_;
  std::uint64_t path_;
  std::uint32_t step_;
};

class ObserveContext : public Position {
 public:
  MP_FN ObserveContext(const Position& position, bool has_stopped)
      : Position(position), stopped_(has_stopped) {}

  [[nodiscard]] MP_FN bool stopped() const { return stopped_; }

 private:
  bool stopped_;
};

// The context of init, and the part of a step's that draws on demand.
template <bool OnDemand>
class DrawContext : public Position {
 public:
  MP_FN DrawContext(const Clock& clock, std::uint64_t path, std::uint32_t step, Purpose purpose)
      : Position(clock, path, step), source_({clock.philox, path, purpose, step, clock.mirror}) {}

  // 64 random bits. Drawing more than the stream holds fails the path.
  MP_FN std::uint64_t bits() { return source().bits(); }
  MP_FN Source& source() {
    static_assert(OnDemand, "this model draws on demand: add .on_demand = true to its mp::Noise");
    return source_;
  }

  // Fails the path once init or the step returns. The message about failed paths gives the reason.
  MP_FN void fail(const char* /*reason*/ = nullptr) { source_.fail(); }
  [[nodiscard]] MP_FN bool failed() const { return source_.failed(); }

 protected:
  [[nodiscard]] MP_FN bool exhausted() const { return source_.exhausted(); }

 private:
  Source source_;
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

// A step's draws lie Stride apart.
template <int Normals, int Uniforms, bool OnDemand, int Stride>
class StepContext : public DrawContext<OnDemand> {
 public:
  MP_FN StepContext(const Clock& clock, std::uint64_t path, std::uint32_t step,
                    const double* normals, const double* uniforms)
      : DrawContext<OnDemand>(clock, path, step, Purpose::step_demand),
        normals_(normals),
        uniforms_(uniforms) {}

  // The increment of Brownian motion `slot` over this step, and the same divided by sqrt(dt).
  MP_FN double dw(int slot) { return this->sqrt_dt() * normal(slot); }
  MP_FN double normal(int slot) {
    static_assert(Normals > 0,
                  "this step draws beyond its declared noise: set .brownian in its mp::Noise");
    return normals_[checked(slot, Normals) * Stride];
  }

  // Uniform on (0, 1), from 32 bits.
  MP_FN double uniform(int slot) {
    static_assert(Uniforms > 0,
                  "this step draws beyond its declared noise: set .uniforms in its mp::Noise");
    return uniforms_[checked(slot, Uniforms) * Stride];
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

  const double* normals_;
  const double* uniforms_;
};

}  // namespace mp::detail
