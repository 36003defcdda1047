// Work in which the paths of an island meet, between two launches of the model.
#pragma once

#include <manypaths/abi.h>

#include "core/config.hpp"
#include "device/team.hpp"

namespace manypaths {

// The scratch rows that a GPU sets aside for each path of a run with islands.
inline constexpr std::size_t usual_scratch_rows = 3;

// One launch of a task on all of a job's islands.
struct IslandLaunch {
  const mp_job& job;
  std::uint64_t island_size;
  std::uint32_t lanes;
  double* scratch;  // with the job's entries and stride
  void* stream;
};

// A task is a struct with `operator()(team, job, island)`. Its method's folder instantiates these
// two, in kernels.cpp and kernels.cu. The second returns a cudaError_t.
template <class Task>
void run_island_task(const Task& task, std::uint32_t lanes, const mp_job& job,
                     const Island& island);
template <class Task>
int queue_island_task(const Task& task, const IslandLaunch& launch);

// A reference to a task of any type.
class IslandTask {
 public:
  template <class Task>
  explicit IslandTask(const Task& task)
      : task_(&task),
        run_([](const void* own, std::uint32_t lanes, const mp_job& job, const Island& island) {
          run_island_task(*static_cast<const Task*>(own), lanes, job, island);
        }) {
    if constexpr (has_cuda) {
      queue_ = [](const void* own, const IslandLaunch& launch) {
        return queue_island_task(*static_cast<const Task*>(own), launch);
      };
    }
  }

  void run_on_cpu(std::uint32_t lanes, const mp_job& job, const Island& island) const {
    run_(task_, lanes, job, island);
  }
  [[nodiscard]] int queue_on_gpu(const IslandLaunch& launch) const { return queue_(task_, launch); }

 private:
  const void* task_;
  void (*run_)(const void*, std::uint32_t, const mp_job&, const Island&);
  int (*queue_)(const void*, const IslandLaunch&) = nullptr;
};

struct Interaction {
  std::uint64_t island_size;
  std::uint32_t lanes;  // of each island's team
  std::size_t scratch_rows;
  std::uint64_t function;  // an MP_CALL_ whose results start the scratch, or 0
  const double* given;     // to that function
  IslandTask task;
};

}  // namespace manypaths
