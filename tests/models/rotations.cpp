// Complex products in a loop that is not unrolled, which tempt a vectoriser to fuse them.
#include <manypaths/model.hpp>

template <class Real>
struct Rotations {
  static constexpr int modes = 40;
  MP_PARAMETERS((speed, 1, mp::positive, ""));
  MP_STATE(z[2 * modes]);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) {
    State s{};
    for (int i = 0; i < 2 * modes; ++i) {
      s.z[i] = 1.0 / (i + 1);
    }
    return s;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real cosine = mp::cos(p.speed * in.dw(0));
    const Real sine = mp::sin(p.speed * in.dw(0));
    for (int i = 0; i < 2 * modes; i += 2) {
      const Real real = s.z[i] * cosine - s.z[i + 1] * sine;
      s.z[i + 1] = s.z[i] * sine + s.z[i + 1] * cosine;
      s.z[i] = real;
    }
  }
};

MP_EXPORT(Rotations, "rotations");
