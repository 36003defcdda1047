// Moves each differentiated input a little, so that the search for jumps can see whether a jump
// moves with it. The inputs are numbered: first the run's parameters, and then its tables. Each is
// moved to two sides, 0 and 1.
#pragma once

#include <list>
#include <map>

#include "device/placed_inputs.hpp"
#include "device/preparer.hpp"
#include "run/trial.hpp"

namespace manypaths {

// Holds the plan's tables and calendar, as they are and with each wanted table nudged either way.
// All scenarios share it.
class NudgedTables {
 public:
  explicit NudgedTables(const Trial& trial);

  [[nodiscard]] const PlacedInputs& unmoved() const { return placed_[0]; }
  [[nodiscard]] const PlacedInputs& moved(std::size_t table, std::size_t side) const {
    return placed_[1 + 2 * table + side];
  }

 private:
  void add(const PathProgram& program, const std::string& name, double share);

  std::list<PathProgram> versions_;
  std::vector<PlacedInputs> placed_;
};

// Gives one scenario's tables and constants with one input nudged.
class NudgedInputs {
 public:
  // It keeps references to the first three.
  NudgedInputs(const Plan& plan, const NudgedTables& tables, const Preparer& prepare,
               std::size_t scenario);

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] const std::string& name_of(std::size_t input) const;

  [[nodiscard]] const PlacedInputs& unmoved_tables() const { return tables_.unmoved(); }
  [[nodiscard]] std::span<const ConstantsPiece> unmoved_constants() const { return constants_; }

  [[nodiscard]] const PlacedInputs& tables(std::size_t input, std::size_t side) const;

  // The constants stay unmoved if the model refuses the move.
  const Constants& constants(std::size_t input, std::size_t side);

 private:
  [[nodiscard]] std::size_t parameter_count() const;
  [[nodiscard]] std::optional<Constants> try_nudge(std::size_t input, std::size_t side) const;

  const Plan& plan_;
  const NudgedTables& tables_;
  const Preparer& prepare_;
  Parameters parameters_;
  std::span<const ConstantsPiece> constants_;
  std::map<std::pair<std::size_t, std::size_t>, Constants> nudged_;  // by {input, side}
};

}  // namespace manypaths
