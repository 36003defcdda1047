// Continuous distributions; see samplers.hpp.
#pragma once

#include <manypaths/math/gaussian.hpp>

namespace mp {
namespace detail {

// Every rejection loop here accepts more than half of its tries, so only a broken stream gets this
// far.
inline constexpr int most_tries = 200;

// A caller's own source of bits may have a fail() that takes no reason.
template <class In>
MP_FN double fail_draw(In& in, [[maybe_unused]] const char* reason = "a sampler found no value") {
  if constexpr (requires { in.fail(reason); }) {
    in.fail(reason);
  } else {
    in.fail();
  }
  return not_a_number();
}

template <class Source>
struct Drawn {
  double value;
  Source source;
};

template <class Sampler, class Source>
MP_OUTLINED_FN Drawn<Source> draw_in_a_call(Source source, double a, double b) {
  const double value = Sampler::draw(source, a, b);
  return {value, source};
}

// On the GPU a long sampler exists once, and is called: a copy for each of a step's draws would
// outgrow the instruction cache, and run several times slower.
template <class Sampler>
MP_FN double draw_long(auto& in, double a, double b) {
#ifdef __CUDA_ARCH__
  const auto drawn = draw_in_a_call<Sampler>(in.source(), a, b);
  in.source() = drawn.source;
  return drawn.value;
#else
  return Sampler::draw(in, a, b);
#endif
}

}  // namespace detail

// The middle of one of 2^52 cells of (0, 1).
MP_FN double uniform(auto& in) {
  return detail::from_bits(0x3ff0000000000000 | in.bits() >> 12) - (1 - 0x1p-53);
}

// Standard normal, out to 8.2 sigma. A declared normal costs far less.
MP_FN double normal(auto& in) { return normal_quantile(uniform(in)); }

// nvcc 12.0 crashes on a default argument beside an `auto&` parameter, so the type is named.
template <class In>
MP_FN double exponential(In& in, double rate = 1) {
  return rate > 0 && rate < infinity
             ? -log(uniform(in)) / rate
             : detail::fail_draw(in, "mp::exponential needs a finite rate above 0");
}

namespace detail {

// Marsaglia and Tsang (2000): d (1 + y)^3 with a nearly normal y. Below a shape of 1, the draw for
// shape + 1 is scaled by u^(1 / shape).
struct Gamma {
  MP_FN static double draw(auto& in, double shape, double scale) {
    if (!(shape >= 0 && shape < infinity && scale >= 0 && scale < infinity)) {
      return fail_draw(in, "mp::gamma needs a finite shape and scale of at least 0");
    }
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    const double spread = 1 / (3 * sqrt(d));
    for (int tries = 0; tries < most_tries; ++tries) {
      const double z = normal(in);
      const double u = uniform(in);
      const double y = spread * z;
      // The test is log u < z^2 / 2 + d (1 - v + log v) with v = (1 + y)^3, in a form that does not
      // cancel at large d.
      if (y > -1 && (u < 1 - 0.0331 * (z * z) * (z * z) ||
                     log(u) < 0.5 * z * z + d * (3 * (log1p(y) - y) - y * y * (3 + y)))) {
        const double draw = d * (1 + y) * (1 + y) * (1 + y);
        return scale * draw * (shape < 1 ? exp(log(uniform(in)) / abs(shape)) : 1);
      }
    }
    return fail_draw(in);
  }
};

}  // namespace detail

// With mean shape * scale. A shape or scale of 0 gives 0.
template <class In>
MP_FN double gamma(In& in, double shape, double scale = 1) {
  return detail::draw_long<detail::Gamma>(in, shape, scale);
}

}  // namespace mp
