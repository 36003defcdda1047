#include "device/cuda/launcher.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/numbers.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// Where the parts of a kernel's argument start, in pieces of 16 bytes; see kernels.h.
struct ArgumentParts {
  explicit ArgumentParts(const PathProgram& program)
      : constants(settings + pieces(program.plugin.table().settings_bytes)),
        tables(constants + program.pieces_per_row()),
        end(tables + pieces(sizeof(double) *
                            (program.plugin.tables().empty() ? 1 : MP_BANK_TABLE_NUMBERS))) {}

  static std::size_t pieces(std::size_t bytes) { return divide_up(bytes, sizeof(ConstantsPiece)); }

  std::size_t settings = pieces(sizeof(mp_kernel_head));
  std::size_t constants;
  std::size_t tables;
  std::size_t end;
};

// Gives each block its own sums for all cells if they are few, and otherwise for what lies outside
// each mesh. Many cells are seldom wanted by two threads at once, and would leave room for few.
void keep_tallies(std::size_t tallies, Grid& grid, mp_kernel_head& head) {
  constexpr std::size_t max_bytes = 48 << 10;
  const unsigned blocks = grid.function->active_blocks(grid.threads, grid.shared_bytes);
  head.first_sum_piece = ArgumentParts::pieces(grid.shared_bytes);
  for (const bool keeps_cells : {true, false}) {
    const std::size_t sums = (keeps_cells ? head.job.scores.sums : tallies) * MP_SCORE_GROUPS;
    const std::size_t own_bytes = sums * MP_BLOCK_SUM_BYTES;
    const std::size_t bytes = head.first_sum_piece * sizeof(ConstantsPiece) + own_bytes;
    if (own_bytes <= max_bytes && 2 * grid.function->active_blocks(grid.threads, bytes) > blocks) {
      head.kept_sums = sums;
      head.keeps_cells = keeps_cells ? 1 : 0;
      grid.shared_bytes = bytes;
      return;
    }
  }
}

}  // namespace

std::size_t bank_argument_bytes(const PathProgram& program) {
  return ArgumentParts(program).end * sizeof(ConstantsPiece);
}

KernelLauncher::KernelLauncher(const PathProgram& program, const Resources& resources,
                               const Stream& stream)
    : program_(program),
      resources_(resources),
      stream_(stream),
      gpu_(find_gpus().gpus[resources.device]) {}

mp_kernel_head& KernelLauncher::begin_argument(const mp_job& job) {
  const ArgumentParts parts(program_);
  argument_.resize((job.features & MP_FEATURE_CONSTANT_BANK) != 0 ? parts.end : parts.constants);
  const bool has_gpu_index =
      program_.plugin.table().write_settings(&job, &argument_[parts.settings]) != 0;
  if (!code_ || has_gpu_index != has_gpu_index_) {
    code_ = find_gpu_code(program_, resources_, has_gpu_index);
    has_gpu_index_ = has_gpu_index;
  }
  auto* head = new (argument_.data()) mp_kernel_head{};
  head->job = job;
  return *head;
}

// The constant bank holds the constants of one scenario.
void KernelLauncher::queue_steps(const mp_job& job, const StepLaunch& launch) {
  if ((job.features & MP_FEATURE_CONSTANT_BANK) == 0) {
    queue_scenarios(job, launch);
    return;
  }
  for (std::uint64_t scenario = 0; scenario < job.scenarios; ++scenario) {
    StepLaunch own = launch;
    own.normals += own.normals != nullptr ? scenario * job.scenario_stride : 0;
    queue_scenarios(part_of(program_, job, scenario, 0, job.paths), own);
  }
}

void KernelLauncher::queue_scenarios(const mp_job& job, const StepLaunch& launch) {
  mp_kernel_head& head = begin_argument(job);
  head.normals = launch.normals;
  head.queue = launch.queue;
  head.paused = launch.paused;
  head.max_calls = launch.max_calls;
  head.refill_mask = launch.refill_steps - 1;
  if ((job.features & MP_FEATURE_CONSTANT_BANK) != 0) {
    const ArgumentParts parts(program_);
    std::copy_n(static_cast<const ConstantsPiece*>(job.host_constants), program_.pieces_per_row(),
                &argument_[parts.constants]);
    std::copy_n(job.host_tables, job.table_numbers,
                reinterpret_cast<double*>(&argument_[parts.tables]));
  }
  const bool is_queued = program_.plugin.can_stop();
  if (is_queued) {
    check_cuda(
        cudaMemsetAsync(launch.queue, 0, job.scenarios * sizeof *launch.queue, stream_.get()),
        "clear the queue of paths");
  }
  const GpuCode& code = code_.value();
  PathKernel kernel = code.steps;
  if (job.tape != nullptr) {
    const GpuFunction& function = code.function(MP_KIND_TAPE);
    kernel = {function, code.description().needs[MP_KIND_TAPE],
              resources_.block_size <= function.max_threads ? resources_.block_size : 0,
              program_.constant_sets()};
  }
  const std::uint64_t paths = is_queued ? std::min(launch.running_paths, job.paths) : job.paths;
  Grid grid = kernel.grid(paths, is_queued, gpu_, head);
  // Paths that wait in one warp are of no use to another that has run out.
  constexpr std::uint64_t enough_paths_each = 8;
  head.spare_paths =
      job.paths >= enough_paths_each * grid.blocks * grid.threads ? launch.spare_paths : 0;
  if (!program_.meshes.empty() && job.scores.words != nullptr) {
    keep_tallies(program_.plugin.tallies().size(), grid, head);
  }
  queue(grid, job.scenarios);
}

// Returns no grid unless shared memory holds the sums of a tally group, and paths take the groups
// in turn. The SDK's cuda/pullback.cuh explains the teams of blocks.
std::optional<Grid> KernelLauncher::block_sums_grid(mp_kernel_head& head) const {
  const GpuCode& code = code_.value();
  const GpuFunction& function = code.function(MP_KIND_BLOCK_SUMS);
  const mp_scores& scores = head.job.scores;
  const std::size_t room = function.max_dynamic_shared_bytes;
  const std::size_t group_bytes = std::size_t{scores.sums} * MP_BLOCK_SUM_BYTES;
  // With a unit of 1 or 2, every slice divides the block's size.
  if (function.handle == nullptr || group_bytes > room || scores.unit > 2 ||
      scores.is_shuffled != 0) {
    return std::nullopt;
  }
  // What the sums leave free serves as the first-level cache.
  head.kept_groups = MP_SCORE_GROUPS;
  while (head.kept_groups > 1 && head.kept_groups * group_bytes > room / 2) {
    head.kept_groups /= 2;
  }
  const unsigned threads = code.description().block_sum_threads;
  const std::size_t bytes = head.kept_groups * group_bytes;
  const std::uint64_t team_size = MP_SCORE_GROUPS / head.kept_groups;
  const std::uint64_t resident =
      std::uint64_t{function.active_blocks(threads, bytes)} * gpu_.multiprocessors;
  const std::uint64_t teams =
      std::clamp<std::uint64_t>(resident / (team_size * head.job.scenarios), 1,
                                divide_up(head.job.paths, team_size * threads));
  return Grid{&function, teams * team_size, threads, bytes};
}

void KernelLauncher::queue_call(const mp_job& job, const mp_call& call) {
  mp_kernel_head& head = begin_argument(job);
  head.call = call;
  const GpuFunction& function =
      code_.value().function(MP_KIND_FIRST_CALL + std::countr_zero(call.function));
  Grid grid{&function, divide_up(job.paths, MP_CALL_THREADS), MP_CALL_THREADS};
  if (call.function >= MP_CALL_PULL_OUTPUTS) {
    // A warp takes 32 paths for one group of outputs. Small blocks fill a processor more closely,
    // and large ones share more of the tape.
    const unsigned warps = call.groups > 1 ? 8 : 4;
    grid = {&function, divide_up(divide_up(job.paths, 32) * call.groups, warps), 32 * warps};
  }
  queue(call.function == MP_CALL_PULL_STEPS ? block_sums_grid(head).value_or(grid) : grid,
        job.scenarios);
}

void KernelLauncher::queue(const Grid& grid, std::uint64_t scenarios) {
  const CudaDriver& driver = CudaDriver::get();
  check_cuda(cudaSetDevice(resources_.device), "select the GPU");
  void* argument = argument_.data();
  driver.check(driver.launch(grid.function->handle, grid.blocks, scenarios, 1, grid.threads, 1, 1,
                             grid.shared_bytes, stream_.get(), &argument, nullptr),
               "launch a model's kernel");
}

}  // namespace manypaths
