// Counts and gamma draws whose arguments spread over many orders of magnitude. Each draw moves the
// stream of those that follow, so one wrong verdict shows in the sums.
#include <manypaths/model.hpp>

template <class Real>
struct SamplerRanges {
  MP_PARAMETERS((low, -3, mp::any, "least logarithm of a mean or a shape"),
                (high, 4, mp::any, "greatest one"));
  MP_STATE(poissons, binomials, gammas);
  static constexpr mp::Noise noise{.uniforms = 2, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real size = mp::exp(p.low + (p.high - p.low) * in.uniform(0));
    const Real chance = in.uniform(1) * in.uniform(1);
    s.poissons += mp::poisson(in, size) / size;
    s.gammas += mp::gamma(in, size) / size;
    s.binomials += mp::binomial(in, mp::min(mp::ceil(size / chance), 1e7), chance) / size;
  }
};

MP_EXPORT(SamplerRanges, "sampler_ranges");
