// Adaptive multilevel splitting: the chance that a path's score reaches a level.
#pragma once

#include "core/option_value.hpp"
#include "methods/islands/island_method.hpp"

namespace manypaths {

class Split : public IslandMethod {
 public:
  OptionValue levels;              // as the user gave them
  std::vector<double> thresholds;  // of the score, at which it reports; the last is the goal

  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  [[nodiscard]] std::optional<MethodCommand> command() const override;
  [[nodiscard]] std::string why_refuses(const RunOption& option) const override;
  void complete(RunSpec& spec) override;

  void adopt(Plan& plan, const std::function<AxisLengths()>& lengths) override;
  void tune(const RunSpec& spec, const Resources& resources, Plan& plan) override;

  [[nodiscard]] std::unique_ptr<Runner> make_runner(const RunContext& context) const override;
  [[nodiscard]] std::size_t record_width(const Plan& plan) const override;

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  [[nodiscard]] std::vector<ExportedTable> exports() const override;

  void read(const h5::Reader& reader, Plan& plan) override;
  void identify(const Plan& plan, Identity& identity) const override;

 private:
  // A path's generations are numbered from its bit 32 on.
  [[nodiscard]] std::uint64_t max_paths() const override { return std::uint64_t{1} << 32; }
};

}  // namespace manypaths
