// Poisson and binomial counts of a small mean, by a search through the distribution from 0.
#pragma once

#include <manypaths/detail/math/rough_floats.hpp>
#include <manypaths/random/continuous.hpp>

namespace mp::detail {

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

// Draws a count by inversion. If rounding leaves the uniform beyond all of the mass, another is
// drawn. `drawn` is the first uniform, or 0 if the caller has drawn none.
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

#ifdef __CUDA_ARCH__
inline constexpr int rough_search_counts = 32;

// 1 / k!, from k = 1.
struct alignas(16) InverseFactorials {
  float of[rough_search_counts];
};
[[maybe_unused]] static __constant__ const InverseFactorials inverse_factorials = [] {
  InverseFactorials table{};
  double factorial = 1;
  for (int k = 1; k <= rough_search_counts; ++k) {
    factorial *= k;
    table.of[k - 1] = static_cast<float>(1 / factorial);
  }
  return table;
}();

// The count that search_count gives for a uniform with this high word, or -1 if floats cannot tell.
// The mass at 0 is e^-exponent, and mass(k + 1) / mass(k) = growth(k) / (k + 1). It takes four
// counts at a time, and looks closely only at the last four. Its sums are good to 6e-6.
MP_DEVICE int rough_search(std::uint32_t word, float exponent, const auto& growth) {
  constexpr float margin = 2e-5F;
  float term = quick_exp2(exponent * static_cast<float>(-log2_e));  // the mass times k!
  float rests[5];
  rests[4] = (float_from_bits(0x3f800000 | word >> 9) - 1) - term;
  int first = 0;
  float k = 0;
  MP_KEEP_LOOP
  do {
    const float4 four = *reinterpret_cast<const float4*>(inverse_factorials.of + first);
    const float inverses[] = {four.x, four.y, four.z, four.w};
    rests[0] = rests[4];
    MP_UNROLL
    for (int i = 0; i < 4; ++i, ++k) {
      term *= growth(k);
      rests[i + 1] = fma_float(term, -inverses[i], rests[i]);
    }
    first += 4;
  } while (rests[4] > 0 && first < rough_search_counts);
  float nearest = -rests[4];
  MP_UNROLL
  for (int i = 0; i < 4; ++i) {
    first += static_cast<int>(float_bits(rests[i])) >> 31;
    nearest = fminf(nearest, fabsf(rests[i]));
  }
  return nearest > margin ? first : -1;
}

MP_DEVICE double rough_binomial_search(double uniform, double trials, double p) {
  const auto chance = static_cast<float>(p);
  const auto size = static_cast<float>(trials);
  const float odds = __fdividef(chance, 1 - chance);
  const float base = size * odds;
  return rough_search(low_word(mp::fma(uniform, 0x1p32 - 1, integer_shift)),
                      -size * log1pf(-chance), [&](float k) { return fma_float(k, -odds, base); });
}
#else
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
#endif

// A Poisson or binomial count is 0 with a chance of at least 1 - mean. So it is 0 if its uniform's
// high word is below this limit, whose margin exceeds all rounding. The limit is the fraction of a
// number in [1, 2), as a word.
template <class Scalar>
MP_FN std::uint32_t zero_limit(Scalar mean) {
  if constexpr (is_single<Scalar>) {
    return to_bits((2 - 0x1p-20) - mean) << 9;
  } else {
    return high_word((2 - 0x1p-20) - mean) << 12;
  }
}

// Whether the mean lies in [0, 1/8). Beyond that, the test for 0 would fail too often to pay.
template <class Scalar>
MP_FN bool is_small_mean(Scalar mean) {
  if constexpr (is_single<Scalar>) {
    return to_bits(mean) < float_bits(0.125F);
  } else {
    return high_word(mean) < high_word(0.125);
  }
}

// Returns true, and takes the next uniform, if the mean is small and that uniform is below
// zero_limit. The count is then 0, without the exp that a search needs.
MP_FN bool draws_zero([[maybe_unused]] auto& in, [[maybe_unused]] auto mean) {
  if constexpr (requires { in.take_if_below(0U); }) {
    const std::uint32_t limit = zero_limit(mean);
    const bool is_small = is_small_mean(mean);
    if constexpr (requires { in.peeks_below(true, 0U); }) {
      return in.peeks_below(is_small, limit);
    } else {
      return is_small && in.take_if_below(limit);
    }
  } else {
    return false;
  }
}

// A context that speculates (cuda/speculation.cuh) takes the count for 0, and tests that
// afterwards.
MP_FN bool assumes_zero([[maybe_unused]] auto& in, [[maybe_unused]] auto mean) {
  if constexpr (requires { in.assumes_below(true, 0U); }) {
    return in.assumes_below(is_small_mean(mean), zero_limit(mean));
  } else {
    return false;
  }
}

}  // namespace mp::detail
