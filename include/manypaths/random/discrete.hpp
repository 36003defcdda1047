// Discrete distributions; see samplers.hpp. Counts are whole doubles.
#pragma once

#include <manypaths/random/count_rejection.hpp>
#include <manypaths/random/count_search.hpp>
#include <manypaths/random/gamma.hpp>

namespace mp {

// The largest mean or number of trials. Up to here, doubles hold every count that can come out.
inline constexpr double largest_count = 1e15;

namespace detail {

// Below this mean, counts come from a search through the distribution, and above by rejection.
inline constexpr double rejection_mean = 10;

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

#ifdef __CUDA_ARCH__
  template <class Scalar>
  MP_DEVICE static Shortcut<Scalar> shortcut(auto& in, Scalar mean, Scalar /*unused*/) {
    int count = -1;
    if (mean >= 0 && mean < static_cast<Scalar>(rejection_mean)) {
      const std::uint32_t word = in.bits() >> 32;
      const auto rough = static_cast<float>(mean);
      count = is_small_mean(mean) && word < zero_limit(mean)
                  ? 0
                  : rough_search(word, rough, [&](float /*k*/) { return rough; });
    }
    return {static_cast<Scalar>(count), count >= 0};
  }
#endif

  MP_FN static double draw(auto& in, double mean, double /*unused*/) {
    if (!takes(mean, 0)) {
      return without_draw(in, mean, 0);
    }
    if (searches(mean, 0)) {
      return search_count(in, search(mean, 0), 0);
    }
    return poisson_hat(mean).draw(in, infinity, [&](double k, double level) {
#ifdef __CUDA_ARCH__
      if (const int verdict = rough_poisson_test(level, k, mean); verdict != 0) {
        return verdict > 0;
      }
#endif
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
      const double drawn = fine_uniform(in);
      rarer = rough_binomial_search(drawn, trials, p);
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
#ifdef __CUDA_ARCH__
  const bool is_zero = detail::assumes_zero(in, mean);  // the shortcut makes the test itself
#else
  const bool is_zero = detail::draws_zero(in, mean);
#endif
  if (is_zero) {
    return 0;
  }
  detail::note_use<detail::Rejection, In>();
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
  detail::note_use<detail::Rejection, In>();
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
