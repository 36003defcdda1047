// The last argument of prepare, init, step and observe. Models take it as `auto&`, so that it can
// grow.
#pragma once

#include <manypaths/detail/model/position.hpp>
#include <manypaths/random/stream.hpp>

namespace mp::detail {

// The third argument of prepare, if it takes one.
template <class Position>
class RunContext : private Position {
 public:
  RunContext(const Position& position, const mp_run& run) : Position(position), run_(run) {}

  using Position::has_left_table;
  using Position::table;

  [[nodiscard]] double horizon() const { return run_.horizon; }
  [[nodiscard]] std::int64_t steps() const { return static_cast<std::int64_t>(run_.steps); }

  // The number of an event's times, and its time number `i`.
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

// The second argument of prepare_step: a step's context without the path and its noise.
template <class Position>
class SharedStepContext : private Position {
 public:
  explicit SharedStepContext(const Position& position) : Position(position) {}

  using Position::at, Position::index, Position::step;
  using Position::dt, Position::sqrt_dt, Position::time, Position::end_time, Position::has_reached;
  using Position::has_left_table, Position::table;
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

  // For the SDK: the pairs of words that have been drawn on demand in this time step.
  [[nodiscard]] MP_FN std::uint32_t stream_position() const { return source_.position(); }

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

  template <int Index, int Columns, class... Numbers>
  MP_FN void record(RecordName<Index, Columns> /*name*/, Numbers... numbers) const {
    static_assert(sizeof...(numbers) == Columns,
                  "give in.record a number for each of this record's columns");
    const double row[] = {value_of(static_cast<InDoubles<Numbers>>(numbers))...};
    this->settings().records.append(Index, this->path(), static_cast<std::uint32_t>(this->step()),
                                    row);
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

template <class Lookup>
concept HoldsPrepared = requires(const Lookup& lookup) { lookup.prepared; };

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

  // What prepare_step gave for this step.
  [[nodiscard]] MP_FN const auto& prepared() const {
    using Prepared = typename std::remove_cvref_t<decltype(this->settings())>::Prepared;
    static_assert(
        !std::is_void_v<Prepared>,
        "in.prepared() needs: static Prepared prepare_step(const Parameters& p, auto& at)");
    if constexpr (HoldsPrepared<std::remove_cvref_t<decltype(this->lookup())>>) {
      return *this->lookup().prepared;
    } else {
      return this->settings().prepared.of(this->path(), static_cast<std::uint32_t>(this->step()));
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
