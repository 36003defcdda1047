// Correlated reverting levels, with shocks that queue up and wear off, until a level leaves its
// band.
#include <manypaths/model.hpp>

template <class Real>
struct Frozen {
  MP_AXES((levels, 1, 3));
  MP_PARAMETERS((start[levels], mp::list(0, 0.5), mp::any, "first levels"),
                (correlation[levels][levels], 0.3, mp::correlation_matrix, "of the noise"),
                (shocks, 2, mp::non_negative, "expected shocks a unit of time"),
                (band, 2, mp::positive, "a level beyond this stops the path"));
  MP_TABLES((pull, "time", 1, "speed of reversion"));
  MP_STATE(level[levels], (pending, mp::Vector<Real, 2>));
  MP_OUTPUTS(growth, lifetime);
  static constexpr mp::Noise noise{.brownian = levels, .uniforms = 1, .on_demand = true};
  static constexpr double horizon = 2;

  struct Constants {
    Parameters p;
    mp::Cholesky<Real, levels> factor;
  };

  static Constants prepare(const Parameters& p, double dt) {
    mp::require(mp::abs(p.start[0]) < p.band, "the first level starts outside the band");
    Constants c{p, mp::cholesky(p.correlation)};
    for (int i = 0; i < p.n_levels; ++i) {
      c.factor.scale_row(i, mp::sqrt(dt));
    }
    return c;
  }

  MP_FN static State init(const Constants& c, auto& in) {
    return {{c.p.start[0] + 0.1 * mp::normal(in), c.p.start[1], c.p.start[2]}, {}};
  }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    MP_UNROLL
    for (int i = 0; i < levels; ++i) {
      s.level[i] -= in.table(pull, in.time()) * s.level[i] * in.dt();
    }
    c.factor.add_to(s.level, in);
    if (in.uniform(0) < c.p.shocks * in.dt()) {
      s.level[0] += s.pending.full() ? s.pending.pop_front() : Real{0};
      s.pending.push_back(mp::gamma(in, 2, 0.1));
    }
    return mp::abs(s.level[0]) < c.p.band ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto& at) {
    return {mp::exp(s.level[0] + s.level[1]), at.time()};
  }
};

MP_EXPORT(Frozen, "frozen", "A sample that later versions must keep working");
