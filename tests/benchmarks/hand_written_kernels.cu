// Compiled with nvcc's default flags, so these kernels may fuse multiplies and adds at will.
#include <cstring>

#include "benchmarks/models.hpp"
#include "benchmarks/noise_sources.cuh"

namespace manypaths::benchmark {
namespace {

template <class Source>
struct StepContext {
  __device__ static auto exp(auto x) { return Source::exp(x); }
  __device__ static auto sqrt(auto x) { return Source::sqrt(x); }
  __device__ static auto read(const auto* number) { return __ldg(number); }
  __device__ auto normal() { return source.normals().x; }

  Source& source;
  int step;
  unsigned word;
};

template <class Model, class Real>
__device__ __forceinline__ void begin_path(Real* x) {
  UNROLLED
  for (int i = 0; i < Model::size; ++i) {
    x[i] = Model::start(i, own_path());
  }
}

// Steps go in groups that use up their normals in fours.
template <class Source, class Real, class Model>
__device__ __forceinline__ void walk(const Model& model, double* results) {
  constexpr int group = Model::normals % 4 == 0 ? 1 : 4 / Model::normals;
  Source source;
  Real x[Model::size];
  begin_path<Model>(x);
#pragma unroll 1
  for (int first = 0; first < steps; first += group) {
    Real z[group * Model::normals + 1];
    UNROLLED
    for (int i = 0; i < group * Model::normals; i += 4) {
      unpack(source.normals(), z + i);
    }
    unsigned words[4]{};
    if constexpr (Model::takes_word) {
      unpack(source.words(), words);
    }
    UNROLLED
    for (int i = 0; i < group; ++i) {
      model.step(x, z + i * Model::normals, StepContext<Source>{source, first + i, words[i]});
    }
  }
  results[own_path()] = Model::result(x);
}

template <class Source, class Real, class Model>
__global__ void from_constant_bank(const __grid_constant__ Model model, double* results) {
  walk<Source, Real>(model, results);
}

template <class Model>
__global__ void from_global_memory(const Model* __restrict__ model, double* results) {
  walk<Intrinsics, double>(*model, results);
}

template <class Model>
__device__ void textbook_step(const Model* model, PhiloxDouble* source, const double* in,
                              double* out) {
  double z[Model::normals];
  for (double& normal : z) {
    normal = curand_normal_double(&source->state);
  }
  memcpy(out, in, Model::size * sizeof(double));
  model->step(out, z, StandardMath{});
}

template <class Model>
__device__ void (*step_pointer)(const Model*, PhiloxDouble*, const double*,
                                double*) = textbook_step<Model>;

template <class Model>
__global__ void textbook(const Model* model, double* results) {
  PhiloxDouble source;
  double in[Model::size];
  double out[Model::size];
  begin_path<Model>(in);
  const auto step = step_pointer<Model>;
  for (int i = 0; i < steps; ++i) {
    step(model, &source, in, out);
    memcpy(in, out, sizeof in);
  }
  results[own_path()] = Model::result(in);
}

template <class Item>
CudaArray<Item> on_device(const std::vector<Item>& items) {
  CudaArray<Item> placed = device_array<Item>(items.size());
  check_cuda(cudaMemcpy(placed.get(), items.data(), items.size() * sizeof(Item), cudaMemcpyDefault),
             "copy");
  return placed;
}

}  // namespace

template <template <class> class Model, class Real>
double hand_written_kernel([[maybe_unused]] Noise noise, std::vector<double>& results) {
  std::vector<Real> smile(std::size_t{Smile::nodes} * Smile::nodes);
  for (int i = 0; i < Smile::nodes * Smile::nodes; ++i) {
    smile[i] = Smile::volatility(i / Smile::nodes, i % Smile::nodes);
  }
  const CudaArray<Real> placed = on_device(smile);
  Model<Real> model;
  if constexpr (std::is_same_v<Model<Real>, LocalVol<Real>>) {
    model.smile = placed.get();
  }
  if constexpr (Model<Real>::normals == 0) {
    return timed(results, from_constant_bank<Intrinsics, Real, Model<Real>>, model);
  } else {
    return with_source(noise, [&]<class Source>() {
      return timed(results, from_constant_bank<Source, Real, Model<Real>>, model);
    });
  }
}

template <class Model>
double hand_written_from_global_memory(std::vector<double>& results) {
  return timed(results, from_global_memory<Model>, on_device(std::vector<Model>(1)).get());
}

template <class Model>
double textbook_kernel(std::vector<double>& results) {
  return timed(results, textbook<Model>, on_device(std::vector<Model>(1)).get());
}

#define IN_BOTH_PRECISIONS(Model)                                                  \
  template double hand_written_kernel<Model, double>(Noise, std::vector<double>&); \
  template double hand_written_kernel<Model, float>(Noise, std::vector<double>&)

IN_BOTH_PRECISIONS(Basket);
IN_BOTH_PRECISIONS(Lorenz96);
IN_BOTH_PRECISIONS(HestonEuler);
IN_BOTH_PRECISIONS(Gbm);
IN_BOTH_PRECISIONS(LocalVol);
IN_BOTH_PRECISIONS(Merton);
IN_BOTH_PRECISIONS(Linear);
template double hand_written_kernel<Lorenz96Rk4, double>(Noise, std::vector<double>&);
template double hand_written_from_global_memory<Linear<double>>(std::vector<double>&);
template double hand_written_from_global_memory<Lorenz96Rk4<double>>(std::vector<double>&);
template double textbook_kernel<Basket<double>>(std::vector<double>&);
template double textbook_kernel<Lorenz96<double>>(std::vector<double>&);

}  // namespace manypaths::benchmark
