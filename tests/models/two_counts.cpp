// Two Poisson processes and a Brownian motion that have nothing to do with each other.
#include <manypaths/model.hpp>

template <class Real>
struct TwoCounts {
  MP_PARAMETERS((a, 20, mp::positive, "the mean that a step adds to x"),
                (b, 20, mp::positive, "the mean that a step adds to y"));
  MP_STATE(x, y, w);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {0, 0, 0}; }
  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.x += mp::poisson(in, p.a);
    s.y += mp::poisson(in, p.b);
    s.w += in.dw(0);
  }
};

MP_EXPORT(TwoCounts, "two_counts");
