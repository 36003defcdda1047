#include <chrono>
#include <random>

#include "benchmarks/baselines.hpp"
#include "benchmarks/models.hpp"

namespace manypaths::benchmark {

template <class Model>
double naive_loop(std::vector<double>& results) {
  const auto start = std::chrono::steady_clock::now();
  const Model model;
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  for (double& result : results) {
    double x[Model::size];
    double z[Model::normals];
    for (int i = 0; i < Model::size; ++i) {
      x[i] = Model::start(i, 0);
    }
    for (int step = 0; step < steps; ++step) {
      for (double& draw : z) {
        draw = normal(engine);
      }
      model.step(x, z, step);
    }
    result = Model::result(x);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template double naive_loop<Basket<double>>(std::vector<double>&);
template double naive_loop<Lorenz96<double>>(std::vector<double>&);

}  // namespace manypaths::benchmark
