// Tallies: weights that paths score into the cells of a mesh, as exact sums.
#pragma once

#include "plan/plan.hpp"

namespace manypaths {

class Tallies : public Method {
 public:
  std::vector<std::string> bins;  // TALLY.AXIS=BINS; in a plan, for every axis of each scored tally
  std::vector<std::string> scales;  // TALLY=WEIGHT

  [[nodiscard]] bool is_used() const override { return !bins.empty(); }
  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  void complete(RunSpec& spec) override;

  void resolve(const RunSpec& spec, Plan& plan) override;
  void restore(const h5::Reader& reader, Plan& plan) override;

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  [[nodiscard]] std::vector<ExportedTable> exports() const override;
  void read(const h5::Reader& reader, Plan& plan) override;
  [[nodiscard]] bool was_corrected(const std::string& array) const override {
    return array.find("_outside") != std::string::npos;
  }
};

// From bins that name every axis of each scored tally, in the model's order. Their slots are still
// to be set.
std::vector<Mesh> meshes_of(const Tallies& tallies);

}  // namespace manypaths
