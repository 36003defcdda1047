// Does in one step all that the CPU's vector loop has to hand on: draws under conditions, samplers,
// fields and scores. Each path takes its own way through them.
#include <manypaths/model.hpp>

template <class Real>
struct Lanes {
  MP_PARAMETERS((size, 30, mp::non_negative, "of the counts"),
                (hazard, 0.02, mp::non_negative, "of stopping"),
                (flaw, 0, mp::non_negative, "chance of a bad argument"));
  MP_TABLES((flow, "time, y, x", 0.5, "periodic in x", mp::Edges::periodic("x", 2)),
            (kind, "y, x", 1, "nearest", mp::Interpolation::nearest),
            (ring, "x", 0.25, "a curve", mp::Edges::periodic("x", 2)));
  MP_TALLIES((visits, "x", "places"), (counts, "x, y", "weighed by the count"));
  MP_STATE(x, y, total);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto& in) { return {mp::uniform(in), 0.5, 0}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real u = mp::uniform(in);
    const Real speed = in.table(flow, in.time(), s.y, s.x);
    s.x += (mp::is_nan(speed) ? 0.1 : +speed) + in.table(ring, s.x) * mp::normal(in);
    s.y = mp::abs(s.y + in.dw(0));
    Real count = mp::poisson(in, u < 0.3 ? 0.01 : +(p.size * u));
    if (u > 0.5) {
      count += mp::binomial(in, mp::floor(4 * p.size * s.y), mp::uniform(in));
      in.tally(counts, s.x, s.y, count);
    } else if (u > 0.2) {
      count += mp::gamma(in, 3 * u, in.table(kind, s.y, s.x));
    }
    s.total += count + mp::exponential(in, u < p.flaw ? -1 : 1);
    in.tally(visits, s.x, mp::uniform(in));
    return mp::uniform(in) < p.hazard ? mp::stopped : mp::running;
  }
};

MP_EXPORT(Lanes, "lanes");
