// What the solvers share: the place within a time step, and the control of a substep's size.
#pragma once

#include <manypaths/detail/autodiff/dual.hpp>
#include <manypaths/detail/math/qualified.hpp>
#include <manypaths/status.hpp>

namespace mp {

// A substep's estimated error in each y[i] stays below absolute + relative |y[i]|.
struct Tolerances {
  // A double that any Real converts to, so that a model can give its parameters without a cast.
  struct Number {
    template <class Given>
    // NOLINTNEXTLINE(google-explicit-constructor)
    MP_FN constexpr Number(Given given)
        : value(detail::value_of(static_cast<detail::InDoubles<Given>>(given))) {}
    double value;
  };

  Number relative = 1e-6;
  Number absolute = 1e-9;
  Number until = infinity;  // a time within the step on which a substep must end

  // Also keeps five digits of a value far below `absolute`, which may grow back later, as far as 64
  // substeps to a time step allow.
  bool tracks_tiny_values = false;
};

namespace detail {

template <class Number>
MP_FN double in_double(Number number) {
  return Tolerances::Number(number).value;
}

// Calls visit(i) for i from `first` to below End. Up to MaxUnrolled of them get constant indices,
// so that arrays stay in registers and the CPU keeps its vectors.
template <int End, int MaxUnrolled = 96>
MP_FN void for_each_element(const auto& visit, int first = 0) {
  if constexpr (End <= MaxUnrolled) {
    MP_UNROLL
    for (int i = 0; i < End; ++i) {
      if (i >= first) {
        visit(i);
      }
    }
  } else {
    MP_KEEP_LOOP
    MP_KEEP_CPU_LOOP
    for (int i = first; i < End; ++i) {
      visit(i);
    }
  }
}

// dy = rates(time, y). What the function leaves unset is 0.
template <class Number, int Size>
MP_FN void evaluate(const auto& rates, Number time, const Number (&y)[Size], Number (&dy)[Size]) {
  for_each_element<Size>([&](int i) { dy[i] = 0; });
  rates(time, y, dy);
}

// What is left of a time step, up to its end or to an earlier stop.
struct Stretch {
  double now;
  double length;
  double end_time;
  double end_elapsed;  // from the step's start; 0 at the step's end
};

}  // namespace detail

// A member of a state, for a solver that takes substeps: MP_STATE(y[3], (solver,
// mp::Solver<Real>)).
template <class Real>
class Solver {
 public:
  static constexpr mp_field mp_members[] = {
      {"time", 0, {1, 1}}, {"elapsed", 0, {1, 1}}, {"step_size", 0, {1, 1}}};

  // The time that the last call has reached.
  [[nodiscard]] MP_FN Real time() const { return time_; }

  // The rest is for the SDK.
  [[nodiscard]] MP_FN bool mp_is_within_step() const { return elapsed_ != 0; }

  [[nodiscard]] MP_FN detail::Stretch mp_stretch(const auto& in, double until) const {
    using detail::in_double, detail::pick;
    const double start = in_double(in.time());
    const double end = in_double(in.end_time());
    const double elapsed = in_double(elapsed_);
    const double now = pick(elapsed == 0, start, in_double(time_));
    // The stop is rounded as time_ is, or a path in float32 might never reach it.
    const double wanted = in_double(detail::ScalarFor<Real>(until));
    const double earlier = pick(wanted < end, wanted, end);  // folds to `end` if there is no stop
    const double stop = pick(earlier > now, earlier, end);
    const double length = pick(stop < end, stop - start, in_double(in.dt())) - elapsed;
    return {now, pick(length > 0, length, 0.0), pick(stop < end, stop, end),
            pick(stop < end, stop - start, 0.0)};
  }

  // Moves on by this much, or to the stretch's end. Time is summed from the step's start, so that
  // short substeps still count late in a run.
  MP_FN Status mp_move(const auto& in, const detail::Stretch& stretch, double by) {
    using detail::pick;
    const double elapsed = detail::in_double(elapsed_) + by;
    const bool is_inside = by < stretch.length;
    time_ = pick(is_inside, detail::in_double(in.time()) + elapsed, stretch.end_time);
    elapsed_ = pick(is_inside, elapsed, stretch.end_elapsed);
    return pick(is_inside, 1.0, stretch.end_elapsed) != 0 ? again_for<Real>() : running;
  }

  // Makes one attempt at a substep of a method whose error estimate is of this order, 4 or 5.
  // method(time, h, next, error) gives the new y and that estimate.
  template <int Order, int Size>
  MP_FN Status mp_attempt(Real (&y)[Size], auto& in, const Tolerances& tolerances,
                          const auto& method) {
    using detail::in_double, detail::pick;
    const detail::Stretch stretch = mp_stretch(in, tolerances.until.value);
    const double dt = in_double(in.dt());
    const double wished = pick(step_size_ == 0, first_share * dt, in_double(step_size_));
    const double h = pick(1.01 * wished < stretch.length, wished, stretch.length);
    Real next[Size];
    Real error[Size];
    method(Real(stretch.now), Real(h), next, error);

    double square = squared_norm(y, next, error, tolerances);
    if (tolerances.tracks_tiny_values) {
      // The cap grows with h about as an error does, so the substeps settle where it is 1.
      const double length = (64 * h / dt) * (64 * h / dt);
      const double cap = (length * length) * (length * length);
      const double strict = squared_norm(y, next, error, {.relative = 1e-5, .absolute = 0});
      const double capped = pick(strict < cap, strict, cap);
      square = pick(capped > square, capped, square);
    }
    const bool is_good = square <= 1;
    detail::for_each_element<Size>([&](int i) { y[i] = pick(is_good, next[i], y[i]); });
    // A substep that was cut short says nothing against the size that was wished.
    const double fitting = h * growth<Order>(square);
    const double least = pick(is_good, pick(h < wished, wished, 0.0), 0.0);
    const double size = pick(fitting > least, fitting, least);
    step_size_ = size;
    if (!(size > 8 * epsilon * in_double(elapsed_) + 0x1p-100 * dt)) {
      in.fail(
          "the solver could not meet its tolerance, however short its substep: the solution "
          "may blow up, its rates may not be finite, or the tolerance may be below rounding");
    }
    return mp_move(in, stretch, pick(is_good, h, 0.0));
  }

 private:
  static constexpr double epsilon = detail::is_single<detail::ScalarFor<Real>> ? 0x1p-23 : 0x1p-52;
  static constexpr double first_share = 1e-3;  // of a time step, for a path's first substep

  // Naming mp::again marks a model as one whose steps repeat. As a template, this names it only in
  // a model that calls a solver.
  template <class Any>
  MP_FN static constexpr Status again_for() {
    return std::conditional_t < sizeof(Any) != 0, Status, void > (again);
  }

  // Returns the sum of the squared ratios of the errors to their tolerances. Rounding counts as
  // error too.
  template <int Size>
  MP_FN static double squared_norm(const Real (&y)[Size], const Real (&next)[Size],
                                   const Real (&error)[Size], const Tolerances& tolerances) {
    double sum = 0;
    detail::for_each_element<Size>([&](int i) {
      const double before = abs(detail::in_double(y[i]));
      const double after = abs(detail::in_double(next[i]));
      const double size = detail::pick(before > after, before, after);
      const double allowed =
          fma(tolerances.relative.value, size, tolerances.absolute.value + 0x1p-1000);
      const double ratio = fma(epsilon, size, abs(detail::in_double(error[i]))) / allowed;
      sum = fma(ratio, ratio, sum);
    });
    return sum;
  }

  // The factor for the next size: 0.88 error^(-1 / Order), from 0.2 to 6, and 0.2 for a NaN. A
  // number's bits are nearly its logarithm, so shifting them takes the root, to a few percent.
  template <int Order>
  MP_FN static double growth(double squared_error) {
    const auto root = [](std::uint64_t bits) {
      return Order == 4 ? bits >> 3 : (bits >> 4) + (bits >> 5) + (bits >> 7);
    };
    const std::uint64_t one = detail::to_bits(1.0);
    const double factor =
        0.88 * detail::from_bits(one + root(one) - root(detail::to_bits(abs(squared_error))));
    return detail::clamp(factor, 0.2, 6);
  }

  Real time_ = 0;
  Real elapsed_ = 0;    // since the start of the time step, and 0 between two
  Real step_size_ = 0;  // for the next substep
};

}  // namespace mp
