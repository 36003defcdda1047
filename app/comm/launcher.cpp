#include "comm/ranks.hpp"
#include "core/numbers.hpp"
#include "core/process.hpp"

namespace manypaths {

int launched_ranks() {
  if (environment("MANYPATHS_MPI") == "0") {
    return 1;
  }
  // Slurm sets SLURM_NTASKS in the batch script too, where nothing has been launched.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::string value = environment(name); !value.empty()) {
      return static_cast<int>(parse_count(value, name, 1, 1 << 20));
    }
  }
  return 1;
}

}  // namespace manypaths
