// The rows of constants of a run whose paths draw their parameters.
#pragma once

#include "device/constants_source.hpp"
#include "methods/draws/tasks.hpp"
#include "plan/plan.hpp"

namespace manypaths {

struct DrawnParameter {
  std::string name;
  std::string law;                     // as text
  std::string range{};                 // that the model takes, in words
  std::vector<std::size_t> offsets{};  // of the numbers that it sets, among the parameters' values
};

// A run's drawn parameters. `draws` has one entry for each.
struct DrawSet {
  std::vector<DrawnParameter> parameters;
  std::vector<Draw> draws;
  std::vector<double> tables;

  [[nodiscard]] double quantile(std::size_t parameter, double probability) const;
};

// The values of PathProgram::row_variant, which say what a program takes from the second sample.
namespace row_variants {
inline constexpr std::size_t first_sample = 0;
inline constexpr std::size_t second_sample = 1;
inline constexpr std::size_t mixed = 2;  // and up: only parameter number (variant - mixed)

constexpr std::uint32_t sample_of(std::size_t variant, std::size_t parameter) {
  return variant == second_sample || variant == mixed + parameter ? 1 : 0;
}
}  // namespace row_variants

class DrawSource : public ConstantsSource {
 public:
  DrawSource(DrawSet drawn, const Plan& plan);

  [[nodiscard]] std::uint64_t paths_per_row() const override { return design.paths_per_row(); }
  [[nodiscard]] std::uint64_t path_bytes(std::size_t pieces, std::size_t programs) const override;
  [[nodiscard]] std::unique_ptr<BatchConstants> open(Backend& backend,
                                                     std::span<const PathProgram> programs,
                                                     std::uint64_t capacity) const override;
  [[nodiscard]] Constants row_of(const PathProgram& program, std::size_t scenario,
                                 std::uint64_t path) const override;
  [[nodiscard]] std::shared_ptr<const ConstantsSource> for_pilot(Range scenarios) const override;
  [[nodiscard]] std::string description() const override;

  // One scenario's parameters, with the drawn ones at their medians.
  [[nodiscard]] Parameters parameters_of(std::size_t scenario) const;

  // Returns the scenario's parameters with a path's draws. It refuses a value that the model does
  // not take.
  [[nodiscard]] Parameters parameters_of(std::size_t scenario, std::uint64_t path,
                                         std::size_t variant) const;

  // Reports that the model's prepare has refused these parameters of a path.
  [[noreturn]] void refuse_path(const Parameters& parameters, std::uint64_t path,
                                const InputError& error) const;

  DrawSet set;
  DrawDesign design;
  std::vector<std::uint32_t> directions;  // under Sobol
  std::size_t first_scenario = 0;         // of the run, which a pilot's scenario 0 stands for

 private:
  Parameters parameters_;
  std::vector<std::vector<std::size_t>> swept_offsets_;
  ParameterTable scenarios_;
};

}  // namespace manypaths
