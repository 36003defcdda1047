// Discrete distributions; see samplers.hpp. Counts are whole doubles.
#pragma once

#include <manypaths/random/continuous.hpp>

namespace mp {

// The largest mean or number of trials. Up to here, doubles hold every count that can come out.
inline constexpr double largest_count = 1e15;

namespace detail {

// Below this mean, counts come from a search through the distribution, and above by rejection.
inline constexpr double rejection_mean = 10;

// log(m^k e^-m / k!), in the saddle-point form of Loader (2000), which does not cancel at large m.
MP_OUTLINED_FN double log_poisson_mass(double k, double mean) {
  if (k < 16) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) {
      factorial *= i;
    }
    return k * log(mean) - mean - log(factorial);
  }
  const double stirling_rest =
      horner(1 / (k * k), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / k;
  return (k - mean) - k * log1p((k - mean) / mean) - 0.5 * log(2 * pi * k) - stirling_rest;
}

// A binomial is two Poissons given their sum. This is its log mass, less a constant.
MP_FN double log_binomial_shape(double k, double trials, double mean) {
  return log_poisson_mass(k, mean) + log_poisson_mass(trials - k, trials - mean);
}

#ifdef __CUDA_ARCH__
// Whether log(level) <= log_binomial_shape(k) - log_binomial_shape(mode): 1 for yes, -1 for no, and
// 0 if floats cannot tell. The margin is ten times their error and more, so the answers are those
// of the exact test.
MP_DEVICE int rough_binomial_test(double level, double k, double mode, double trials, double mean) {
  if (k < 4 || trials - k < 4 || level < 1e-30) {
    return 0;
  }
  float margin = 1e-3F;
  // log_poisson_mass, less a logarithm that is taken of all four counts at once.
  const auto term = [&](double count, double centre) {
    const auto gap = static_cast<float>(count - centre);
    const auto size = static_cast<float>(count);
    const float lost = size * log1pf(__fdividef(gap, static_cast<float>(centre)));
    margin += 4e-6F * (fabsf(gap) + fabsf(lost));
    return gap - lost - __fdividef(1.0F / 12, size);
  };
  const float spread =
      __fdividef(static_cast<float>(mode * (trials - mode)), static_cast<float>(k * (trials - k)));
  const float room = term(k, mean) + term(trials - k, trials - mean) - term(mode, mean) -
                     term(trials - mode, trials - mean) + 0.5F * __logf(spread) -
                     __logf(static_cast<float>(level));
  return room > margin ? 1 : room < -margin ? -1 : 0;
}
#endif

// The sign of `room`, or 0 if that is within the error of Stirling's series from a count of 4 on,
// or of rounding in numbers of this size.
MP_FN double rough_verdict(double room, double least_count, double size) {
  const double margin = least_count >= 4 ? mp::fma(size, 1e-14, 1e-3) : infinity;
  return pick(room > margin, 1, pick(room < -margin, -1, 0));
}

// The logarithm of a positive normal number, to 13 digits.
MP_FN double rough_log(double x) { return cheap_log(reduce_normal_log(x)); }

#ifndef __CUDA_ARCH__
// The same for a CPU, without a branch. The mode lies within 1 of the mean, so its terms are
// series.
inline double rough_binomial_test(double level, double k, double mode, double trials, double mean) {
  const double others = trials - k;
  const double inverse = 1 / (mean * (trials - mean));
  const double per_mean = (trials - mean) * inverse;
  const double per_rest = mean * inverse;
  const double gap = mode - mean;
  const double at_mode =
      gap * gap * (0.5 * trials * inverse - gap / 6 * (per_mean * per_mean - per_rest * per_rest));
  const double spread = k * others;
  const double per_spread = 1 / (spread * (mode * (trials - mode)));
  const double room = at_mode - k * rough_log(k * per_mean) -
                      others * rough_log(others * per_rest) -
                      0.5 * rough_log(level * level * (spread * spread * per_spread)) +
                      1.0 / 12 * trials * per_spread * (spread - mode * (trials - mode));
  return rough_verdict(room, k < others ? k : others, trials);
}
#endif

// Hörmann's transformed rejection (1993). A uniform u on (-1/2, 1/2) proposes a count, which is
// accepted with probability mass / height(u), and at once in the box that lies under that.
struct Hat {
  double a;
  double b;
  double mean;
  double offset;
  double scale;
  double box_height;

  // The whole part of the mean is added last, so that it cannot round the rest.
  [[nodiscard]] MP_FN double proposal(double u) const {
    const double whole = floor(mean);
    return whole + floor((2 * a / (0.5 - abs(u)) + b) * u + (mean - whole + offset));
  }
  [[nodiscard]] MP_FN double height(double u) const {
    const double edge = 0.5 - abs(u);
    return scale / (a / (edge * edge) + b);
  }
  [[nodiscard]] MP_FN bool in_box(double u, double v) const {
    return pick(abs(u) <= 0.43, v, 1) <= box_height;
  }

  // test(k, level) gives a verdict, and has no branch.
  MP_FN Attempt attempt(auto& in, double most, const auto& test) const {
    const double u = fine_uniform(in) - 0.5;
    const double v = fine_uniform(in);
    const double k = proposal(u);
    const double tested = test(k, v * height(u));
    return {k, pick(k < 0, -1, pick(k > most, -1, pick(in_box(u, v), 1, tested)))};
  }

  MP_FN double draw(auto& in, double most, const auto& accepts) const {
    for (int tries = 0; tries < max_tries; ++tries) {
      const double u = fine_uniform(in) - 0.5;
      const double v = fine_uniform(in);
      const double k = proposal(u);
      if (k >= 0 && k <= most && (in_box(u, v) || accepts(k, v * height(u)))) {
        return k;
      }
    }
    return fail_draw(in);
  }
};

// PTRS, with its hat 1% higher and its box 3% lower: at small means the published constants cut
// into the distribution by up to 0.6%.
MP_FN Hat poisson_hat(double mean) {
  const double b = 0.931 + 2.53 * sqrt(mean);
  return {-0.059 + 0.02483 * b,
          b,
          mean,
          0.43,
          1.01 * (1.1239 + 1.1328 / (b - 3.4)),
          0.97 * (0.9277 - 3.6224 / (b - 2))};
}

// BTRS, for p <= 1/2. Its heights are relative to the mass at the mode.
MP_FN Hat binomial_hat(double mean, double p) {
  const double sd = sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  return {-0.0873 + 0.0248 * b + 0.01 * p, b, mean, 0.5, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
}

// Inversion, from the mass at 0 and mass(k + 1) / mass(k) = (base - slope k) / (k + 1).
struct Search {
  static constexpr int max_count = 100;

  // Goes from the count k to the next. The mass, and what is left of the uniform, are carried times
  // k!, which saves a division.
  MP_FN void pass(double k, double& rest) {
    rest = (rest - mass) * (k + 1);
    mass *= base - slope * k;
  }

  double mass;
  double base;
  double slope;
  double most;
};

// If rounding leaves the uniform beyond all of the mass, another is drawn. `drawn` is the first, or
// else 0.
MP_FN double search_count(auto& in, const Search& from_zero, double drawn) {
  for (int tries = 0; tries < max_tries; ++tries) {
    double rest = tries == 0 && drawn > 0 ? drawn : fine_uniform(in);
    Search search = from_zero;
    for (double k = 0; k <= search.most && k < Search::max_count; k += 1) {
      if (rest <= search.mass) {
        return k;
      }
      search.pass(k, rest);
    }
  }
  return fail_draw(in);
}

// The count that search_count gives for a binomial's uniform, or -1 if that is not sure. A CPU
// spends most of a search waiting for exp and log1p, and on a mispredicted branch. This takes the
// mass at 0 from short series, to 1e-6, and counts eight sums at a time without a branch.
inline double rough_binomial_search(double uniform, double trials, double p) {
  constexpr double margin = 1e-5;
  if (p > 0.25) {
    return -1;
  }
  const double s = p / (2 - p);
  const double x = -2 * trials * s * horner(s * s, 1, 1.0 / 3, 1.0 / 5, 1.0 / 7);
  const double twos = mp::fma(x, log2_e, integer_shift) - integer_shift;
  const double r = mp::fma(twos, -0.6931471805599453, x);
  double mass =
      power_of_two(twos) *
      mp::fma(r * r * r, horner(r, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720), horner(r, 1, 1, 0.5));
  static constexpr auto inverses = [] {
    struct {
      double of[32];
    } table{};
    for (int k = 0; k < 32; ++k) {
      table.of[k] = 1.0 / (k + 1);
    }
    return table;
  }();
  const double odds = p / (1 - p);
  double sum = 0;
  int below = 0;
  int not_above = 0;
  for (int first = 0; first < 32 && below == first; first += 8) {
    MP_UNROLL
    for (int k = first; k < first + 8; ++k) {
      sum += mass;
      below += sum < uniform - margin ? 1 : 0;
      not_above += sum < uniform + margin ? 1 : 0;
      mass *= (trials - k) * odds * inverses.of[k];
    }
  }
  return below == not_above && below < 32 ? below : -1;
}

// A Poisson or binomial count is 0 with a chance of at least 1 - mean. If the next uniform is
// surely below that, this takes it, and spares search_count its exp. The margin exceeds all
// rounding.
//
// A context that speculates (cuda/walker.cuh) takes the count for 0, and tests that afterwards.
template <class Scalar>
MP_FN bool draws_zero([[maybe_unused]] auto& in, [[maybe_unused]] Scalar mean) {
  if constexpr (requires { in.take_if_below(0U); }) {
    // The limit is the fraction of a number in [1, 2), as a word. The mean's bits tell whether it
    // lies in [0, 1/8); beyond that, the test would fail too often to pay.
    std::uint32_t limit = 0;
    bool is_small = false;
    if constexpr (is_single<Scalar>) {
      limit = to_bits((2 - 0x1p-20) - mean) << 9;
      is_small = to_bits(mean) < float_bits(0.125F);
    } else {
      limit = high_word((2 - 0x1p-20) - mean) << 12;
      is_small = high_word(mean) < high_word(0.125);
    }
    if constexpr (requires { in.peeks_below(is_small, limit); }) {
      return in.peeks_below(is_small, limit);
    } else if constexpr (requires { in.assumes_below(is_small, limit); }) {
      if (in.assumes_below(is_small, limit)) {
        return true;
      }
    }
    return is_small && in.take_if_below(limit);
  } else {
    return false;
  }
}

struct Poisson {
  static constexpr bool counts = true;
  static constexpr int max_pairs = 2;

  MP_FN static bool takes(double mean, double /*unused*/) {
    return mean >= 0 && mean <= largest_count;
  }
  MP_FN static double without_draw(auto& in, double /*mean*/, double /*unused*/) {
    return fail_draw(in, "mp::poisson needs a mean from 0 to 1e15");
  }
  MP_FN static double likely(double mean, double /*unused*/) { return floor(mean); }
  MP_FN static bool searches(double mean, double /*unused*/) { return mean < rejection_mean; }
  MP_FN static Search search(double mean, double /*unused*/) {
    return {exp(-mean), mean, 0, infinity};
  }
  MP_FN static double from_count(double count, double /*mean*/, double /*unused*/) { return count; }

  MP_FN static Attempt attempt(auto& in, double mean, double /*unused*/) {
    return poisson_hat(mean).attempt(in, infinity, [&](double k, double level) {
      const double room = (k - mean) - k * rough_log(k / mean) - 1 / (12 * k) -
                          0.5 * rough_log(2 * pi * k * (level * level));
      return rough_verdict(room, k, k);
    });
  }

  MP_FN static double draw(auto& in, double mean, double /*unused*/) {
    if (!takes(mean, 0)) {
      return without_draw(in, mean, 0);
    }
    if (searches(mean, 0)) {
      return search_count(in, search(mean, 0), 0);
    }
    return poisson_hat(mean).draw(in, infinity, [&](double k, double level) {
      return log(level) <= log_poisson_mass(k, mean);
    });
  }
};

// It counts the rarer of the two outcomes.
struct Binomial {
  static constexpr bool counts = true;
  static constexpr int max_pairs = 2;

  MP_FN static double rarer_chance(double chance) { return chance > 0.5 ? 1 - chance : chance; }
  MP_FN static double from_count(double rarer, double trials, double chance) {
    return chance > 0.5 ? trials - rarer : rarer;
  }

  MP_FN static bool takes(double trials, double chance) {
    return trials * rarer_chance(chance) > 0;
  }
  MP_FN static double without_draw(auto& /*in*/, double trials, double chance) {
    return from_count(0, trials, chance);
  }
  MP_FN static double likely(double trials, double chance) { return floor(trials * chance); }
  MP_FN static bool searches(double trials, double chance) {
    return trials * rarer_chance(chance) < rejection_mean;
  }

  MP_FN static Search search(double trials, double chance) {
    const double p = rarer_chance(chance);
    const double odds = p / (1 - p);
    return {exp(trials * log1p(-p)), trials * odds, odds, trials};
  }

  MP_FN static Attempt attempt(auto& in, double trials, double chance) {
    const double p = rarer_chance(chance);
    const double mean = trials * p;
    const auto [rarer, verdict] =
        binomial_hat(mean, p).attempt(in, trials, [&](double k, double level) {
          return rough_binomial_test(level, k, floor(mean + p), trials, mean);
        });
    return {from_count(rarer, trials, chance), verdict};
  }

  MP_FN static double draw(auto& in, double trials, double chance) {
    const double p = rarer_chance(chance);
    const double mean = trials * p;
    double rarer = 0;
    if (!searches(trials, chance)) {
      rarer = binomial_hat(mean, p).draw(in, trials, [&](double k, double level) {
        const double mode = floor(mean + p);
        if (const auto verdict = rough_binomial_test(level, k, mode, trials, mean); verdict != 0) {
          return verdict > 0;
        }
        return log(level) <=
               log_binomial_shape(k, trials, mean) - log_binomial_shape(mode, trials, mean);
      });
    } else if (mean > 0 && !draws_zero(in, mean)) {
#ifdef __CUDA_ARCH__
      const double drawn = 0;
      rarer = -1;
#else
      const double drawn = fine_uniform(in);
      rarer = rough_binomial_search(drawn, trials, p);
#endif
      if (rarer < 0) {
        rarer = search_count(in, search(trials, chance), drawn);
      }
    }
    return from_count(rarer, trials, chance);
  }
};

// The sum of the weights. It is NaN unless they are finite, at least 0, and not all 0.
template <class Real, class Weight, int Count>
MP_FN Real total_weight(const Weight (&weights)[Count]) {
  const Real bad = not_a_number();
  Real total = 0;
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    total += pick(weights[i] >= 0, Real(weights[i]), bad);
  }
  return pick(total > 0, pick(total < infinity, total, bad), bad);
}

}  // namespace detail

template <class In>
MP_FN detail::Draw<In> poisson(In& in, detail::Given<In> given_mean) {
  const auto mean = detail::per_lane(in, given_mean.value);
  if (detail::draws_zero(in, mean)) {
    return 0;
  }
  return detail::draw_long<detail::Poisson>(in, mean);
}

// The successes in a whole number of trials.
template <class In>
MP_FN detail::Draw<In> binomial(In& in, detail::Given<In> given_trials,
                                detail::Given<In> given_chance) {
  const auto trials = detail::per_lane(in, given_trials.value);
  const auto chance = detail::per_lane(in, given_chance.value);
  if (!(trials >= 0 && trials <= largest_count && trials == floor(trials) && chance >= 0 &&
        chance <= 1)) {
    return detail::fail_draw(in,
                             "mp::binomial needs 0 to 1e15 whole trials and a chance from 0 to 1");
  }
  if (trials == 0) {
    return 0;
  }
  return detail::draw_long<detail::Binomial>(in, trials, chance);
}

// The failures before `successes` successes, which need not be whole: a Poisson of a gamma mean.
template <class In>
MP_FN detail::Draw<In> negative_binomial(In& in, detail::Given<In> given_successes,
                                         detail::Given<In> given_chance) {
  const auto successes = detail::per_lane(in, given_successes.value);
  const auto chance = detail::per_lane(in, given_chance.value);
  if (!(chance > 0 && chance <= 1 && successes >= 0)) {
    return detail::fail_draw(
        in,
        "mp::negative_binomial needs successes of at least 0, and a chance above 0 and at most 1");
  }
  return poisson(in, gamma(in, successes, (1 - chance) / chance));
}

// An index, in proportion to the weights. One of weight 0 never comes. Bad weights give 0.
template <int Count, class Weight>
  requires std::is_same_v<detail::Unfused<Weight>, detail::ScalarFor<Weight>>
MP_FN int categorical(auto& in, const Weight (&weights)[Count]) {
  const auto total = detail::total_weight<Weight>(weights);
  if (is_nan(detail::per_lane(in, detail::Unfused<Weight>(total)))) {
    detail::fail_draw(in, "mp::categorical needs finite weights of at least 0, not all 0");
    return 0;
  }
  const auto target = static_cast<Weight>(uniform(in) * total);
  Weight before = 0;
  int chosen = 0;
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    chosen = before <= target && weights[i] > 0 ? i : chosen;
    before += weights[i];
  }
  return chosen;
}

// For weights written in braces, which may be of mixed types.
template <int Count, class In>
MP_FN int categorical(In& in, detail::RealFor<detail::Draw<In>> (&&weights)[Count]) {
  return categorical(in, weights);
}

}  // namespace mp
