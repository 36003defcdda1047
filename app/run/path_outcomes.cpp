#include "run/path_outcomes.hpp"

#include <algorithm>

#include "core/digest.hpp"

namespace manypaths {
namespace {

std::vector<FailedPath> first_failures(const PathBlock& block, std::size_t scenarios) {
  std::vector<FailedPath> named;
  for (std::uint64_t i = 0; i < block.paths.count && named.size() < named_failures; ++i) {
    for (std::size_t scenario = 0; scenario < scenarios && named.size() < named_failures;
         ++scenario) {
      if (const std::uint64_t entry = scenario * block.scenario_stride + i;
          block.status[entry] == MP_FAILED) {
        const std::int64_t step = block.steps_taken != nullptr ? block.steps_taken[entry] : 0;
        named.push_back({block.paths.first + i, scenario, static_cast<std::uint64_t>(step)});
      }
    }
  }
  return named;
}

void count_running(const Plan& plan, const PathBlock& block, std::uint64_t first_entry,
                   std::vector<std::uint64_t>& counts) {
  std::vector<std::uint64_t> endings(plan.grid.times() + 1);
  for (std::uint64_t i = first_entry; i < first_entry + block.paths.count; ++i) {
    if (block.status[i] != MP_RUNNING) {
      ++endings[plan.grid.time_index(block.steps_taken[i])];
    }
  }
  endings.pop_back();  // those after the last observation
  std::uint64_t running = block.paths.count;
  for (const std::uint64_t ended : endings) {
    counts.push_back(running -= ended);
  }
}

}  // namespace

void note_path_outcomes(const Plan& plan, const PathBlock& block, Totals& totals) {
  const auto add_checksums = [&]<class Number>(PathArray array,
                                               const std::vector<const Number*>& rows) {
    for (std::size_t i = 0; i < plan.scenarios() * rows.size(); ++i) {
      totals.checksums.add(
          array, i, block.paths.first,
          std::span(rows[i % rows.size()] + i / rows.size() * block.scenario_stride,
                    block.paths.count));
    }
  };
  if (plan.outputs.stores_paths || plan.outputs.saves_state) {
    add_checksums(PathArray::status, std::vector{block.status});
    if (plan.model.can_stop) {
      add_checksums(PathArray::stop_step, std::vector{block.steps_taken});
    }
  }
  add_checksums(PathArray::final, block.columns);
  add_checksums(PathArray::state, block.state_rows);
  add_checksums(PathArray::draws, block.draws);
  if (plan.sampling.islands == 0 && std::ranges::any_of(totals.path_counts, &PathCounts::failed)) {
    totals.first_failures = first_failures(block, plan.scenarios());
  }
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    const std::uint64_t entry = scenario * block.scenario_stride;
    if (plan.grid.times() > 0 && plan.counts_running()) {
      count_running(plan, block, entry, totals.running);
    }
    for (const double* row : block.state_rows) {
      totals.state_checksum += checksum({row + entry, block.paths.count});
    }
  }
}

}  // namespace manypaths
