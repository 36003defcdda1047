// Gillespie's direct method (1977) for a network of reactions. Each call fires one reaction, or
// finds that the time step ends first. `propensities(counts, a)` sets a[r] to the rate of reaction
// r, which must not depend on time within a step.
#pragma once

#include <manypaths/random/continuous.hpp>
#include <manypaths/solvers/solver.hpp>

namespace mp {

// A reaction adds this to a species' count. A list of these is sorted by reaction.
struct Change {
  int reaction;
  int species;
  double by;
};

struct Stop {
  Tolerances::Number until = infinity;  // a time within the step at which a call must end
};

namespace detail {

// Larger networks are searched in memory, and not compared in registers.
inline constexpr int max_unrolled_reactions = 160;

// The reaction that fires is the first whose sum exceeds the target. If none does, the target is
// infinite.
template <int Reactions>
struct Firing {
  double sums[Reactions];  // of the propensities up to each reaction
  double target;

  [[nodiscard]] MP_FN bool is(int reaction) const {
    return (target < sums[reaction]) &
           (reaction == 0 || !(target < sums[reaction - (reaction > 0)]));
  }

  [[nodiscard]] MP_FN int search() const {
    int low = 0;
    MP_KEEP_CPU_LOOP
    for (int left = Reactions + 1; left > 1; left -= left / 2) {
      low += target < sums[low + left / 2 - 1] ? 0 : left / 2;
    }
    return low;
  }
};

// Finds whether any of some numbers is below 0.
class SignWatch {
 public:
#ifdef __CUDA_ARCH__
  // The high words cost no float64 operation. That of -0 is the limit itself.
  MP_DEVICE void add(double x) { highest_ = ::max(highest_, high_word(x)); }
  [[nodiscard]] MP_DEVICE double flaw() const { return highest_ > 0x80000000 ? not_a_number() : 0; }

 private:
  std::uint32_t highest_ = 0;
#else
  void add(double x) { lowest_ = x < lowest_ ? x : lowest_; }
  [[nodiscard]] double flaw() const { return lowest_ <= -0x1p-1042 ? not_a_number() : 0; }

 private:
  double lowest_ = 0;
#endif
};

// Draws the next reaction and its time, and moves the solver there.
template <int Reactions, class Real, int Species>
MP_FN Status draw_firing(const Real (&counts)[Species], Solver<Real>& solver, auto& in,
                         const auto& propensities, double until, Firing<Reactions>& firing) {
  // One draw gives both uniforms, as a point of a lattice of 2^64 points. Each has 52 bits, and any
  // box much larger than 2^-64 gets its share, so a rare reaction is as right as a common one.
  const std::uint64_t bits = in.bits();
  const double exponential = -cheap_log(reduce_normal_log(uniform_of(bits)));  // good to 1e-13
  const Stretch stretch = solver.mp_stretch(in, until);

  Real rates[Reactions];
  for_each_element<Reactions, max_unrolled_reactions>([&](int r) { rates[r] = 0; });
  propensities(counts, rates);
  double total = 0;
  SignWatch signs;
  for_each_element<Reactions, max_unrolled_reactions>([&](int r) {
    const double rate = in_double(rates[r]);
    signs.add(rate);
    firing.sums[r] = total = r == 0 ? rate : total + rate;
  });
  if (!(total + signs.flaw() < infinity)) {
    in.fail("a reaction's propensity was negative or not finite");
  }

  const double wait = exponential / abs(total);
  firing.target =
      pick(wait < stretch.length, uniform_of(bits * 0x9e3779b97f4a7c15) * total, infinity);
  return solver.mp_move(in, stretch, wait);
}

template <class Real, int Species>
MP_FN void add_changes(Real (&counts)[Species], const auto& for_each_change) {
  double by[Species];
  for_each_element<Species>([&](int s) { by[s] = 0; });
  for_each_change([&](bool fires, int species, double amount) {
    by[species] = pick(fires, amount, by[species]);
  });
  for_each_element<Species>([&](int s) { counts[s] += by[s]; });
}

}  // namespace detail

namespace qualified {

// Reaction r adds changes[r][s] to species s. The step returns the result.
template <class Real, int Species, class Amount, int Reactions>
[[nodiscard]] MP_FN Status gillespie(Real (&counts)[Species], Solver<Real>& solver, auto& in,
                                     const auto& propensities,
                                     const Amount (&changes)[Reactions][Species], Stop stop = {}) {
  detail::Firing<Reactions> firing;
  const Status status =
      detail::draw_firing(counts, solver, in, propensities, stop.until.value, firing);
  if constexpr (Reactions * Species <= 1024 && Species <= 96 && Reactions <= 96) {
    detail::add_changes(counts, [&](const auto& add) {
      detail::for_each_element<Reactions>([&](int r) {
        detail::for_each_element<Species>([&](int s) {
          if (changes[r][s] != 0) {
            add(firing.is(r), s, changes[r][s]);
          }
        });
      });
    });
  } else if (const int r = firing.search(); r < Reactions) {
    detail::for_each_element<Species>([&](int s) { counts[s] += changes[r][s]; });
  }
  return status;
}

// The same with a list of the changes that are not 0, in which a reaction names a species once.
template <int Reactions, class Real, int Species, int Count>
[[nodiscard]] MP_FN Status gillespie(Real (&counts)[Species], Solver<Real>& solver, auto& in,
                                     const auto& propensities, const Change (&changes)[Count],
                                     Stop stop = {}) {
  constexpr int max_unrolled_changes = 512;
  detail::Firing<Reactions> firing;
  const Status status =
      detail::draw_firing(counts, solver, in, propensities, stop.until.value, firing);
  if constexpr (Count <= max_unrolled_changes && Species <= 90 &&
                Reactions <= detail::max_unrolled_reactions) {
    detail::add_changes(counts, [&](const auto& add) {
      detail::for_each_element<Count, max_unrolled_changes>(
          [&](int i) { add(firing.is(changes[i].reaction), changes[i].species, changes[i].by); });
    });
  } else {
    const int reaction = firing.search();
    int first = 0;
    MP_KEEP_CPU_LOOP
    for (int left = Count + 1; left > 1; left -= left / 2) {
      first += changes[first + left / 2 - 1].reaction < reaction ? left / 2 : 0;
    }
    MP_KEEP_CPU_LOOP
    for (int i = first; i < Count && changes[i].reaction == reaction; ++i) {
      counts[changes[i].species] += changes[i].by;
    }
  }
  return status;
}

}  // namespace qualified
}  // namespace mp
