// Longstaff and Schwartz's (2001) backward regression, which fits a rule for early exercise.
#pragma once

#include <limits>

#include "plan/plan.hpp"

namespace manypaths {

// Training takes the paths from this one on, which lie far from those that are priced.
inline constexpr std::uint64_t first_training_path = std::uint64_t{1} << 63;

// The tag of the checkpoint's section that holds the training so far.
inline constexpr const char* training_tag = "exercise_training";

// The rule that decides on early exercise. It is empty if there is none.
struct ExerciseRule {
  std::vector<std::string> basis;
  std::vector<double> dates;
  std::vector<double> coefficients;  // as mp_job.rule
  std::vector<double> in_the_money;  // [scenario][date]: the share of the training paths

  [[nodiscard]] std::size_t width() const { return 1 + basis.size(); }
  [[nodiscard]] std::size_t scenario_numbers() const { return dates.size() * width(); }

  // The coefficients that paths follow. Nothing can wait beyond the last date, so there waiting is
  // worth less than any payment.
  [[nodiscard]] std::vector<double> to_apply() const {
    std::vector<double> applied = coefficients;
    for (std::size_t end = scenario_numbers(); !applied.empty() && end <= applied.size();
         end += scenario_numbers()) {
      applied[end - width()] = -std::numeric_limits<double>::infinity();
    }
    return applied;
  }
};

// The steps after which the model can be exercised.
std::vector<std::uint64_t> exercise_steps(const PathProgram& program);

// A rule for each program, from this many paths of each scenario. It has the same bits on any back
// end, and wherever the stage was resumed.
std::vector<ExerciseRule> train_rules(std::span<const PathProgram> programs, std::uint64_t paths,
                                      Stage& stage, Diagnostics& notes);

}  // namespace manypaths
