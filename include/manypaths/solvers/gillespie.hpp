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

// Larger networks are searched in memory, and not compared in registers.
inline constexpr int max_unrolled_reactions = 160;

// Which reaction fires: the first at which the running sum of the propensities exceeds the target.
// If none fires, the target is infinite.
template <class Real, int Reactions>
struct Firing {
  Real rates[Reactions];
  double sums[Reactions];  // of the propensities up to each reaction
  double target;

  // Returns NaN if a propensity is negative, and otherwise 0.
  MP_FN double add_up() {
    SignWatch signs;
    for_each_element<Reactions, Reactions>([&](int r) {
      const double rate = in_double(rates[r]);
      signs.add(rate);
      sums[r] = r == 0 ? rate : sums[r - (r > 0)] + rate;
    });
    return signs.flaw();
  }

  [[nodiscard]] MP_FN double total() const { return sums[Reactions - 1]; }

  [[nodiscard]] MP_FN bool is(int reaction) const {
    return (target < sums[reaction]) &
           (reaction == 0 || !(target < sums[reaction - (reaction > 0)]));
  }

  // Gives Reactions if none fires.
  [[nodiscard]] MP_FN int search() const {
    int low = 0;
    MP_KEEP_CPU_LOOP
    for (int left = Reactions + 1; left > 1; left -= left / 2) {
      low += target < sums[low + left / 2 - 1] ? 0 : left / 2;
    }
    return low;
  }
};

// In a large network, one running sum would be a long chain of additions that wait for each other.
// So reaction r belongs to the group r % groups, and the groups are summed side by side. The
// running sum takes the groups in turn.
template <class Real, int Reactions>
  requires(Reactions > max_unrolled_reactions)
struct Firing<Real, Reactions> {
  static constexpr int groups = 16;

  Real rates[Reactions];
  double sums[groups];  // of the propensities up to the end of each group
  double target;

  MP_FN double add_up() {
    SignWatch signs[groups];
    for_each_element<groups>([&](int group) { sums[group] = 0; });
    const auto add = [&](int first, int group) {
      const double rate = in_double(rates[first + group]);
      signs[group].add(rate);
      sums[group] += rate;
    };
    for_each_element<Reactions / groups, 0>([&](int row) {
      MP_SIDE_BY_SIDE
      for (int group = 0; group < groups; ++group) {
        add(row * groups, group);
      }
    });
    for_each_element<Reactions % groups>(
        [&](int group) { add(Reactions / groups * groups, group); });
    for_each_element<groups>([&](int group) { sums[group] += sums[group - 1]; }, 1);
    double flaw = 0;
    for_each_element<groups>([&](int group) { flaw += signs[group].flaw(); });
    return flaw;
  }

  [[nodiscard]] MP_FN double total() const { return sums[groups - 1]; }

  // Finds the group that holds the target, and then the reaction within it. The second loop adds in
  // the same order as add_up, so it reaches the group's sum exactly, and always finds a reaction.
  [[nodiscard]] MP_FN int search() const {
    int reaction = 0;
    double before = 0;
    for_each_element<groups>([&](int group) {
      const bool is_passed = !(target < sums[group]);
      reaction += is_passed ? 1 : 0;
      before = pick(is_passed, sums[group], before);
    });
    double within = 0;
    MP_KEEP_LOOP
    for (reaction = reaction < groups ? reaction : Reactions; reaction < Reactions;
         reaction += groups) {
      within += in_double(rates[reaction]);
      if (target < within + before) {
        return reaction;
      }
    }
    return Reactions;
  }
};

// Draws the next reaction and its time, and moves the solver there.
template <int Reactions, class Real, int Species>
MP_FN Status draw_firing(const Real (&counts)[Species], Solver<Real>& solver, auto& in,
                         const auto& propensities, double until, Firing<Real, Reactions>& firing) {
  // One draw gives both uniforms, as a point of a lattice of 2^64 points. Each has 52 bits, and any
  // box much larger than 2^-64 gets its share, so a rare reaction is as right as a common one.
  const std::uint64_t bits = in.bits();
  const double exponential = -cheap_log(reduce_normal_log(uniform_of(bits)));  // good to 1e-13
  const Stretch stretch = solver.mp_stretch(in, until);

  for_each_element<Reactions, max_unrolled_reactions>([&](int r) { firing.rates[r] = 0; });
  propensities(counts, firing.rates);
  const double flaw = firing.add_up();
  const double total = firing.total();
  if (!(total + flaw < infinity)) {
    in.fail("a reaction's propensity was negative or not finite");
  }

  const double wait = exponential / abs(total);
  firing.target =
      pick(wait < stretch.length, uniform_of(bits * 0x9e3779b97f4a7c15) * total, infinity);
  return solver.mp_move(in, stretch, wait);
}

// From 2^24 on, adding 1 to a float32 changes nothing.
template <class Real>
MP_FN void require_exact([[maybe_unused]] Real count, [[maybe_unused]] auto& in) {
  if constexpr (is_single<ScalarFor<Real>>) {
    if (count >= 0x1p24) {
      in.fail(
          "a count reached 16,777,216, beyond which float32 cannot count; use --precision double");
    }
  }
}

template <class Real>
MP_FN void add_change(Real& count, double by, auto& in) {
  count += by;
  require_exact(count, in);
}

template <bool MayRepeatSpecies, class Real, int Species>
MP_FN void add_changes(Real (&counts)[Species], auto& in, const auto& for_each_change) {
  double by[Species];
  for_each_element<Species>([&](int s) { by[s] = 0; });
  for_each_change([&](bool fires, int species, double amount) {
    by[species] = pick(fires, MayRepeatSpecies ? by[species] + amount : amount, by[species]);
  });
  Real largest = 0;
  for_each_element<Species>([&](int s) {
    counts[s] += by[s];
    largest = counts[s] > largest ? +counts[s] : +largest;
  });
  require_exact(largest, in);
}

}  // namespace detail

namespace qualified {

// Reaction r adds changes[r][s] to species s. The step returns the result.
template <class Real, int Species, class Amount, int Reactions>
[[nodiscard]] MP_FN Status gillespie(Real (&counts)[Species], Solver<Real>& solver, auto& in,
                                     const auto& propensities,
                                     const Amount (&changes)[Reactions][Species], Stop stop = {}) {
  detail::Firing<Real, Reactions> firing;
  const Status status =
      detail::draw_firing(counts, solver, in, propensities, stop.until.value, firing);
  if constexpr (Reactions * Species <= 1024 && Species <= 96 && Reactions <= 96) {
    detail::add_changes<false>(counts, in, [&](const auto& add) {
      detail::for_each_element<Reactions>([&](int r) {
        detail::for_each_element<Species>([&](int s) {
          if (changes[r][s] != 0) {
            add(firing.is(r), s, changes[r][s]);
          }
        });
      });
    });
  } else if (const int r = firing.search(); r < Reactions) {
    detail::for_each_element<Species>(
        [&](int s) { detail::add_change(counts[s], changes[r][s], in); });
  }
  return status;
}

// The same with a list of the changes that are not 0.
template <int Reactions, class Real, int Species, int Count>
[[nodiscard]] MP_FN Status gillespie(Real (&counts)[Species], Solver<Real>& solver, auto& in,
                                     const auto& propensities, const Change (&changes)[Count],
                                     Stop stop = {}) {
  constexpr int max_unrolled_changes = 512;
  [[maybe_unused]] const bool is_first_call = solver.time() == 0;
  detail::Firing<Real, Reactions> firing;
  const Status status =
      detail::draw_firing(counts, solver, in, propensities, stop.until.value, firing);
  if constexpr (Count <= max_unrolled_changes && Species <= 90 &&
                Reactions <= detail::max_unrolled_reactions) {
    detail::add_changes<true>(counts, in, [&](const auto& add) {
      detail::for_each_element<Count, max_unrolled_changes>(
          [&](int i) { add(firing.is(changes[i].reaction), changes[i].species, changes[i].by); });
    });
  } else {
    MP_KEEP_LOOP
    for (int i = 1; is_first_call && i < Count; ++i) {
      if (changes[i].reaction < changes[i - 1].reaction) {
        in.fail("the list of changes for mp::gillespie is not sorted by reaction");
      }
    }
    const int reaction = firing.search();
    int first = 0;
    MP_KEEP_CPU_LOOP
    for (int left = Count + 1; left > 1; left -= left / 2) {
      first += changes[first + left / 2 - 1].reaction < reaction ? left / 2 : 0;
    }
    for (int i = first; i < Count && changes[i].reaction == reaction; ++i) {
      detail::add_change(counts[changes[i].species], changes[i].by, in);
    }
  }
  return status;
}

}  // namespace qualified
}  // namespace mp
