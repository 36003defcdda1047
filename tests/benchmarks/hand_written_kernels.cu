// Compiled with nvcc's default flags, so these kernels may fuse multiplies and adds at will.
#include <curand_kernel.h>

#include <cstring>

#include "benchmarks/baselines.hpp"
#include "benchmarks/models.hpp"
#include "benchmarks/timed_kernel.cuh"

namespace manypaths::benchmark {
namespace {

using Philox = curandStatePhilox4_32_10_t;

template <class State>
struct CurandNormals {
  // XORWOW's own subsequences take long to reach, so each of its paths has a seed instead.
  __device__ CurandNormals() {
    constexpr bool is_philox = std::is_same_v<State, Philox>;
    curand_init(is_philox ? 1 : 0x9e3779b97f4a7c15 * (own_path() + 1), is_philox ? own_path() : 0,
                0, &state);
  }

  template <int Count>
  __device__ __forceinline__ void draw(int /*step*/, double* z) {
    UNROLLED
    for (int i = 0; i < Count; i += 2) {
      const double2 pair = curand_normal2_double(&state);
      z[i] = pair.x;
      z[i + 1] = pair.y;
    }
  }

  State state;
};

// Uniform with a variance of 1, which over many steps gives nearly the same answers.
struct ScaledWords {
  template <int Count>
  __device__ __forceinline__ void draw(int step, double* z) {
    constexpr double scale = 1.7320508075688772 * 0x1p-31;
    UNROLLED
    for (int i = 0; i < Count; i += 2) {
      const unsigned first = step * Count + i;
      const bool starts_block = (Count % 4 == 0 ? i : first) % 4 == 0;
      if (starts_block) {
        words = curand_Philox4x32_10({first / 4, 0, own_path(), 0}, {1, 0});
      }
      z[i] = scale * static_cast<int>(starts_block ? words.x : words.z);
      z[i + 1] = scale * static_cast<int>(starts_block ? words.y : words.w);
    }
  }

  uint4 words{};
};

template <class Model>
__device__ __forceinline__ void begin_path(double* x) {
  UNROLLED
  for (int i = 0; i < Model::size; ++i) {
    x[i] = Model::start(i, own_path());
  }
}

template <class Model>
__device__ void textbook_step(const Model* model, Philox* generator, const double* in,
                              double* out) {
  double z[Model::normals + 1];
  for (int i = 0; i < Model::normals; ++i) {
    z[i] = curand_normal_double(generator);
  }
  memcpy(out, in, Model::size * sizeof(double));
  model->step(out, z);
}

template <class Model>
__device__ void (*step_pointer)(const Model*, Philox*, const double*,
                                double*) = textbook_step<Model>;

template <class Model>
__global__ void textbook(const Model* model, double* results) {
  CurandNormals<Philox> generator;
  double in[Model::size];
  double out[Model::size];
  begin_path<Model>(in);
  const auto step = step_pointer<Model>;
  for (int i = 0; i < steps; ++i) {
    step(model, &generator.state, in, out);
    memcpy(in, out, sizeof in);
  }
  results[own_path()] = Model::result(in);
}

template <class Source, class Model>
__device__ __forceinline__ void inlined(const Model& model, double* results) {
  Source source;
  double x[Model::size];
  begin_path<Model>(x);
  for (int step = 0; step < steps; ++step) {
    double z[Model::normals + 1];
    source.template draw<Model::normals>(step, z);
    model.step(x, z);
  }
  results[own_path()] = Model::result(x);
}

template <class Source, class Model>
__global__ void inlined_global(const Model* __restrict__ model, double* results) {
  inlined<Source>(*model, results);
}

template <class Source, class Model>
__global__ void inlined_constant(const __grid_constant__ Model model, double* results) {
  inlined<Source>(model, results);
}

}  // namespace

template <class Model>
double hand_written_kernel(GpuBaseline baseline, bool constant_bank, std::vector<double>& results) {
  const Model model;
  const auto placed = device_array<Model>(1);
  check_cuda(cudaMemcpy(placed.get(), &model, sizeof model, cudaMemcpyDefault), "copy");
  const auto run = [&]<class Source>() {
    return constant_bank ? timed(results, inlined_constant<Source, Model>, model)
                         : timed(results, inlined_global<Source, Model>, placed.get());
  };
  switch (baseline) {
    case GpuBaseline::philox:
      return run.template operator()<CurandNormals<Philox>>();
    case GpuBaseline::xorwow:
      return run.template operator()<CurandNormals<curandStateXORWOW_t>>();
    case GpuBaseline::ceiling:
      return run.template operator()<ScaledWords>();
    case GpuBaseline::textbook:
      break;
  }
  return timed(results, textbook<Model>, placed.get());
}

template double hand_written_kernel<Basket>(GpuBaseline, bool, std::vector<double>&);
template double hand_written_kernel<Lorenz96>(GpuBaseline, bool, std::vector<double>&);
template double hand_written_kernel<Lorenz96Rk4>(GpuBaseline, bool, std::vector<double>&);
template double hand_written_kernel<HestonEuler>(GpuBaseline, bool, std::vector<double>&);

}  // namespace manypaths::benchmark
