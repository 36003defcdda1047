// Runs a simulation batch by batch: later batches compute while this thread merges and writes.
#pragma once

#include <functional>
#include <vector>

#include "backend/engine.hpp"
#include "io/result_file.hpp"
#include "stats/reduce.hpp"

namespace manypaths {

// Over the paths so far.
struct Totals {
  std::uint64_t paths = 0;
  std::vector<Tally> tallies;  // one a scenario
  std::vector<FailedPath> first_failures;
  std::vector<std::uint64_t> running;  // [scenario][time]
  TreeMerger moments;
  double simulate_seconds = 0;
};

// Called about ten times a second with the path-steps that are settled.
using ProgressCallback = std::function<void(double)>;

// Carries the run on until it has `paths` paths: all of them, or whole leaves. `file` may be null.
void run_paths(const Simulation& simulation, Engine& engine, std::uint64_t paths, ResultFile* file,
               const ProgressCallback& show_progress, Totals& totals);

}  // namespace manypaths
