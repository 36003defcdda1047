// Chooses the step at which a batch's next job ends.
#pragma once

#include <span>

#include "run/coupled_paths.hpp"
#include "run/runner.hpp"

namespace manypaths {

// Where a batch stands between two jobs.
struct BatchPosition {
  std::uint64_t step;
  bool has_begun;
  // The paths of a paused job are loaded at different steps. No job may end beyond this one before
  // all have got there, or it would miss their observations.
  std::uint64_t furthest_loaded_step;
  double wished_steps;  // for the next job, going by the speed so far
};

// Returns the first step at which anything needs the job to end. `pass` and `recorder` may be null.
std::uint64_t next_job_end(const RunContext& context, const BatchPosition& position,
                           std::span<const CoupledPaths> programs, const BatchPass* pass,
                           const Recorder* recorder);

}  // namespace manypaths
