// --draw and --sobol-indices: parameters from distributions, and their shares of the variance.
#pragma once

#include "core/option_value.hpp"
#include "methods/draws/source.hpp"

namespace manypaths {

// The programs of a run with Sobol indices. The first is the run's own. The others differ from it
// in what they take from a second sample of the parameters and the noise.
namespace index_programs {
inline constexpr std::size_t own = 0;
inline constexpr std::size_t other = 1;  // everything
inline constexpr std::size_t mixed = 2;  // and up: one parameter each, and then the noise
}  // namespace index_programs

class Draws : public Method {
 public:
  [[nodiscard]] bool is_used() const override { return !laws.empty(); }
  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  void complete(RunSpec& spec) override;

  void adopt(Plan& plan, const std::function<AxisLengths()>& lengths) override;
  void resolve(const RunSpec& spec, Plan& plan) override;
  void check(const Plan& plan) const override;
  void add_programs(Plan& plan) override;
  void extend(std::uint64_t paths, Plan& plan) override;

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  void summarise(const Results& results, RunSummary& summary) const override;
  [[nodiscard]] std::vector<ExportedTable> exports() const override;

  std::vector<Fact> facts(Plan& plan) override;
  std::vector<std::string> write(LayoutWriter& writer, const Plan& plan) const override;
  void read(const h5::Reader& reader, Plan& plan) override;

  std::vector<OptionValue> laws;  // by the parameters' names
  bool has_indices = false;
  bool has_noise = false;           // whether the model draws random numbers of its own
  bool has_totals_of_mean = false;  // whether total indices leave the noise out; see indices.cpp

 private:
  [[nodiscard]] std::vector<std::string> names() const;
};

const Statistic* sobol_indices_statistic();
void export_sobol_indices(const Results& results, CsvWriter& csv);

}  // namespace manypaths
