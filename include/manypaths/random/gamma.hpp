// The gamma distribution; see samplers.hpp.
#pragma once

#include <manypaths/detail/math/rough_floats.hpp>
#include <manypaths/random/continuous.hpp>

namespace mp {
namespace detail {

// Below this high word of a uniform, its low word counts.
inline constexpr std::uint32_t least_rough_word = 1 << 15;

// The verdict on a try of Gamma::draw, from its normal and the high word of its uniform: 1 to
// accept it, -1 to try again, and 0 if floats cannot tell. The test is
//
//   log u < 3 d (log(1 + y) - y + y^2 / 2 - y^3 / 3),
//
// which is a series near 0, and falls steeply towards y = -1. The margin is several times the
// error.
MP_FN int rough_gamma_test(float z, std::uint32_t uniform_word, float d, float spread) {
  constexpr float least_y = -0.99F;
  const float y = spread * z > least_y ? spread * z : least_y;
  const float square = y * y;
  const float series = square * square * fma_float(fma_float(y, -1.0F / 6, 0.2F), y, -0.25F);
  const float whole = fma_float(quick_log2(1 + y), static_cast<float>(ln2),
                                fma_float(square, fma_float(y, -1.0F / 3, 0.5F), -y));
  const float uniform = static_cast<float>(static_cast<std::int32_t>(uniform_word >> 1)) * 0x1p-31F;
  const float room = fma_float(3 * d, abs_float(y) < 0.1F ? series : whole,
                               quick_log2(uniform) * static_cast<float>(-ln2));
  const float margin = fma_float(2e-4F * z, z, 3e-4F);
  const int if_accepted = y > least_y ? 1 : 0;
  const int verdict = (room > margin ? if_accepted : 0) - (room < -margin ? 1 : 0);
  return uniform_word < least_rough_word ? 0 : verdict;
}

// Marsaglia and Tsang (2000): d (1 + y)^3 with a nearly normal y. Below a shape of 1, the draw for
// shape + 1 is scaled by u^(1 / shape).
struct Gamma {
  static constexpr bool counts = false;
  static constexpr int max_pairs = 2;
  static constexpr double max_rough_shape = 1e15;

  MP_FN static bool takes(double shape, double scale) {
    return shape >= 0 && shape < infinity && scale >= 0 && scale < infinity;
  }

  MP_FN static double without_draw(auto& in, double /*shape*/, double /*scale*/) {
    return fail_draw(in, "mp::gamma needs a finite shape and scale of at least 0");
  }

  MP_FN static double likely(double shape, double scale) { return shape * scale; }

  MP_FN static double centre(double shape) { return (shape < 1 ? shape + 1 : shape) - 1.0 / 3; }
  MP_FN static double spread_about(double d) { return 1 / (3 * sqrt(d)); }
  MP_FN static double cubed(double d, double y) { return d * (1 + y) * (1 + y) * (1 + y); }

  // u^(1 / shape), from the divisor of the shape. Under --fused that is a reciprocal, which a loop
  // of steps need work out only once.
  MP_FN static double divisor_of(double shape) {
    return is_fused_build ? 1 / abs(shape) : abs(shape);
  }
  MP_FN static double shrinkage(double uniform, double divisor) {
    const double logarithm = normal_log(uniform);
    return exp(is_fused_build ? logarithm * divisor : logarithm / divisor);
  }

  // The CPU's try for many paths at once. Its value still lacks the shrinkage.
  MP_FN static Attempt attempt(auto& in, double shape, double scale) {
    const double d = centre(shape);
    const double spread = spread_about(d);
    const double p = fine_uniform(in);
    const double z = usual_normal_of(p);
    const double verdict = rough_gamma_test(static_cast<float>(z), in.bits() >> 32,
                                            static_cast<float>(d), static_cast<float>(spread));
    return {scale * cubed(d, spread * z),
            pick(abs(p - 0.5) <= usual_distance, pick(shape < max_rough_shape, verdict, 0), 0)};
  }

#ifdef __CUDA_ARCH__
  // In most warps some thread needs a second try. So the tries are judged in floats, and only the
  // accepted one is worked out.
  MP_DEVICE static Shortcut<double> shortcut(auto& in, double shape, double scale) {
    const double d = centre(shape);
    const double spread = spread_about(d);
    std::uint64_t bits = 0;
    int verdict = -1;
    MP_KEEP_LOOP
    for (int tries = 0; verdict < 0 && tries < max_tries; ++tries) {
      bits = in.bits();
      const auto word = static_cast<std::uint32_t>(bits >> 32);
      const std::uint32_t tail_word = word >> 31 != 0 ? ~word : word;
      verdict =
          rough_gamma_test(flip_float_sign(rough_tail_quantile(tail_word), ~word), in.bits() >> 32,
                           static_cast<float>(d), static_cast<float>(spread));
      verdict = tail_word < least_rough_word ? 0 : verdict;
    }
    const double uniform = shape < 1 ? fine_uniform(in) : 1;
    return {accepted_value(uniform_of(bits), uniform, divisor_of(shape), scale, d, spread),
            verdict > 0 && takes(shape, scale) && shape < max_rough_shape};
  }

  // A copy of this for each step of a group would outgrow the instruction cache.
  __device__ __noinline__ static double accepted_value(double of_normal, double uniform,
                                                       double divisor, double scale, double d,
                                                       double spread) {
    const double value = scale * cubed(d, spread * normal_of(of_normal));
    return uniform < 1 ? value * shrinkage(uniform, divisor) : value;
  }
#endif

  MP_FN static double draw(auto& in, double shape, double scale) {
    if (!takes(shape, scale)) {
      return without_draw(in, shape, scale);
    }
    const double d = centre(shape);
    const double spread = spread_about(d);
    for (int tries = 0; tries < max_tries; ++tries) {
      const double z = fine_normal(in);
      const double u = fine_uniform(in);
      const double y = spread * z;
      // The test is log u < z^2 / 2 + d (1 - v + log v) with v = (1 + y)^3, in a form that does not
      // cancel at large d.
      if (y > -1 && (u < 1 - 0.0331 * (z * z) * (z * z) ||
                     log(u) < 0.5 * z * z + d * (3 * (log1p(y) - y) - y * y * (3 + y)))) {
        const double value = scale * cubed(d, y);
        return shape < 1 ? value * shrinkage(fine_uniform(in), divisor_of(shape)) : value;
      }
    }
    return fail_draw(in);
  }
};

}  // namespace detail

// With mean shape * scale. A shape or scale of 0 gives 0.
template <class In>
MP_FN detail::Draw<In> gamma(In& in, detail::Given<In> shape, detail::Given<In> scale = 1) {
  detail::note_use<detail::Rejection, In>();
  return detail::draw_long<detail::Gamma>(in, shape.value, scale.value);
}

}  // namespace mp
