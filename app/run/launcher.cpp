#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <thread>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/process.hpp"
#include "run/transport.hpp"

namespace manypaths {
namespace {

// The value of the first of these variables that is set.
std::optional<int> first_of(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::string value = environment(name); !value.empty()) {
      return static_cast<int>(parse_count(value, name, 0, 1 << 30));
    }
  }
  return std::nullopt;
}

// A shell from `srun --pty` is one task of its step, and its commands inherit that task's
// variables. They hand SLURM_PTY_PORT on to the tasks of a further srun, but those have no
// terminal.
bool is_under_interactive_shell() {
  const std::optional<int> task = first_of({"SLURM_TASK_PID"});
  std::error_code unknown;
  const std::string input =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", task.value_or(0)), unknown);
  return !environment("SLURM_PTY_PORT").empty() && task != getpid() &&
         (unknown || input.starts_with("/dev/pts/"));
}

}  // namespace

Launch read_launch() {
  if (environment("MANYPATHS_MPI") == "0") {
    return {};
  }
  const std::optional<int> rank =
      first_of({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"});
  if (const auto ranks = first_of({"OMPI_COMM_WORLD_SIZE"})) {
    return {*ranks > 1, rank.value_or(0), *ranks};
  }
  if (is_under_interactive_shell()) {
    return {};
  }
  if (const auto ranks = first_of({"PMI_SIZE"})) {
    return {*ranks > 1, rank.value_or(0), *ranks};
  }
  // Slurm sets SLURM_NTASKS in the batch script too, where nothing has been launched.
  const int tasks = first_of({"SLURM_STEP_NUM_TASKS"}).value_or(0);
  if (rank) {
    // Another launcher may have run inside Slurm's step, so only MPI knows the count.
    return {tasks != 1 || environment("PMIX_RANK").empty(), *rank, 0};
  }
  if (tasks <= 1) {
    return {};
  }
  const std::string cause =
      fmt::format("srun started {} tasks with no way for MPI to join them", tasks);
  const char* advice = "use srun --mpi=pmix, or MANYPATHS_MPI=0 if each task has a job of its own";
  if (first_of({"SLURM_PROCID"}).value_or(0) > 0) {
    refuse("{}, and the first runs alone; {}", cause, advice);
  }
  return {.note = fmt::format("{}, so this one runs alone; {}", cause, advice)};
}

std::string binding_advice() {
  const unsigned ranks = first_of({"OMPI_COMM_WORLD_LOCAL_SIZE"}).value_or(0);
  if (ranks == 0) {
    return "";
  }
  const unsigned node_cores =
      first_of({"SLURM_CPUS_ON_NODE"}).value_or(std::thread::hardware_concurrency());
  const double quota = read_group_limits().cores.value_or(node_cores);
  if (ranks * available_cores() >= std::min<double>(node_cores, quota)) {
    return "";
  }
  return fmt::format(
      "mpirun gave each rank {} of this node's {} cores; add --bind-to none to use all",
      available_cores(), node_cores);
}

}  // namespace manypaths
