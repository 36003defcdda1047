#include "run/job_end.hpp"

#include <algorithm>

#include "run/recorder.hpp"

namespace manypaths {
namespace {

// Kernels observe at even intervals by themselves, up to a number of times in one job. Any other
// observation ends a job.
std::uint64_t end_for_observations(const RunContext& context, std::uint64_t step) {
  const TimeGrid& grid = context.plan.grid;
  if (const std::uint64_t every = grid.observe_every; every != 0) {
    return std::min(grid.last_step(), (step / every + context.observations_per_job) * every);
  }
  const std::size_t next = grid.time_index(step + 1);
  return next < grid.times() ? grid.step_at(next) : grid.last_step();
}

}  // namespace

std::uint64_t next_job_end(const RunContext& context, const BatchPosition& position,
                           std::span<const CoupledPaths> programs, const BatchPass* pass,
                           const Recorder* recorder) {
  const TimeGrid& grid = context.plan.grid;
  const std::uint64_t step = position.step;
  // If the start is observed, the first job takes no steps and only observes.
  if (!position.has_begun && grid.times() > 0 && grid.step_at(0) == step) {
    return step;
  }
  std::uint64_t end = end_for_observations(context, step);
  if (pass != nullptr) {
    end = std::min(end, pass->next_stop(step));
  }
  if (step < position.furthest_loaded_step) {
    end = std::min(end, position.furthest_loaded_step);
  }
  // The other limits bound a job's time and memory, of which ended paths take none.
  if (std::ranges::none_of(programs, &CoupledPaths::running)) {
    return end;
  }
  if (recorder != nullptr) {
    end = std::min(end, step + recorder->max_steps());
  }
  for (const CoupledPaths& program : programs) {
    if (program.running() > 0) {
      end = std::min(end, step + program.max_steps());
    }
  }
  return programs[0].is_stateless() ? end
                                    : context.sizer.end_of_job(step, end, position.wished_steps);
}

}  // namespace manypaths
