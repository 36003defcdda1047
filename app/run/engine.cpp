#include "run/engine.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "run/batch_runner.hpp"

namespace manypaths {
namespace {

// What is left of each batch's memory once it has its histograms' cells and their edges. In host
// memory the cells are there again as they are reported, and in the totals.
DeviceLimits limits_for_paths(const RunContext& context) {
  DeviceLimits limits = context.backend.limits();
  const std::uint64_t cell_bytes = context.layout.cells() * sizeof(std::uint64_t);
  const std::uint64_t histogram_bytes =
      cell_bytes * (context.backend.uses_host_memory() ? 4 : 3) / 2;
  if (histogram_bytes > limits.max_slot_bytes) {
    refuse(
        "the {} take {} for each batch, and at most {} can be had; use --outputs, --observe, a "
        "larger --observe-every or fewer scenarios",
        counted(context.layout.slots(), "histogram"),
        byte_size(static_cast<double>(histogram_bytes)),
        byte_size(static_cast<double>(limits.max_slot_bytes)));
  }
  limits.max_slot_bytes -= histogram_bytes;
  const std::uint64_t sum_bytes = 2 * score_bytes(context.plan);
  if (sum_bytes > limits.max_slot_bytes) {
    refuse("the scored sums take {} for each batch, and at most {} can be had; use fewer bins",
           byte_size(static_cast<double>(sum_bytes)),
           byte_size(static_cast<double>(limits.max_slot_bytes)));
  }
  limits.max_slot_bytes -= sum_bytes;
  limits.slot_bytes = std::min(limits.slot_bytes, limits.max_slot_bytes);
  return limits;
}

// The most paths of a batch among ranks. Its kept trajectories may all wait in the host's memory
// for rank 0 to write them.
std::uint64_t max_paths_in_queue(const Plan& plan) {
  const std::uint64_t path_bytes =
      sizeof(double) * plan.scenarios() * plan.outputs.observed_names().size() * plan.grid.times();
  const std::uint64_t room = std::min(std::uint64_t{256} << 20, available_memory(0) / 16);
  return std::min(plan.outputs.kept_paths, plan.sampling.paths) * path_bytes <= room
             ? std::numeric_limits<std::uint64_t>::max()
             : room / path_bytes;
}

// A batch holds at least a leaf of every scenario, so that their differences can be taken.
// Returns the size of the largest new one.
std::uint64_t size_batches(RunContext& context, std::uint64_t asked, Demands demands) {
  const DeviceLimits limits = limits_for_paths(context);
  const std::uint64_t saved = demands.saved_batch;
  const Plan& plan = context.plan;
  const std::uint64_t scenarios = plan.scenarios();
  const std::uint64_t leaf = plan.sampling.leaf();
  const std::uint64_t least_paths =
      scenarios * divide_up(std::min(leaf, plan.sampling.paths), 32) * 32;
  const Plan& largest = plan_of_stratum(plan, std::numeric_limits<std::size_t>::max());
  const auto path_bytes = [&] {
    return BatchRunner::path_bytes(largest, limits, context.observations_per_job);
  };
  const std::uint64_t wished_paths =
      std::max(least_paths, std::min(limits.batch_paths, scenarios * plan.sampling.paths));
  context.observations_per_job =
      std::clamp<std::size_t>(plan.grid.times(), 1, limits.observations_per_job);
  while (context.observations_per_job > 1 && wished_paths * path_bytes() > limits.slot_bytes) {
    context.observations_per_job /= 2;
  }
  constexpr std::uint64_t max_paths = max_job_paths;
  if (least_paths > max_paths || least_paths * path_bytes() > limits.max_slot_bytes) {
    if (plan.sampling.islands > 0) {
      refuse(
          "an island of every scenario must be in memory at once: {} x {} x {} = {}, and there is "
          "room for {} in {}; take fewer --paths and more --islands, or fewer scenarios",
          counted(leaf, "path"), counted(scenarios, "scenario"), counted(path_bytes(), "byte"),
          byte_size(static_cast<double>(leaf * scenarios) * static_cast<double>(path_bytes())),
          counted(std::min(max_paths, limits.max_slot_bytes / path_bytes()), "path"),
          byte_size(
              static_cast<double>(std::min(limits.max_slot_bytes, max_paths * path_bytes()))));
    }
    refuse(
        "the smallest batch of {} takes {}, and at most {} can be had; use fewer scenarios, "
        "replicates or threads",
        counted(scenarios, "scenario"), byte_size(static_cast<double>(least_paths * path_bytes())),
        byte_size(static_cast<double>(std::min(limits.max_slot_bytes, max_paths * path_bytes()))));
  }
  const std::uint64_t paths =
      std::min({asked != 0 ? asked : limits.batch_paths / scenarios,
                (asked != 0 ? limits.max_slot_bytes : limits.slot_bytes) / path_bytes() / scenarios,
                max_paths / scenarios, demands.shared_out ? max_paths_in_queue(plan) : max_paths});
  const std::uint64_t whole_run = std::bit_ceil(divide_up(plan.sampling.window().count, leaf));
  const std::uint64_t size =
      leaf * std::clamp<std::uint64_t>(std::bit_floor(paths / leaf), 1, whole_run);
  const bool saved_fits = saved * scenarios * path_bytes() <= limits.max_slot_bytes;
  context.capacity = std::max(size, saved_fits ? saved : 0);
  return size;
}

// The most paths of a batch that ends in its first job, and so stores no states. A state with a
// long list leaves room for far fewer. It is 0 if anything reads the states or ends a job early, or
// if paths have inputs of their own, so that earlier batches say little about later ones.
std::uint64_t stateless_capacity(const RunContext& context) {
  const Plan& plan = context.plan;
  if (CoupledPaths::reads_state(context.backend, plan) || plan.grid.times() > 0 ||
      plan.inputs.initial || plan.inputs.path_parameters || plan.inputs.constants_source ||
      !plan.coupled.empty() || context.work.has_pass || !plan.methods.leader().strata().empty() ||
      !plan.outputs.records.empty()) {
    return 0;
  }
  const DeviceLimits limits = limits_for_paths(context);
  const std::uint64_t path_bytes =
      BatchRunner::path_bytes(plan, limits, 1) - sizeof(double) * plan.program().state_rows();
  const std::uint64_t paths = std::min(limits.stateless_paths, limits.slot_bytes / path_bytes);
  const std::uint64_t leaf = plan.sampling.leaf();
  return leaf * std::min(std::bit_floor(paths / plan.scenarios() / leaf),
                         std::bit_ceil(divide_up(plan.sampling.window().count, leaf)));
}

}  // namespace

Engine::Engine(const Plan& plan, const Resources& resources, Demands demands)
    : resources_(with_pools(resources, plan.model.plugin)),
      work_(plan.workload()),
      backend_(choose_backend(work_, resources_, why_not_gpu_)),
      context_(plan, work_, *backend_),
      largest_batch_(size_batches(context_, resources.batch, demands)) {
  context_.stateless_capacity = resources.batch == 0 ? stateless_capacity(context_) : 0;
  context_.place_inputs();
  if (layout().cells() > 0) {
    context_.edges = backend_->allocate(layout().slots() * max_edges * sizeof(double));
  }
  const bool one_batch = !demands.shared_out && plan.sampling.window().count <= batch_size();
  const unsigned runners = one_batch ? 1 : concurrency() + backend_->limits().finishing_batches;
  while (runners_.size() < runners) {
    runners_.push_back(plan.methods.leader().make_runner(context_));
  }
}

std::uint64_t Engine::batch_size() const {
  const Plan& plan = context_.plan;
  // Islands meet after every few steps, and small batches would spend their time on that.
  if (plan.sampling.islands > 0) {
    return largest_batch_;
  }
  const auto in_whole_leaves = [&](std::uint64_t paths) {
    const std::uint64_t leaves = paths / plan.scenarios() / plan.sampling.leaf();
    return plan.sampling.leaf() * std::bit_floor(std::max<std::uint64_t>(1, leaves));
  };
  const std::uint64_t in_one_job =
      in_whole_leaves(context_.sizer.paths_in_one_job(plan.grid.steps));
  const std::uint64_t size =
      std::min(in_whole_leaves(context_.sizer.max_paths()),
               std::max(largest_batch_, std::min(context_.stateless_capacity, in_one_job)));
  const bool is_sized_by_records = work_.has_records && resources_.batch == 0;
  return is_sized_by_records ? std::min(size, in_whole_leaves(context_.recording_paths)) : size;
}

void Engine::run_in_turn(Range paths, const std::function<void(BatchResult&)>& use) {
  for (Range batch{paths.first, 0}; batch.end() < paths.end();) {
    batch = paths.overlap({batch.end(), batch_size()});
    BatchResult result = runner().run(batch, stop());
    use(result);
  }
}

void Engine::use_grids(std::span<const HistogramGrid> grids) {
  context_.grids = grids;
  if (context_.edges) {
    std::vector<double> edges(grids.size() * max_edges);
    for (std::size_t slot = 0; slot < grids.size(); ++slot) {
      std::ranges::copy(grids[slot].edges, &edges[slot * max_edges]);
    }
    runner().worker().copy({context_.edges.get(), edges.data(), edges.size() * sizeof(double)});
  }
}

}  // namespace manypaths
