// One path whose noise the caller steers, so that a search can take it up to a branch and across.
#pragma once

#include <span>
#include <vector>

#include "device/prepared_steps.hpp"
#include "methods/derivatives/method.hpp"

namespace manypaths {

// A line through the space of a path's normals. Position 0 is an ordinary path. Positions -1 and 1
// lie ten standard deviations or more to either side, in a direction of the kind that leads to rare
// events: a drift in some of the factors, over part of the steps or turning back on the way.
class NoiseLine {
 public:
  // Each number gives another line, the same on every machine.
  NoiseLine(std::uint64_t number, std::uint64_t steps, std::size_t factors);

  [[nodiscard]] double normal(double position, std::uint64_t step, std::size_t factor) const;

 private:
  std::uint64_t key_;
  std::vector<double> drifts_;  // of each factor, at position 1
  double stretch_;              // of the ordinary noise there
  Range forwards_;              // the steps that have the drift,
  Range backwards_;             // and those that have its opposite
};

// The steps at which a run takes derivatives: any observations after the start, and the last.
std::vector<std::uint64_t> differentiated_steps(const Plan& plan);

// What a steered path came to.
struct Outcome {
  double position = 0;
  std::vector<double> values;  // [differentiated step][column]
  std::vector<double> state;   // at the last step
  mp_branch_record branches{};
};

// It runs on the calling thread, through the plugin's branch probe if there is one.
class SteeredPath {
 public:
  // It keeps a reference to the plan.
  explicit SteeredPath(const Plan& plan);

  // `inputs` has the tables and the calendar, and `constants` one row.
  Outcome follow(const PlacedInputs& inputs, std::span<const ConstantsPiece> constants,
                 const NoiseLine& line, double position);

  // The columns of a path that ends in this state.
  std::vector<double> observe(const PlacedInputs& inputs, std::span<const ConstantsPiece> constants,
                              std::vector<double> state);

  // Starting and observing a path count as some tens of steps.
  [[nodiscard]] std::uint64_t steps_taken() const { return all_steps_; }

 private:
  mp_job job_for(const PlacedInputs& inputs, std::span<const ConstantsPiece> constants,
                 std::vector<double>& state, mp_branch_record& record);
  void add_columns(mp_job job, std::uint64_t step, std::vector<double>& values);

  const Plan& plan_;
  const mp_branches* probe_;
  mp_cpu_code code_;
  std::vector<std::uint64_t> stops_;
  std::map<std::pair<const PlacedInputs*, const ConstantsPiece*>, PreparedSteps> prepared_;
  std::vector<double> normals_;
  std::vector<double> outputs_;
  std::uint8_t status_ = MP_RUNNING;
  std::int64_t steps_ = 0;
  std::uint64_t all_steps_ = 0;
};

}  // namespace manypaths
