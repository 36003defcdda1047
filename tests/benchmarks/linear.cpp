// Twelve numbers through a matrix, with a forcing term for each step: 17 kB of parameters, and no
// noise.
#include <manypaths/model.hpp>

template <class Real>
struct Linear {
  static constexpr int n = 12;
  static constexpr int terms = 2000;
  MP_PARAMETERS((matrix[n][n], 0.08, mp::any, "of one step"),
                (forcing[terms], 0.001, mp::any, "added at each step"));
  MP_STATE(x[n]);

  MP_FN static State init(const Parameters&, auto& in) {
    State s;
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      s.x[i] = 1e-5 * in.path() + i;
    }
    return s;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const State old = s;
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      s.x[i] = p.forcing[in.step() % terms];
      MP_UNROLL
      for (int j = 0; j < n; ++j) {
        s.x[i] += p.matrix[i][j] * old.x[j];
      }
    }
  }
};

MP_EXPORT(Linear, "linear");
