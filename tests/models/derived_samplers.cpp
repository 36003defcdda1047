// Sums draws of the samplers of random/derived.hpp, with shapes on both sides of 1.
#include <manypaths/model.hpp>

template <class Real>
struct DerivedSamplers {
  MP_PARAMETERS();
  MP_STATE(sum[6]);
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real a = mp::exp(8 * mp::uniform(in) - 1);
    const Real b = mp::exp(8 * mp::uniform(in) - 4);
    const Real weights[] = {a, 0, b, 1};
    Real counts[4];
    mp::multinomial(in, mp::floor(a * b), weights, counts);
    const auto [x, y, z] = mp::direction(in);
    s.sum[0] += mp::weibull(in, a, b);
    s.sum[1] += mp::beta(in, a, b);
    s.sum[2] += mp::student_t(in, a + 0.5);
    s.sum[3] += counts[0] + 3 * counts[2];
    s.sum[4] += mp::multinomial_log_density(counts, weights);
    s.sum[5] += x + 2 * y + 3 * z;
  }
};

MP_EXPORT(DerivedSamplers, "derived_samplers");
