#include "backend/backend.hpp"

#include <algorithm>
#include <bit>

namespace manypaths {

std::uint64_t choose_batch_size(const Simulation& simulation, std::uint64_t asked,
                                std::uint64_t preferred, std::uint64_t most_in_memory) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 26;
  const std::uint64_t whole_run = std::bit_ceil(std::min(simulation.paths, largest));
  const std::uint64_t size = std::min({asked != 0 ? asked : preferred, whole_run, most_in_memory});
  return std::max<std::uint64_t>(leaf_paths, std::bit_floor(size));
}

std::uint64_t kernel_features(const Resources& resources, Generator generator) {
  return (resources.params_memory == ParamsMemory::constant ? MP_FEATURE_CONSTANT_BANK
                                                            : MP_FEATURE_CUDA) |
         (generator == Generator::curand ? MP_FEATURE_NORMAL_BUFFER : 0);
}

mp_job make_job(const Simulation& simulation, Batch batch, std::uint64_t features) {
  mp_job job{};
  job.size = sizeof job;
  job.features = features;
  job.seed = simulation.seed;
  job.first_path = simulation.first_path + batch.first;
  job.paths = batch.count;
  job.end_step = simulation.steps;
  job.last_step = simulation.steps;
  job.dt = simulation.dt;
  job.constants = simulation.constants.data();
  return job;
}

const double* column_of(const mp_job& job, const Column& column) {
  return (column.from_state ? job.state : job.outputs) + column.row * job.stride;
}

}  // namespace manypaths
