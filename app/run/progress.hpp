// All that changes during a run. A checkpoint holds just this.
#pragma once

#include "methods/hooks.hpp"
#include "stats/distribution.hpp"
#include "stats/totals.hpp"

namespace manypaths {

// A batch on its way: all that another process, on any back end, needs to carry it on.
struct BatchState {
  Range paths;
  std::uint64_t step = 0;                     // that it has reached
  std::vector<StateBlock> states{};           // [program][scenario]; none if it has not begun
  Totals so_far{};                            // with the series of the stages that it has passed
  std::vector<std::uint64_t> loaded_steps{};  // that each scenario's initial states had behind them
  std::uint64_t stratum = 0;                  // if the run has any

  static auto fields(auto& self) {
    return std::tie(self.paths, self.step, self.states, self.so_far, self.loaded_steps,
                    self.stratum);
  }
};

struct Progress {
  Totals totals;
  std::vector<HistogramGrid> grids;   // once the pilot has run
  std::vector<BatchState> in_flight;  // that have begun, as they were last seen
  double simulate_seconds = 0;
  double wall_seconds = 0;
  Sections sections{};

  [[nodiscard]] std::uint64_t path_steps() const {
    std::uint64_t sum = totals.path_steps();
    for (const BatchState& batch : in_flight) {
      sum += batch.so_far.path_steps();
    }
    return sum;
  }

  [[nodiscard]] std::uint64_t largest_in_flight() const {
    std::uint64_t largest = 0;
    for (const BatchState& batch : in_flight) {
      largest = std::max(largest, batch.paths.count);
    }
    return largest;
  }
};

// The stratum of the path at this position; 0 unless it lies in a span.
inline std::uint64_t stratum_at(std::span<const StratumSpan> spans, std::uint64_t position) {
  const auto span = std::ranges::upper_bound(spans, position, {}, &StratumSpan::end);
  return span != spans.end() ? span->stratum : 0;
}

// The plan that the paths of a stratum follow.
inline const Plan& plan_of_stratum(const Plan& plan, std::size_t stratum) {
  const std::span<const Plan> strata = plan.methods.leader().strata();
  return strata.empty() ? plan : strata[std::min(stratum, strata.size() - 1)];
}

}  // namespace manypaths
