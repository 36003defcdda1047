// The twin's kernel. The job is in the constant bank, and a path's state is in registers.
#pragma once

#include <cstdint>

#include "context.hpp"
#include "gpu_generator.cuh"
#include "timing.hpp"

namespace twin {

inline constexpr int block_size = 128;

// Normals come in pairs, so a model that needs an odd number of them takes two steps at a time.
template <class Model, class In>
MP_FN void advance(typename Model::State& state, In& in) {
  constexpr int steps = 1 + In::brownian % 2, count = steps * In::brownian;
  float normals[count + 1];
  MP_UNROLL
  for (int i = 0; i < count; i += 2) {
    const float2 pair = in.random.normal_pair();
    normals[i] = pair.x;
    normals[i + 1] = pair.y;
  }
  MP_UNROLL
  for (int step = 0; step < steps; ++step) {
    if (step == 0 || !in.has_stopped) {
      MP_UNROLL
      for (int i = 0; i < In::brownian; ++i) {
        in.normals[i] = normals[step * In::brownian + i];
      }
      take_step<Model>(state, in);
    }
  }
}

MP_FN void add_over_warp(double* total, double value) {
  MP_UNROLL
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(total, value);
  }
}

template <class Model>
__global__ void simulate(const __grid_constant__ Job<Model> job, std::int64_t paths,
                         Totals* totals) {
  using In = Context<Model, GpuGenerator, block_size>;
  const unsigned threads = gridDim.x * blockDim.x;
  std::int64_t path = blockIdx.x * blockDim.x + threadIdx.x;
  double list_items[list_room<Model>];
  In in{job, GpuGenerator(path), list_items, nullptr};
  if constexpr (has_tally<Model>) {
    __shared__ double cells[tally_cells * block_size];
    in.cells = cells + threadIdx.x;
    for (int i = 0; i < tally_cells; ++i) {
      in.cells[i * block_size] = 0;
    }
  }
  double output = 0;
  std::int64_t steps = 0;
  auto state = start_path<Model>(in);
  while (path < paths) {
    // With one flat loop, a thread whose path stops starts its next without waiting for its warp.
    do {
      advance<Model>(state, in);
    } while (!can_stop<Model, In> && in.steps_taken < job.steps);
    if (in.has_stopped || in.steps_taken >= job.steps) {
      output += first_output<Model>(state, in);
      steps += in.steps_taken;
      path += threads;
      state = start_path<Model>(in);
    }
  }
  add_over_warp(&totals->output, output);
  add_over_warp(&totals->steps, steps);
  if constexpr (has_tally<Model>) {
    for (int i = 0; i < tally_cells; ++i) {
      add_over_warp(&totals->cells[i], in.cells[i * block_size]);
    }
  }
}

}  // namespace twin
