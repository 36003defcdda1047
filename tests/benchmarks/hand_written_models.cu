// Three shipped models that draw more than normals, by the same algorithms. Their states are
// float64, and their random numbers have 32 bits and go through float32 math. The parameters lie in
// the constant bank, and the flags are nvcc's defaults.
#include "benchmarks/models.hpp"
#include "benchmarks/noise_sources.cuh"

namespace manypaths::benchmark {
namespace {

// Uniforms one at a time, from a source that gives words in fours.
template <class Source>
class Uniforms {
 public:
  __device__ float next() {
    if constexpr (std::is_same_v<Source, XorwowFloat>) {
      return Intrinsics::to_uniform(source_.word());
    } else {
      words_ = drawn_++ % 4 == 0 ? source_.words() : uint4{words_.y, words_.z, words_.w, 0};
      return Intrinsics::to_uniform(words_.x);
    }
  }

 private:
  Source source_;
  uint4 words_{};
  unsigned drawn_ = 0;
};

struct Heston {
  static constexpr double kappa = 1.5, theta = 0.04, xi = 0.3, rho = -0.7;
  double reverted = -std::expm1(-kappa * dt);
  double spread = xi * xi * reverted / kappa;
  double mean_base = theta * reverted;
  double mean_slope = 1 - reverted;
  double spread_base = 0.5 * theta * spread * reverted;
  double spread_slope = spread * (1 - reverted);
  double k2 = 0.5 * dt * (kappa * rho / xi - 0.5) + rho / xi;
  double k3 = 0.5 * dt * (1 - rho * rho);
};

template <class Source>
__global__ void heston(const __grid_constant__ Heston c, double* results) {
  Source source;
  const double tilt = c.k2 + 0.5 * c.k3;
  double x = 0;
  double v = 0.04;
  double normals[4];
#pragma unroll 2
  for (int step = 0; step < steps; ++step) {
    if (step % 2 == 0) {
      unpack(source.normals(), normals);
    }
    const double2 z =
        step % 2 == 0 ? double2{normals[0], normals[1]} : double2{normals[2], normals[3]};
    const double m = c.mean_base + c.mean_slope * v;
    const double two_over_psi = 2 * m * m / (c.spread_base + c.spread_slope * v);
    double next = 0;
    double log_mean = 0;
    if (two_over_psi >= 2 / 1.5) {
      const double b_squared = two_over_psi - 1 + sqrt(two_over_psi * (two_over_psi - 1));
      const double a = m / (1 + b_squared);
      const double shifted = sqrt(b_squared) + z.y;
      const double room = 1 - 2 * tilt * a;
      next = a * shifted * shifted;
      log_mean = tilt * b_squared * a / room - 0.5 * log(room);
    } else {
      const double not_zero = 2 * two_over_psi / (2 + two_over_psi);
      const double beta = not_zero / m;
      next = fmax(log(not_zero / Intrinsics::to_uniform(source.words().x)), 0.0) / beta;
      log_mean = log(1 + not_zero * tilt / (beta - tilt));
    }
    x += 0.05 * dt - log_mean - 0.5 * c.k3 * v + c.k2 * next + sqrt(c.k3 * (v + next)) * z.x;
    v = next;
  }
  results[own_path()] = exp(-0.05) * fmax(100 * exp(x) - 100, 0.0);
}

// What Stirling's formula leaves of log(k!).
__device__ float stirling_rest(float k) {
  const float inverse = __fdividef(1, k + 1);
  return (1.0F / 12 - inverse * inverse / 360) * inverse;
}

// cuRAND has none. Inversion below a mean of 10, and above it Hörmann's BTRS; for p <= 1/2.
template <class Source>
__device__ __forceinline__ float binomial(Uniforms<Source>& uniforms, float n, float p) {
  const float mean = n * p;
  const float odds = __fdividef(p, 1 - p);
  if (mean == 0) {
    return 0;
  }
  if (mean < 10) {
    float rest = uniforms.next();
    float k = 0;
    for (float mass = Source::exp(n * log1pf(-p)); rest > mass && k < n && mass > 1e-9F; k += 1) {
      rest -= mass;
      mass *= __fdividef(odds * (n - k), k + 1);
    }
    return k;
  }
  const float sd = Source::sqrt(mean * (1 - p));
  const float b = 1.15F + 2.53F * sd;
  const float a = -0.0873F + 0.0248F * b + 0.01F * p;
  const float mode = floorf(mean + p);
  while (true) {
    const float u = uniforms.next() - 0.5F;
    const float v = uniforms.next();
    const float edge = 0.5F - fabsf(u);
    const float k = floorf((__fdividef(2 * a, edge) + b) * u + mean + 0.5F);
    if (!(k >= 0 && k <= n)) {
      continue;
    }
    if (edge >= 0.07F && v <= 0.92F - __fdividef(4.2F, b)) {
      return k;
    }
    const float level =
        __fdividef(v * (2.83F + __fdividef(5.1F, b)) * sd, __fdividef(a, edge * edge) + b);
    const float log_ratio =
        (mode + 0.5F) * Source::log(__fdividef(mode + 1, odds * (n - mode + 1))) +
        (n + 1) * log1pf(__fdividef(k - mode, n - k + 1)) +
        (k + 0.5F) * Source::log(__fdividef(odds * (n - k + 1), k + 1)) + stirling_rest(mode) +
        stirling_rest(n - mode) - stirling_rest(k) - stirling_rest(n - k);
    if (Source::log(level) <= log_ratio) {
      return k;
    }
  }
}

struct Seir {
  static constexpr double step_days = 200.0 / steps;
  double population[3]{20000, 60000, 20000};
  double hazard[3][3]{{8, 6, 1}, {2, 8, 1}, {1, 3, 3}};
  double onset = -std::expm1(-step_days / 3);
  double recovery = -std::expm1(-step_days / 5);

  Seir() {
    for (int i = 0; i < 9; ++i) {
      hazard[i / 3][i % 3] *= 0.04 * step_days / population[i % 3];
    }
  }
};

template <class Source>
__global__ void seir(const __grid_constant__ Seir c, double* results) {
  Uniforms<Source> uniforms;
  double infectious[3]{0, 20, 0};
  double susceptible[3]{c.population[0], c.population[1] - 20, c.population[2]};
  double exposed[3]{};
  double total = 0;
  for (int step = 0; step < steps; ++step) {
    const double old[3]{infectious[0], infectious[1], infectious[2]};
    UNROLLED
    for (int i = 0; i < 3; ++i) {
      const double hazard =
          c.hazard[i][0] * old[0] + c.hazard[i][1] * old[1] + c.hazard[i][2] * old[2];
      const double infections = binomial(uniforms, susceptible[i], -expm1f(-hazard));
      const double onsets = binomial(uniforms, exposed[i], c.onset);
      const double recoveries = binomial(uniforms, infectious[i], c.recovery);
      susceptible[i] -= infections;
      exposed[i] += infections - onsets;
      infectious[i] += onsets - recoveries;
      total += infections;
    }
  }
  results[own_path()] = total;
}

// Any mass-action network, as the shipped model takes one.
struct Network {
  static constexpr int most_species = 12;
  static constexpr int most_reactions = 32;
  int species = 2;
  int reactions = 4;
  double rates[most_reactions]{2, 0.2, 1, 0.1};
  signed char reactants[most_reactions][most_species]{{0, 0}, {1, 0}, {1, 0}, {0, 1}};
  signed char changes[most_reactions][most_species]{{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
};

template <class Source>
__global__ void reactions(const __grid_constant__ Network network, double* results) {
  Uniforms<Source> uniforms;
  double count[Network::most_species]{};
  double sums[Network::most_reactions];
  for (int step = 0; step < steps; ++step) {
    for (double left = 50.0 / steps;;) {
      double total = 0;
      for (int r = 0; r < network.reactions; ++r) {
        double propensity = network.rates[r];
        for (int i = 0; i < network.species; ++i) {
          for (int taken = 0; taken < network.reactants[r][i]; ++taken) {
            propensity *= count[i] - taken;
          }
        }
        sums[r] = total += propensity;
      }
      left += __fdividef(Source::log(uniforms.next()), total);
      if (left < 0) {
        break;
      }
      const double target = uniforms.next() * total;
      int r = 0;
      while (r + 1 < network.reactions && sums[r] < target) {
        ++r;
      }
      for (int i = 0; i < network.species; ++i) {
        count[i] += network.changes[r][i];
      }
    }
  }
  results[own_path()] = count[1];
}

}  // namespace

double hand_written_heston(Noise noise, std::vector<double>& results) {
  return with_source(noise,
                     [&]<class Source>() { return timed(results, heston<Source>, Heston()); });
}

double hand_written_seir(Noise noise, std::vector<double>& results) {
  return with_source(noise, [&]<class Source>() { return timed(results, seir<Source>, Seir()); });
}

double hand_written_reactions(Noise noise, std::vector<double>& results) {
  return with_source(noise,
                     [&]<class Source>() { return timed(results, reactions<Source>, Network()); });
}

}  // namespace manypaths::benchmark
