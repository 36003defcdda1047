// Runs a simulation batch by batch: later batches compute while this thread merges and writes.
#pragma once

#include <functional>
#include <vector>

#include "backend/backend.hpp"
#include "io/result_file.hpp"
#include "stats/summary.hpp"

namespace manypaths {

struct Outcome {
  Tally tally;
  std::vector<FailedPath> first_failures;
  std::vector<Moments> moments;  // these two have one entry a column, if the run reduces
  std::vector<Summary> summaries;
  double simulate_seconds = 0;
};

// Called about ten times a second with the share of the run's path-steps that is settled.
using ProgressCallback = std::function<void(double)>;

// `file` may be null.
Outcome run_simulation(const Simulation& simulation, Backend& backend, ResultFile* file,
                       const ProgressCallback& show_progress);

}  // namespace manypaths
