// A particle filter: the likelihood of data, and the states behind it.
#pragma once

#include "methods/islands/island_method.hpp"

namespace manypaths {

class Filter : public IslandMethod {
 public:
  std::string data_file;
  std::string start;  // the time at which the paths begin, as the user wrote it

  // One observation for each of the plan's observed steps.
  std::vector<std::string> names;
  std::vector<double> values;  // [time][name]; NaN where one is missing

  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  [[nodiscard]] std::optional<MethodCommand> command() const override;
  [[nodiscard]] std::string why_refuses(const RunOption& option) const override;
  void complete(RunSpec& spec) override;

  void adopt(Plan& plan, const std::function<AxisLengths()>& lengths) override;
  void plan_steps(const RunSpec& spec, const Plan* earlier, Plan& plan) override;
  void restore(const h5::Reader& reader, Plan& plan) override;

  [[nodiscard]] std::unique_ptr<Runner> make_runner(const RunContext& context) const override;
  [[nodiscard]] std::size_t record_width(const Plan& plan) const override;

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  void summarise(const Results& results, RunSummary& summary) const override;

  std::vector<std::string> write(LayoutWriter& writer, const Plan& plan) const override;
  void read(const h5::Reader& reader, Plan& plan) override;
  void identify(const Plan& plan, Identity& identity) const override;
  [[nodiscard]] bool was_corrected(const std::string& array) const override;
};

std::vector<double> quantile_probabilities(const Plan& plan);

// The numbers that an island records at one observation.
std::size_t observation_width(const Plan& plan);

}  // namespace manypaths
