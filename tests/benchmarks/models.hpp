// Models at their defaults, as an expert would write them by hand in float64 or float32: constants
// worked out beforehand, tables indexed directly, and the platform's own math.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#ifdef __CUDACC__
#define BOTH_SIDES __host__ __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#else
#define BOTH_SIDES inline
#define UNROLLED
#endif

namespace manypaths::benchmark {

inline constexpr int steps = 2000;
inline constexpr double dt = 1.0 / steps;

// A model's step takes its state, its normals, and a context, which has the step's number as
// `step`, the functions exp and sqrt, and for a model that asks, a random `word` and further
// normals.
struct Defaults {
  static constexpr const char* output = "call";
  static constexpr bool takes_word = false;

  BOTH_SIDES static double start(int /*i*/, unsigned /*path*/) { return 0; }
  BOTH_SIDES static double call(double price) { return exp(-0.05) * fmax(price - 100, 0.0); }
};

template <class Real>
struct Basket : Defaults {
  static constexpr const char* arguments = "basket";
  static constexpr int size = 12;
  static constexpr int normals = 12;

  Real drift[size]{};
  Real factor[size * (size + 1) / 2]{};

  Basket() {
    // g++ 12 at -O3 reads a plain array here with aligned loads at unaligned addresses.
    std::vector exact(size, std::vector<double>(size));
    for (int i = 0; i < size; ++i) {
      drift[i] = (0.05 - 0.5 * 0.2 * 0.2) * dt;
      for (int j = 0; j <= i; ++j) {
        double rest = (i == j ? 1 : 0.5) * 0.2 * 0.2 * dt;
        for (int k = 0; k < j; ++k) {
          rest -= exact[i][k] * exact[j][k];
        }
        exact[i][j] = i == j ? std::sqrt(rest) : rest / exact[j][j];
        factor[i * (i + 1) / 2 + j] = exact[i][j];
      }
    }
  }

  BOTH_SIDES void step(Real* x, const Real* z, auto&& /*in*/) const {
    UNROLLED
    for (int i = 0; i < size; ++i) {
      Real sum = x[i] + drift[i];
      UNROLLED
      for (int j = 0; j <= i; ++j) {
        sum += factor[i * (i + 1) / 2 + j] * z[j];
      }
      x[i] = sum;
    }
  }

  BOTH_SIDES static double result(const Real* x) {
    double basket = 0;
    UNROLLED
    for (int i = 0; i < size; ++i) {
      basket += 100 * exp(double{x[i]}) / size;
    }
    return call(basket);
  }
};

template <class Real>
struct Lorenz96 : Defaults {
  static constexpr const char* arguments = "lorenz96";
  static constexpr const char* output = "x[0]";
  static constexpr int size = 12;
  static constexpr int normals = 12;

  Real forcing = 8;
  Real kick = 0.5 * std::sqrt(dt);
  Real step_size = dt;

  BOTH_SIDES static double start(int i, unsigned /*path*/) { return i == 0 ? 8.01 : 8; }

  BOTH_SIDES void find_slope(const Real* x, Real* slope) const {
    UNROLLED
    for (int i = 0; i < size; ++i) {
      slope[i] = (x[(i + 1) % size] - x[(i + size - 2) % size]) * x[(i + size - 1) % size] - x[i] +
                 forcing;
    }
  }

  BOTH_SIDES void step(Real* x, const Real* z, auto&& /*in*/) const {
    Real slope[size];
    find_slope(x, slope);
    UNROLLED
    for (int i = 0; i < size; ++i) {
      x[i] = x[i] + step_size * slope[i] + kick * z[i];
    }
  }

  BOTH_SIDES static double result(const Real* x) { return x[0]; }
};

template <class Real>
struct Lorenz96Rk4 : Lorenz96<Real> {
  static constexpr const char* arguments = "data/lorenz96_rk4.cpp";
  static constexpr int size = 12;
  static constexpr int normals = 0;

  BOTH_SIDES static double start(int i, unsigned path) {
    return 8 + (i == 0 ? 0.01 + 1e-9 * path : 0);
  }

  BOTH_SIDES void step(Real* x, const Real* /*z*/, auto&& /*in*/) const {
    Real k[size];
    Real probe[size];
    Real sum[size];
    this->find_slope(x, k);
    UNROLLED
    for (int stage = 0; stage < 3; ++stage) {
      UNROLLED
      for (int i = 0; i < size; ++i) {
        sum[i] = stage == 0 ? k[i] : sum[i] + 2 * k[i];
        probe[i] = x[i] + Real(stage == 2 ? dt : dt / 2) * k[i];
      }
      this->find_slope(probe, k);
    }
    UNROLLED
    for (int i = 0; i < size; ++i) {
      x[i] += Real(dt / 6) * (sum[i] + k[i]);
    }
  }
};

template <class Real>
struct HestonEuler : Defaults {
  static constexpr const char* arguments = "data/heston_euler.cpp";
  static constexpr int size = 2;
  static constexpr int normals = 2;

  Real decay = -0.5 * dt;
  Real pull = -1.5 * dt;
  Real push = 1.5 * 0.04 * dt;
  Real shared = 0.3 * -0.7;
  Real own = 0.3 * std::sqrt(1 - 0.7 * 0.7);
  Real step_size = dt;

  BOTH_SIDES static double start(int i, unsigned /*path*/) { return i == 0 ? 0 : 0.04; }

  BOTH_SIDES void step(Real* x, const Real* z, auto&& in) const {
    const Real v = fmax(x[1], Real{0});
    const Real sd = in.sqrt(v * step_size);
    x[0] = x[0] + decay * v + sd * z[0];
    x[1] = x[1] + push + pull * v + sd * (shared * z[0] + own * z[1]);
  }

  BOTH_SIDES static double result(const Real* x) {
    return fmax(100 * exp(double{x[0]}) - 100, 0.0);
  }
};

template <class Real>
struct Gbm : Defaults {
  static constexpr const char* arguments = "gbm";
  static constexpr const char* output = "asian_call";
  static constexpr int size = 3;
  static constexpr int normals = 1;

  Real drift = 0.03 * dt;
  Real sd = 0.2 * std::sqrt(dt);

  BOTH_SIDES void step(Real* x, const Real* z, auto&& in) const {
    x[0] += drift + sd * z[0];
    x[1] += in.exp(x[0]);
    x[2] += x[0];
  }

  // The geometric average has a vanishing weight, so that its sum is not optimised away.
  BOTH_SIDES static double result(const Real* x) {
    return call(100.0 * x[1] / steps) + 1e-300 * x[2];
  }
};

// A volatility smile on an even grid of times from 0 to 1 and prices from 20 to 330.
struct Smile {
  static constexpr int nodes = 32;

  static double time(int row) { return row / (nodes - 1.0); }
  static double price(int column) { return 20 + 10 * column; }
  static double volatility(int row, int column) {
    return 0.2 + 0.1 * std::pow(std::log(price(column) / 100), 2) / (1 + time(row));
  }
};

template <class Real>
struct LocalVol : Defaults {
  static constexpr const char* arguments = "local_vol --table volatility=smile.csv";
  static constexpr int size = 1;
  static constexpr int normals = 1;

  const Real* smile = nullptr;  // in the GPU's memory, row by row
  Real step_size = dt;
  Real root = std::sqrt(dt);

  BOTH_SIDES static double start(int /*i*/, unsigned /*path*/) { return 100; }

  BOTH_SIDES void step(Real* x, const Real* z, auto&& in) const {
    constexpr int cells = Smile::nodes - 1;
    const Real down = in.step * Real(double{cells} / steps);
    const Real across = fmin(fmax((x[0] - 20) * Real(0.1), Real{0}), Real{cells});
    const int row = static_cast<int>(down);
    const int column = static_cast<int>(across) < cells ? static_cast<int>(across) : cells - 1;
    const auto along = [&](const Real* pair) {
      return in.read(pair) + (across - column) * (in.read(pair + 1) - in.read(pair));
    };
    const Real* corner = smile + (row * Smile::nodes + column);
    const Real early = along(corner);
    const Real sigma = early + (down - row) * (along(corner + Smile::nodes) - early);
    x[0] *= in.exp((Real(0.05) - Real(0.5) * sigma * sigma) * step_size + sigma * root * z[0]);
  }

  BOTH_SIDES static double result(const Real* x) { return call(x[0]); }
};

// One word a step decides the number of jumps, and nearly always one comparison.
template <class Real>
struct Merton : Defaults {
  static constexpr const char* arguments = "merton";
  static constexpr int size = 1;
  static constexpr int normals = 1;
  static constexpr bool takes_word = true;

  Real drift = (0.03 - std::expm1(-0.1 + 0.5 * 0.15 * 0.15)) * dt;
  Real sd = 0.2 * std::sqrt(dt);
  // A word at or above entry k means more than k jumps. Three have a chance below 2^-32.
  std::uint32_t limits[2]{static_cast<std::uint32_t>(std::exp(-dt) * 0x1p32),
                          static_cast<std::uint32_t>(std::exp(-dt) * (1 + dt) * 0x1p32)};

  BOTH_SIDES void step(Real* x, const Real* z, auto&& in) const {
    x[0] += drift + sd * z[0];
    if (in.word >= limits[0]) {
      const Real jumps = in.word >= limits[1] ? 2 : 1;
      x[0] += Real(-0.1) * jumps + in.sqrt(jumps) * Real(0.15) * Real(in.normal());
    }
  }

  BOTH_SIDES static double result(const Real* x) { return call(100 * exp(double{x[0]})); }
};

// Twelve numbers through a matrix and a forcing term for each step, with no noise.
template <class Real>
struct Linear : Defaults {
  static constexpr const char* arguments = "data/linear.cpp";
  static constexpr const char* output = "x[0]";
  static constexpr int size = 12;
  static constexpr int normals = 0;

  Real matrix[size][size]{};
  Real forcing[steps]{};

  Linear() {
    for (int i = 0; i < steps; ++i) {
      matrix[i / size % size][i % size] = 0.08;
      forcing[i] = 0.001;
    }
  }

  BOTH_SIDES static double start(int i, unsigned path) { return 1e-5 * path + i; }

  BOTH_SIDES void step(Real* x, const Real* /*z*/, auto&& in) const {
    Real next[size];
    UNROLLED
    for (int i = 0; i < size; ++i) {
      next[i] = forcing[in.step];
      UNROLLED
      for (int j = 0; j < size; ++j) {
        next[i] += matrix[i][j] * x[j];
      }
    }
    UNROLLED
    for (int i = 0; i < size; ++i) {
      x[i] = next[i];
    }
  }

  BOTH_SIDES static double result(const Real* x) { return x[0]; }
};

}  // namespace manypaths::benchmark
