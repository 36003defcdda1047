// A model as it is written for a laptop: no MP_FN, helpers of every kind, and the standard library,
// of which it leaves <vector> to the SDK.
#include <algorithm>
#include <array>
#include <cmath>
#include <manypaths/model.hpp>

namespace physics {

const double stiffness[] = {1, 2, 3};

struct Pair {
  Pair(double first, double second) : a(first), b(second) {}
  [[nodiscard]] double length() const { return std::sqrt(a * a + b * b); }
  Pair operator+(const Pair& other) const { return {a + other.a, b + other.b}; }
  double a;
  double b;
};

double spring(double x, int kind);

template <class Number>
const Number* larger(const Number* x, const Number* y) {
  return *x < *y ? y : x;
}

double spring(double x, int kind) { return -stiffness[kind] * std::clamp(x, -2.0, 2.0); }

// Only prepare calls this, so it needs no GPU code.
inline double mean_of(const std::vector<double>& values) { return (values[0] + values[1]) / 2; }

}  // namespace physics

template <class Real>
struct Unmarked {
  MP_PARAMETERS((noise_level, 0.5, mp::positive, "strength of the noise"));
  MP_STATE(x[2]);
  MP_OUTPUTS(radius, top);
  static constexpr mp::Noise noise{.brownian = 2};

  static Parameters prepare(Parameters p, double /*dt*/) {
    p.noise_level = physics::mean_of({p.noise_level, 1});
    return p;
  }

  static State init(const Parameters&, auto&) { return {}; }

  static void step(State& s, const Parameters& p, auto& in) {
    const std::array<double, 2> force{physics::spring(s.x[0], in.step() % 3),
                                      physics::spring(s.x[1], 0)};
    for (int i = 0; i < 2; ++i) {
      s.x[i] += force[i] * in.dt() + p.noise_level * in.dw(i);
    }
  }

  static Outputs observe(const State& s, const Parameters&, auto&) {
    return {(physics::Pair(s.x[0], 0) + physics::Pair(0, s.x[1])).length(),
            *physics::larger(&s.x[0], &s.x[1])};
  }
};

MP_EXPORT(Unmarked, "unmarked");
