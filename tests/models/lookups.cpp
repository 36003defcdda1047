// Reads tables at awkward points: on nodes, a rounding away from them, beyond the edges, and near
// 0.
#include <manypaths/model.hpp>

template <class Real>
struct Lookups {
  MP_PARAMETERS((lag, 0, mp::any, "added to the time"));
  MP_TABLES((surface, "time, x", 1, "by time first"), (turned, "x, t", 2, "by time second"),
            (curve, "x", 3, "without a time"),
            (term, "time", 4, "the fourth, which has no cursor"));
  MP_STATE(last[4], sum);
  static constexpr mp::Noise noise{.brownian = 1, .uniforms = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  // The tests' nodes are multiples of a quarter.
  MP_FN static Real point(Real normal, Real kind) {
    const Real node = mp::floor(4 * normal) / 4;
    const Real near_node = node * (1 + mp::floor(40 * kind - 12) * 0x1p-52);
    const Real extreme = kind < 0.1 ? normal * 1e-30 * 1e-280 : normal * mp::infinity;
    const Real unusual = kind < 0.12 ? extreme : near_node;
    return kind < 0.4 ? unusual : normal;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real x = point(in.normal(0), in.uniform(0));
    s.last[0] = in.table(surface, in.time(), x);
    s.last[1] = in.table(turned, x, in.time() + p.lag * in.normal(0));
    s.last[2] = in.table(curve, x);
    s.last[3] = in.table(term, in.time());
    s.sum += s.last[0] + s.last[1] + s.last[2] + s.last[3];
  }
};

MP_EXPORT(Lookups, "lookups");
