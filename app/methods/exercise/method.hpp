// Early exercise: a rule is fitted on paths of its own, and the priced paths then follow it.
#pragma once

#include "methods/exercise/training.hpp"

namespace manypaths {

class Exercise : public Method {
 public:
  std::uint64_t train_paths = 1 << 18;
  ExerciseRule rule;  // empty until it is fitted

  [[nodiscard]] bool is_used() const override { return is_offered_ || !rule.dates.empty(); }
  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  void complete(RunSpec& spec) override;

  void adopt(Plan& plan, const std::function<AxisLengths()>& lengths) override;
  void resolve(const RunSpec& spec, Plan& plan) override;
  void check(const Plan& plan) const override;

  void run_stage(Stage& stage, Plan& plan) override;
  [[nodiscard]] std::string section_tag() const override { return training_tag; }
  void conclude(Progress& progress, Plan& plan) override;

  [[nodiscard]] double shared_error(const Plan& plan, std::size_t column,
                                    double variance) const override;
  void warn(const Results& results, Diagnostics& warnings) const override;
  void summarise(const Results& results, RunSummary& summary) const override;

  std::vector<std::string> write(LayoutWriter& writer, const Plan& plan) const override;
  void read(const h5::Reader& reader, Plan& plan) override;
  void identify(const Plan& plan, Identity& identity) const override;
  [[nodiscard]] std::string compare_stage(const Plan& stored) const override;

 private:
  bool is_offered_ = false;  // by the model
  bool is_trained_ = false;  // in this run
};

}  // namespace manypaths
