// What the methods share whose paths meet. They run independent populations, called islands, whose
// spread gives the error bar. Each has a command of its own.
#pragma once

#include "plan/plan.hpp"

namespace manypaths {

class IslandMethod : public Method {
 public:
  [[nodiscard]] bool is_used() const override { return is_command; }
  void add_traits(RunTraits& traits) const override { traits.has_plain_sample = false; }

  [[nodiscard]] std::vector<RunOption> options() const override;
  [[nodiscard]] std::string why_refuses(const RunOption& option) const override;
  void complete(RunSpec& spec) override;

  // The plan comes with the paths of one island, and leaves with those of all.
  void resolve(const RunSpec& spec, Plan& plan) override;

  // Refuses records that would take too much memory.
  void tune(const RunSpec& spec, const Resources& resources, Plan& plan) override;

  void extend(std::uint64_t paths, Plan& plan) override;
  void summarise(const Results& results, RunSummary& summary) const override;
  void read(const h5::Reader& reader, Plan& plan) override;

 protected:
  // The limit counts the paths of all islands together.
  [[nodiscard]] virtual std::uint64_t max_paths() const { return independent_path_step; }
};

}  // namespace manypaths
