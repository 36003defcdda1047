#include "backend/engine.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cuda/gpu.hpp"
#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

std::unique_ptr<Backend> choose_backend(const Simulation& simulation, const Resources& resources,
                                        std::string& obstacle) {
  if (resources.kind != BackendKind::cpu) {
    obstacle = gpu_obstacle(simulation.plugin, resources);
    if (obstacle.empty()) {
      return make_cuda_backend(simulation, resources);
    }
    if (resources.kind == BackendKind::cuda) {
      refuse("--backend cuda needs a GPU, but {}; use --backend cpu", obstacle);
    }
  }
  // The CPU ignores the block size, but a script should not find out only on a GPU that no kernel
  // can have it.
  constexpr unsigned largest_block = 1024;
  if (resources.block_size > largest_block) {
    refuse("--block-size is {}, but no GPU runs more than {} threads a block", resources.block_size,
           largest_block);
  }
  return make_cpu_backend(simulation, resources);
}

// What is left of each batch's memory once it has its histograms' cells and their edges. In host
// memory the cells are there again as they are reported, and in the totals.
Appetite appetite_for_paths(const RunContext& context) {
  Appetite appetite = context.backend.appetite();
  const std::uint64_t cell_bytes = context.plan.cells() * sizeof(std::uint64_t);
  const std::uint64_t histogram_bytes =
      cell_bytes * (context.backend.uses_host_memory() ? 4 : 3) / 2;
  if (histogram_bytes > appetite.most_slot_bytes) {
    refuse(
        "the {} take {} for each batch, and at most {} can be had; use --outputs, --observe, a "
        "larger --observe-every or fewer scenarios",
        counted(context.plan.probes(), "histogram"),
        byte_size(static_cast<double>(histogram_bytes)),
        byte_size(static_cast<double>(appetite.most_slot_bytes)));
  }
  appetite.most_slot_bytes -= histogram_bytes;
  appetite.slot_bytes = std::min(appetite.slot_bytes, appetite.most_slot_bytes);
  return appetite;
}

// The most paths of a batch among ranks. Its kept trajectories may all wait in the host's memory
// for rank 0 to write them.
std::uint64_t most_paths_in_queue(const Simulation& simulation) {
  const std::uint64_t path_bytes = sizeof(double) * simulation.scenarios.rows *
                                   simulation.observed_names().size() * simulation.times();
  const std::uint64_t room = std::min(std::uint64_t{256} << 20, available_memory(0) / 16);
  return std::min(simulation.kept_paths, simulation.paths) * path_bytes <= room
             ? std::numeric_limits<std::uint64_t>::max()
             : room / path_bytes;
}

// A batch holds at least a leaf of every scenario, so that their differences can be taken.
// Returns the size of the largest new one.
std::uint64_t size_batches(RunContext& context, std::uint64_t asked, Demands demands) {
  const Appetite appetite = appetite_for_paths(context);
  const std::uint64_t saved = demands.saved_batch;
  const Simulation& simulation = context.simulation;
  const std::uint64_t scenarios = simulation.scenarios.rows;
  const std::uint64_t leaf = simulation.leaf();
  const std::uint64_t least_paths =
      scenarios * divide_up(std::min(leaf, simulation.paths), 32) * 32;
  const auto path_bytes = [&] {
    return BatchRunner::path_bytes(simulation, context.observations_per_job) +
           appetite.extra_path_bytes;
  };
  const std::uint64_t wished_paths =
      std::max(least_paths, std::min(appetite.batch_paths, scenarios * simulation.paths));
  context.observations_per_job =
      std::clamp<std::size_t>(simulation.times(), 1, appetite.observations_per_job);
  while (context.observations_per_job > 1 && wished_paths * path_bytes() > appetite.slot_bytes) {
    context.observations_per_job /= 2;
  }
  constexpr std::uint64_t most_paths = std::uint64_t{1} << 26;
  if (least_paths > most_paths || least_paths * path_bytes() > appetite.most_slot_bytes) {
    refuse(
        "the smallest batch of {} takes {}, and at most {} can be had; use fewer scenarios, "
        "replicates or threads",
        counted(scenarios, "scenario"), byte_size(static_cast<double>(least_paths * path_bytes())),
        byte_size(
            static_cast<double>(std::min(appetite.most_slot_bytes, most_paths * path_bytes()))));
  }
  const std::uint64_t paths = std::min(
      {asked != 0 ? asked : appetite.batch_paths / scenarios,
       (asked != 0 ? appetite.most_slot_bytes : appetite.slot_bytes) / path_bytes() / scenarios,
       most_paths / scenarios, demands.shared_out ? most_paths_in_queue(simulation) : most_paths});
  const std::uint64_t whole_run = std::bit_ceil(divide_up(simulation.window().count, leaf));
  const std::uint64_t size =
      leaf * std::clamp<std::uint64_t>(std::bit_floor(paths / leaf), 1, whole_run);
  const bool saved_fits = saved * scenarios * path_bytes() <= appetite.most_slot_bytes;
  context.capacity = std::max(size, saved_fits ? saved : 0);
  return size;
}

}  // namespace

Engine::Engine(const Simulation& simulation, const Resources& resources, Demands demands)
    : backend_(choose_backend(simulation, resources, why_not_gpu_)),
      context_(simulation, *backend_),
      largest_batch_(size_batches(context_, resources.batch, demands)) {
  for (std::size_t index = 0; index < simulation.legs(); ++index) {
    const Simulation& leg = simulation.leg(index);
    const bool shares_tables =
        index > 0 && backend_->features(leg) == backend_->features(simulation.leg(index - 1));
    // The constant bank takes the index only if it has the room.
    std::span<const double> tables = context_.tables.numbers;
    const bool is_indexed = (backend_->features(leg) & MP_FEATURE_CONSTANT_BANK) == 0 ||
                            tables.size() <= MP_BANK_TABLE_NUMBERS;
    tables = is_indexed ? tables : tables.first(context_.tables.plain_count);
    context_.legs.push_back(
        {leg, backend_->place(leg, std::as_bytes(std::span(leg.constants))),
         shares_tables ? context_.legs.back().tables : backend_->place(leg, std::as_bytes(tables)),
         tables.size(), is_indexed ? context_.tables.index() : nullptr});
  }
  if (simulation.statistics.histograms) {
    context_.edges = backend_->allocate(plan().probes() * most_edges * sizeof(double));
  }
  const bool one_batch = !demands.shared_out && simulation.window().count <= batch_size();
  while (runners_.size() < (one_batch ? 1 : concurrency() + 1)) {
    runners_.emplace_back(context_);
  }
}

std::uint64_t Engine::batch_size() const {
  const Simulation& simulation = context_.simulation;
  const std::uint64_t leaves =
      context_.pace.most_paths() / simulation.scenarios.rows / simulation.leaf();
  return std::min(largest_batch_,
                  simulation.leaf() * std::bit_floor(std::max<std::uint64_t>(1, leaves)));
}

void Engine::run_in_turn(Range paths, const std::function<void(const PathBlock&)>& use) {
  for (Range batch{paths.first, 0}; batch.end() < paths.end();) {
    batch = paths.overlap({batch.end(), batch_size()});
    use(runners_[0].run(batch).block);
  }
}

void Engine::use_outlines(std::span<const Outline> outlines) {
  context_.outlines = outlines;
  if (context_.edges) {
    std::vector<double> edges(outlines.size() * most_edges);
    for (std::size_t probe = 0; probe < outlines.size(); ++probe) {
      std::ranges::copy(outlines[probe].edges, &edges[probe * most_edges]);
    }
    runners_[0].worker().copy({context_.edges.get(), edges.data(), edges.size() * sizeof(double)});
  }
}

}  // namespace manypaths
