// All that makes an adjoint pass hard: a branch, constants that are no Reals, an
// event, many look-ups in several kinds of table, and paths that fail.
#include <manypaths/model.hpp>

template <class Real>
struct Tabled {
  MP_PARAMETERS((start, 0.2, mp::any, "x at time 0"), (noise_size, 0.4, mp::any, "of x"),
                (kick, 0.1, mp::any, "at each event"),
                (limit, 100, mp::any, "a path fails if x ends above this, or passes twice this"));
  MP_TABLES((pull, "time, x", 0.5, "a surface"), ((curves, 2), "x", 0.3, "an array"),
            (ring, "time, y, x", 0.1, "a field", mp::Edges::periodic("x", 2)));
  MP_EVENTS((payday, "kicks x"));
  MP_STATE(x, y);
  MP_OUTPUTS(smooth, capped, product);
  static constexpr mp::Noise noise{.brownian = 2};

  struct Constants {
    int powers;
    Real spread;
    double decay;
    Parameters p;
  };

  static Constants prepare(const Parameters& p, double dt) {
    return {2, p.noise_size * mp::sqrt(dt), 1 - dt / 4, p};
  }

  MP_FN static State init(const Constants& c, auto& in) {
    return {c.p.start, in.table(curves, 1, c.p.start)};
  }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    Real drift = in.table(ring, in.time(), s.y, s.x) - in.table(pull, in.time(), s.x) * s.x;
    if (s.x > 0) {
      drift -= s.x * in.table(curves, 0, s.y);
    }
    for (int k = 0; k < c.powers; ++k) {
      s.y += in.table(curves, k, s.x) * in.dt() + 0.1 * in.dw(1);
    }
    s.x = c.decay * s.x + drift * in.dt() + c.spread * in.normal(0);
    s.y += 0 * mp::sqrt(2 * c.p.limit - s.x);  // the root is NaN beyond twice the limit
    if (in.at(payday)) {
      s.x += c.p.kick * mp::cos(s.y);
    }
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    return {mp::sin(s.x) * s.y + at.table(pull, at.time(), s.y), mp::sqrt(c.p.limit - s.x),
            s.x * s.y};
  }
};

MP_EXPORT(Tabled, "tabled");
