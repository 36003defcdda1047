// Three shipped models that draw more than normals, written plainly on cuRAND: the same algorithms,
// with the parameters in the constant bank, CUDA's own math and nvcc's default flags.
#include <curand_kernel.h>

#include "benchmarks/baselines.hpp"
#include "benchmarks/models.hpp"
#include "benchmarks/timed_kernel.cuh"

namespace manypaths::benchmark {
namespace {

using Philox = curandStatePhilox4_32_10_t;

__device__ Philox own_generator() {
  Philox generator;
  curand_init(1, own_path(), 0, &generator);
  return generator;
}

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

__global__ void heston(const __grid_constant__ Heston c, double* results) {
  Philox generator = own_generator();
  const double tilt = c.k2 + 0.5 * c.k3;
  double x = 0;
  double v = 0.04;
  for (int step = 0; step < steps; ++step) {
    const double2 z = curand_normal2_double(&generator);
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
      next = fmax(log(not_zero / curand_uniform_double(&generator)), 0.0) / beta;
      log_mean = log(1 + not_zero * tilt / (beta - tilt));
    }
    x += 0.05 * dt - log_mean - 0.5 * c.k3 * v + c.k2 * next + sqrt(c.k3 * (v + next)) * z.x;
    v = next;
  }
  results[own_path()] = exp(-0.05) * fmax(100 * exp(x) - 100, 0.0);
}

// cuRAND has none. Inversion below a mean of 10, and above it Hörmann's BTRS; for p <= 1/2.
__device__ double binomial(Philox& generator, double n, double p) {
  const double mean = n * p;
  const double odds = p / (1 - p);
  if (mean == 0) {
    return 0;
  }
  if (mean < 10) {
    double rest = curand_uniform_double(&generator);
    double k = 0;
    for (double mass = exp(n * log1p(-p)); rest > mass && k < fmin(n, 100.0); k += 1) {
      rest -= mass;
      mass *= odds * (n - k) / (k + 1);
    }
    return k;
  }
  const double sd = sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  const double mode = floor(mean + p);
  while (true) {
    const double u = curand_uniform_double(&generator) - 0.5;
    const double v = curand_uniform_double(&generator);
    const double edge = 0.5 - fabs(u);
    const double k = floor((2 * a / edge + b) * u + mean + 0.5);
    if (k >= 0 && k <= n &&
        ((edge >= 0.07 && v <= 0.92 - 4.2 / b) ||
         log(v * (2.83 + 5.1 / b) * sd / (a / (edge * edge) + b)) <=
             lgamma(mode + 1) + lgamma(n - mode + 1) - lgamma(k + 1) - lgamma(n - k + 1) +
                 (k - mode) * log(odds))) {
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

__global__ void seir(const __grid_constant__ Seir c, double* results) {
  Philox generator = own_generator();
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
      const double infections = binomial(generator, susceptible[i], -expm1(-hazard));
      const double onsets = binomial(generator, exposed[i], c.onset);
      const double recoveries = binomial(generator, infectious[i], c.recovery);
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

__global__ void reactions(const __grid_constant__ Network network, double* results) {
  Philox generator = own_generator();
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
      left += log(curand_uniform_double(&generator)) / total;
      if (left < 0) {
        break;
      }
      const double target = curand_uniform_double(&generator) * total;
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

double hand_written_heston(std::vector<double>& results) {
  return timed(results, heston, Heston());
}
double hand_written_seir(std::vector<double>& results) { return timed(results, seir, Seir()); }
double hand_written_reactions(std::vector<double>& results) {
  return timed(results, reactions, Network());
}

}  // namespace manypaths::benchmark
