// Sums draws of every sampler, with arguments that sweep all of their algorithms.
#include <manypaths/model.hpp>

template <class Real>
struct AllSamplers {
  MP_PARAMETERS();
  MP_STATE(sum[7]);
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real u = mp::uniform(in);
    const Real size = mp::exp(30 * u * u - 3);
    const Real p = mp::uniform(in);
    const Real weights[] = {u, 0, p, 1};
    s.sum[0] += mp::normal(in);
    s.sum[1] += mp::exponential(in, size);
    s.sum[2] += mp::gamma(in, size) / size;
    s.sum[3] += mp::poisson(in, size);
    s.sum[4] += mp::binomial(in, mp::floor(size), p);
    s.sum[5] += mp::negative_binomial(in, size, 0.1 + 0.9 * p);
    s.sum[6] += mp::categorical(in, weights);
  }
};

MP_EXPORT(AllSamplers, "all_samplers");
