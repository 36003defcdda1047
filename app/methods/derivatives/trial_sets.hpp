// Trial paths on the CPU, under several sets of parameters that share their noise.
#pragma once

#include <functional>
#include <optional>

#include "device/preparer.hpp"
#include "methods/derivatives/method.hpp"
#include "run/trial.hpp"
#include "stats/summary.hpp"

namespace manypaths {

// Returns nothing if the model refuses the parameters.
std::optional<Constants> try_prepare(const Preparer& prepare, const Parameters& parameters);

class TrialSets {
 public:
  // `plugin` is the plan's own, or its derivative code, which gives the columns' derivatives.
  TrialSets(const Trial& trial, const Plugin& plugin, std::span<const Parameters> sets,
            std::uint64_t paths);

  // One for each path; all NaN if the model has refused the set.
  [[nodiscard]] std::span<const double> values(std::size_t set, std::size_t column) const {
    return std::span(values_).subspan((set * columns_ + column) * paths_, paths_);
  }

  // Summarises each path's weighted sum over consecutive sets, from `first` on.
  [[nodiscard]] Summary combine(std::size_t first, std::size_t column,
                                std::initializer_list<double> weights) const;

 private:
  std::size_t columns_;
  std::uint64_t paths_;
  std::vector<double> values_;
};

}  // namespace manypaths
