// Models that take only normals, at their defaults, as someone would write them by hand.
#pragma once

#include <cmath>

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

struct Basket {
  static constexpr const char* name = "basket";
  static constexpr const char* output = "call";
  static constexpr int size = 12;
  static constexpr int normals = 12;

  double drift[size]{};
  double factor[size * (size + 1) / 2]{};

  Basket() {
    for (int i = 0; i < size; ++i) {
      drift[i] = (0.05 - 0.5 * 0.2 * 0.2) * dt;
      double* row = factor + i * (i + 1) / 2;
      for (int j = 0; j <= i; ++j) {
        const double* above = factor + j * (j + 1) / 2;
        double rest = (i == j ? 1 : 0.5) * 0.2 * 0.2 * dt;
        for (int k = 0; k < j; ++k) {
          rest -= row[k] * above[k];
        }
        row[j] = i == j ? std::sqrt(rest) : rest / above[j];
      }
    }
  }

  BOTH_SIDES static double start(int /*i*/, unsigned /*path*/) { return 0; }

  BOTH_SIDES void step(double* x, const double* z) const {
    UNROLLED
    for (int i = 0; i < size; ++i) {
      double sum = x[i] + drift[i];
      UNROLLED
      for (int j = 0; j <= i; ++j) {
        sum += factor[i * (i + 1) / 2 + j] * z[j];
      }
      x[i] = sum;
    }
  }

  BOTH_SIDES static double result(const double* x) {
    double basket = 0;
    UNROLLED
    for (int i = 0; i < size; ++i) {
      basket += 100 * exp(x[i]) / size;
    }
    return exp(-0.05) * fmax(basket - 100, 0.0);
  }
};

struct Lorenz96 {
  static constexpr const char* name = "lorenz96";
  static constexpr const char* output = "x[0]";
  static constexpr int size = 12;
  static constexpr int normals = 12;

  double forcing = 8;
  double kick = 0.5 * std::sqrt(dt);

  BOTH_SIDES static double start(int i, unsigned /*path*/) { return i == 0 ? 8.01 : 8; }

  BOTH_SIDES void find_slope(const double* x, double* slope) const {
    UNROLLED
    for (int i = 0; i < size; ++i) {
      slope[i] = (x[(i + 1) % size] - x[(i + size - 2) % size]) * x[(i + size - 1) % size] - x[i] +
                 forcing;
    }
  }

  BOTH_SIDES void step(double* x, const double* z) const {
    double slope[size];
    find_slope(x, slope);
    UNROLLED
    for (int i = 0; i < size; ++i) {
      x[i] = x[i] + dt * slope[i] + kick * z[i];
    }
  }

  BOTH_SIDES static double result(const double* x) { return x[0]; }
};

struct Lorenz96Rk4 : Lorenz96 {
  static constexpr const char* name = "lorenz96_rk4.cpp";
  static constexpr int normals = 0;

  BOTH_SIDES static double start(int i, unsigned path) {
    return 8 + (i == 0 ? 0.01 + 1e-9 * path : 0);
  }

  BOTH_SIDES void step(double* x, const double* /*z*/) const {
    double k[size];
    double probe[size];
    double sum[size];
    find_slope(x, k);
    UNROLLED
    for (int stage = 0; stage < 3; ++stage) {
      UNROLLED
      for (int i = 0; i < size; ++i) {
        sum[i] = stage == 0 ? k[i] : sum[i] + 2 * k[i];
        probe[i] = x[i] + (stage == 2 ? dt : dt / 2) * k[i];
      }
      find_slope(probe, k);
    }
    UNROLLED
    for (int i = 0; i < size; ++i) {
      x[i] += dt / 6 * (sum[i] + k[i]);
    }
  }
};

struct HestonEuler {
  static constexpr const char* name = "heston_euler.cpp";
  static constexpr const char* output = "call";
  static constexpr int size = 2;
  static constexpr int normals = 2;

  double decay = -0.5 * dt;
  double pull = -1.5 * dt;
  double push = 1.5 * 0.04 * dt;
  double shared = 0.3 * -0.7;
  double own = 0.3 * std::sqrt(1 - 0.7 * 0.7);

  BOTH_SIDES static double start(int i, unsigned /*path*/) { return i == 0 ? 0 : 0.04; }

  BOTH_SIDES void step(double* x, const double* z) const {
    const double v = fmax(x[1], 0.0);
    const double sd = sqrt(v * dt);
    x[0] = x[0] + decay * v + sd * z[0];
    x[1] = x[1] + push + pull * v + sd * (shared * z[0] + own * z[1]);
  }

  BOTH_SIDES static double result(const double* x) { return fmax(100 * exp(x[0]) - 100, 0.0); }
};

}  // namespace manypaths::benchmark
