// The offsets that turn a kernel's normals into those of the bridge.
#include <manypaths/detail/cuda/noise.cuh>

#include "device/cuda/kernels.hpp"

namespace manypaths {
namespace {

constexpr unsigned block_size = 256;
constexpr int slots_per_thread = 4;

struct Task {
  mp_job job;
  Bridge bridge;
  std::uint32_t first_block;
  std::uint32_t end_block;
  double* offsets;

  // Threads run along x through the paths of scenario y.
  [[nodiscard]] __device__ std::uint32_t number() const {
    return blockIdx.x * blockDim.x + threadIdx.x;
  }
  [[nodiscard]] __device__ std::uint64_t path() const {
    return (job.first_path + blockIdx.y * job.scenario_path_step + number()) & ~job.mirror;
  }
  [[nodiscard]] __device__ double& entry(std::uint32_t block, std::uint32_t slot) const {
    return offsets[((block - first_block) * bridge.slots + slot) * job.stride +
                   blockIdx.y * job.scenario_stride + number()];
  }
};

// z is the slot.
__global__ void __launch_bounds__(block_size) draw_sums(const __grid_constant__ Task task) {
  if (task.number() < task.job.paths) {
    const std::uint64_t path = task.path();
    Bridge bridge = task.bridge;
    bridge.normal_rows = mp::detail::device_normal_rows;
    bridge.walk<1>(&path, blockIdx.z, task.first_block, task.end_block,
                   [&](std::uint32_t block, const double* sum) {
                     task.entry(block, blockIdx.z) =
                         bridge.block_steps > 1 ? *sum : bridge.offset(block, *sum, 0);
                   });
  }
}

// Adds up the path's normals of the slots from `first_slot` over a block, step by step. With whole
// Philox blocks a step, one of them serves the thread's slots; otherwise it keeps the last at hand.
template <bool WholeBlocks>
__device__ void add_normals(const Bridge& bridge, const mp::detail::SharedNormalTable& table,
                            std::uint64_t path, std::uint32_t block, std::uint32_t first_slot,
                            double (&sums)[slots_per_thread]) {
  const std::uint32_t first_step = block * bridge.block_steps;
  const std::uint32_t end_step = first_step + bridge.steps_between(block, block + 1);
  mp::PhiloxBlock words{};
  std::uint64_t held = ~std::uint64_t{0};
  for (std::uint32_t step = first_step; step < end_step; ++step) {
    const double weight = bridge.weight(step);
    if constexpr (WholeBlocks) {
      double normals[slots_per_thread];
      mp::detail::draw_normals(table, bridge.philox, path,
                               step * (bridge.slots / 4) + first_slot / 4, normals);
      MP_UNROLL
      for (int i = 0; i < slots_per_thread; ++i) {
        sums[i] += weight * normals[i];
      }
    } else {
      MP_UNROLL
      for (int i = 0; i < slots_per_thread && first_slot + i < bridge.slots; ++i) {
        const std::uint64_t draw = std::uint64_t{step} * bridge.slots + first_slot + i;
        if (draw / 4 != held) {
          held = draw / 4;
          words = bridge.philox(mp::counter(path, mp::Purpose::normals, held));
        }
        const std::uint32_t place = draw % 4;
        const std::uint32_t word = place < 2 ? (place == 0 ? words.word[0] : words.word[1])
                                             : (place == 2 ? words.word[2] : words.word[3]);
        sums[i] += weight * (mp::in_far_tail(word)
                                 ? mp::draw_far_tail(bridge.philox, path, held, place, word)
                                 : table.normal(static_cast<std::int32_t>(word)));
      }
    }
  }
}

// z counts the groups of slots, and then the shares into which the blocks are dealt.
template <bool WholeBlocks>
__global__ void __launch_bounds__(block_size) turn_into_offsets(const __grid_constant__ Task task) {
  __shared__ mp::NormalRow rows[mp::normal_row_count];
  mp::detail::SharedNormalTable::fill(rows, 0);
  __syncthreads();
  const mp::detail::SharedNormalTable table(rows, 0);
  const Bridge& bridge = task.bridge;
  const std::uint32_t groups = (bridge.slots + slots_per_thread - 1) / slots_per_thread;
  const std::uint32_t first_slot = blockIdx.z % groups * slots_per_thread;
  for (std::uint32_t block = task.first_block + blockIdx.z / groups;
       block < task.end_block && task.number() < task.job.paths; block += gridDim.z / groups) {
    double sums[slots_per_thread]{};
    add_normals<WholeBlocks>(bridge, table, task.path(), block, first_slot, sums);
    MP_UNROLL
    for (int i = 0; i < slots_per_thread && first_slot + i < bridge.slots; ++i) {
      double& entry = task.entry(block, first_slot + i);
      entry = bridge.offset(block, entry, sums[i]);
    }
  }
}

}  // namespace

cudaError_t load_bridge_kernels() {
  return load_kernels(draw_sums, turn_into_offsets<true>, turn_into_offsets<false>);
}

cudaError_t queue_bridge(const mp_job& job, const Bridge& bridge, double* offsets,
                         cudaStream_t stream) {
  if (job.end_step == job.first_step) {
    return cudaSuccess;
  }
  const Task task{
      job, bridge, static_cast<std::uint32_t>((job.first_step >> job.level) / bridge.block_steps),
      static_cast<std::uint32_t>(((job.end_step - 1) >> job.level) / bridge.block_steps + 1),
      offsets};
  dim3 grid(divide_up(job.paths, block_size), job.scenarios, bridge.slots);
  draw_sums<<<grid, block_size, 0, stream>>>(task);
  if (bridge.block_steps > 1) {
    constexpr unsigned shares = 4;
    grid.z = divide_up(bridge.slots, slots_per_thread) * shares;
    const auto kernel = bridge.slots % 4 == 0 ? turn_into_offsets<true> : turn_into_offsets<false>;
    kernel<<<grid, block_size, 0, stream>>>(task);
  }
  return cudaGetLastError();
}

}  // namespace manypaths
