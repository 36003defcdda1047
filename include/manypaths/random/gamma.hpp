// The gamma distribution; see samplers.hpp.
#pragma once

#include <manypaths/detail/math/rough_floats.hpp>
#include <manypaths/random/continuous.hpp>

namespace mp {
namespace detail {

#ifdef __CUDA_ARCH__
// The verdict of Gamma::attempt, from the high words of its two uniforms, or 0 if floats cannot
// tell. Its test is log u < 3 d (log(1 + y) - y + y^2 / 2 - y^3 / 3), which is a series near 0, and
// falls steeply towards y = -1. The margin is several times the error.
MP_DEVICE int rough_gamma_test(std::uint32_t normal_word, std::uint32_t uniform_word, float d,
                               float spread) {
  constexpr std::uint32_t least_word = 1 << 15;  // below it, the low word counts
  constexpr float least_y = -0.99F;
  const bool is_upper = normal_word >> 31 != 0;
  const std::uint32_t tail_word = is_upper ? ~normal_word : normal_word;
  const float z = flip_float_sign(rough_tail_quantile(tail_word), ~normal_word);
  const float y = fmaxf(spread * z, least_y);
  const float square = y * y;
  const float series = square * square * fma_float(fma_float(y, -1.0F / 6, 0.2F), y, -0.25F);
  const float whole = fma_float(quick_log2(1 + y), static_cast<float>(ln2),
                                fma_float(square, fma_float(y, -1.0F / 3, 0.5F), -y));
  const float room =
      fma_float(3 * d, fabsf(y) < 0.1F ? series : whole,
                quick_log2(static_cast<float>(uniform_word) * 0x1p-32F) * static_cast<float>(-ln2));
  const float margin = fma_float(2e-4F * z, z, 2e-4F);
  if (tail_word < least_word || uniform_word < least_word) {
    return 0;
  }
  return room < -margin ? -1 : room > margin && y > least_y ? 1 : 0;
}
#endif

// Marsaglia and Tsang (2000): d (1 + y)^3 with a nearly normal y. Below a shape of 1, the draw for
// shape + 1 is scaled by u^(1 / shape).
struct Gamma {
  static constexpr bool counts = false;
  static constexpr int max_pairs = 3;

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
  MP_FN static double shrinkage(double uniform, double shape) {
    return exp(normal_log(uniform) / abs(shape));
  }

  MP_FN static Attempt attempt(auto& in, double shape, double scale) {
    const double d = centre(shape);
    const double spread = spread_about(d);
    const double z = fine_normal(in);
    const double u = fine_uniform(in);
    const double y = spread * z;
    // The test is log u < z^2 / 2 + d (1 - v + log v) with v = (1 + y)^3, in a form that does not
    // cancel at large d.
    double verdict = 1;
    if (!(u < 1 - 0.0331 * (z * z) * (z * z))) {
      verdict = log(u) < 0.5 * z * z + d * (3 * (log1p(y) - y) - y * y * (3 + y)) ? 1 : -1;
    }
    verdict = y > -1 ? verdict : -1;
    const double value = scale * cubed(d, y);
    return {pick(verdict > 0, shape, 1) < 1 ? value * shrinkage(fine_uniform(in), shape) : value,
            verdict};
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
      verdict = rough_gamma_test(bits >> 32, in.bits() >> 32, static_cast<float>(d),
                                 static_cast<float>(spread));
    }
    const double uniform = shape < 1 ? fine_uniform(in) : 1;
    return {accepted_value(uniform_of(bits), uniform, shape, scale, d, spread),
            verdict > 0 && takes(shape, scale) && shape < 1e15};
  }

  __device__ __noinline__ static double accepted_value(double of_normal, double uniform,
                                                       double shape, double scale, double d,
                                                       double spread) {
    const double value = scale * cubed(d, spread * normal_of(of_normal));
    return shape < 1 ? value * shrinkage(uniform, shape) : value;
  }
#endif

  MP_FN static double draw(auto& in, double shape, double scale) {
    if (!takes(shape, scale)) {
      return without_draw(in, shape, scale);
    }
    for (int tries = 0; tries < max_tries; ++tries) {
      if (const Attempt tried = attempt(in, shape, scale); tried.verdict > 0) {
        return tried.value;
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
