// Compiled with nvcc's default flags, so these kernels may fuse multiplies and adds at will.
#include <curand_kernel.h>

#include <chrono>
#include <cstring>

#include "backend/cuda/runtime.hpp"
#include "benchmarks/baselines.hpp"
#include "benchmarks/models.hpp"

namespace manypaths::benchmark {
namespace {

using Generator = curandStatePhilox4_32_10_t;
constexpr unsigned block = 128;

template <class Model>
__device__ __forceinline__ unsigned begin_path(Generator& generator, double* x) {
  const unsigned path = blockIdx.x * block + threadIdx.x;
  curand_init(1, path, 0, &generator);
  UNROLLED
  for (int i = 0; i < Model::size; ++i) {
    x[i] = Model::start(i);
  }
  return path;
}

template <class Model>
__device__ void textbook_step(const Model* model, Generator* generator, const double* in,
                              double* out) {
  double z[Model::normals];
  for (double& draw : z) {
    draw = curand_normal_double(generator);
  }
  memcpy(out, in, Model::size * sizeof(double));
  model->step(out, z);
}

template <class Model>
__device__ void (*step_pointer)(const Model*, Generator*, const double*,
                                double*) = textbook_step<Model>;

template <class Model>
__global__ void textbook(const Model* model, double* results) {
  Generator generator;
  double in[Model::size];
  double out[Model::size];
  const unsigned path = begin_path<Model>(generator, in);
  const auto step = step_pointer<Model>;
  for (int i = 0; i < steps; ++i) {
    step(model, &generator, in, out);
    memcpy(in, out, sizeof in);
  }
  results[path] = Model::result(in);
}

template <class Model>
__device__ __forceinline__ void inlined(const Model& model, double* results) {
  Generator generator;
  double x[Model::size];
  const unsigned path = begin_path<Model>(generator, x);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    double z[Model::normals];
    UNROLLED
    for (int i = 0; i < Model::normals; i += 2) {
      const double2 pair = curand_normal2_double(&generator);
      z[i] = pair.x;
      z[i + 1] = pair.y;
    }
    model.step(x, z);
  }
  results[path] = Model::result(x);
}

template <class Model>
__global__ void inlined_global(const Model* __restrict__ model, double* results) {
  inlined(*model, results);
}

template <class Model>
__global__ void inlined_constant(const __grid_constant__ Model model, double* results) {
  inlined(model, results);
}

}  // namespace

template <class Model>
double hand_written_kernel(GpuBaseline baseline, std::vector<double>& results) {
  const Model model;
  const Stream stream;
  const auto device_model = device_array<Model>(1);
  const auto device_results = device_array<double>(results.size());
  stream.copy(device_model.get(), &model, 1);
  stream.wait();
  const auto blocks = static_cast<unsigned>(results.size() / block);
  const auto start = std::chrono::steady_clock::now();
  if (baseline == GpuBaseline::textbook) {
    textbook<<<blocks, block, 0, stream.get()>>>(device_model.get(), device_results.get());
  } else if (baseline == GpuBaseline::inlined_global) {
    inlined_global<<<blocks, block, 0, stream.get()>>>(device_model.get(), device_results.get());
  } else {
    inlined_constant<<<blocks, block, 0, stream.get()>>>(model, device_results.get());
  }
  check_cuda(cudaGetLastError(), "launch a baseline");
  stream.wait();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  stream.copy(results.data(), device_results.get(), results.size());
  stream.wait();
  return seconds.count();
}

template double hand_written_kernel<Basket>(GpuBaseline, std::vector<double>&);
template double hand_written_kernel<Lorenz96>(GpuBaseline, std::vector<double>&);

}  // namespace manypaths::benchmark
