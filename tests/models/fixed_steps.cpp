// Each solver of fixed steps, on an equation whose solution is known.
#include <manypaths/model.hpp>

template <class Real>
struct FixedSteps {
  MP_PARAMETERS((sigma, 0.5, mp::positive, ""));
  MP_STATE(rk4[2], euler[2], milstein[2], heun[2], w[2]);
  static constexpr mp::Noise noise{.brownian = 2};

  MP_FN static State init(const Parameters& /*p*/, auto& /*in*/) {
    return {{1, 0}, {1, 0}, {1, 0}, {1, 0}, {0, 0}};
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    mp::rk4(s.rk4, in, [](auto time, const auto& y, auto& dy) {
      dy[0] = -2 * time * y[0] * y[0];
      dy[1] = y[0];
    });
    // y[0] = exp(t^2 + sigma W), and y[1] = sinh(W), in either calculus.
    const auto diffusion = [&](auto /*time*/, const auto& y, auto& g) {
      g[0] = p.sigma * y[0];
      g[1] = mp::sqrt(1 + y[1] * y[1]);
    };
    const auto ito = [&](auto time, const auto& y, auto& f) {
      f[0] = (2 * time + p.sigma * p.sigma / 2) * y[0];
      f[1] = y[1] / 2;
    };
    const auto stratonovich = [](auto time, const auto& y, auto& f) { f[0] = 2 * time * y[0]; };
    mp::euler(s.euler, in, ito, diffusion);
    mp::milstein(s.milstein, in, ito, diffusion);
    mp::heun(s.heun, in, stratonovich, diffusion);
    s.w[0] += in.dw(0);
    s.w[1] += in.dw(1);
  }
};

MP_EXPORT(FixedSteps, "fixed_steps");
