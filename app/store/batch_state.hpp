#pragma once

#include <vector>

#include "design/simulation.hpp"
#include "stats/totals.hpp"

namespace manypaths {

// A batch on its way: all that another process, on any back end, needs to carry it on.
struct BatchState {
  Range paths;
  std::uint64_t step = 0;                     // that it has reached
  std::vector<StateBlock> states{};           // [variant][scenario]; none if it has not begun
  Totals so_far{};                            // with the series of the stages that it has passed
  std::vector<std::uint64_t> loaded_steps{};  // that each scenario's initial states had behind them
  std::uint64_t step_level = 0;               // in a multilevel run

  static auto fields(auto& self) {
    return std::tie(self.paths, self.step, self.states, self.so_far, self.loaded_steps,
                    self.step_level);
  }
};

}  // namespace manypaths
