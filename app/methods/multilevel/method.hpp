// --total-error: multilevel Monte Carlo. Level l has 2^l times the run's steps, and each level is a
// stratum of the run.
#pragma once

#include "core/option_value.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// The levels that a run has sums for.
inline constexpr std::size_t max_step_levels = 16;

// The tag of its section of the checkpoint, which lists the spans of paths that the levels have.
inline constexpr const char* level_spans_tag = "level_spans";
inline constexpr std::size_t max_level_spans = 1024;

class Multilevel : public Method {
 public:
  std::vector<OptionValue> total_errors;
  std::uint64_t used_levels = 0;   // once the run is finished
  std::uint64_t least_levels = 0;  // that it must use, whatever its bias seems to be

  [[nodiscard]] bool is_used() const override { return !total_errors.empty(); }
  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  [[nodiscard]] std::string why_refuses(const RunOption& option) const override;
  void complete(RunSpec& spec) override;

  void check(const Plan& plan) const override;
  void add_programs(Plan& plan) override;
  std::optional<RunSpec> review(const RunSpec& spec, const Resources& resources,
                                Plan& plan) override;
  void extend(std::uint64_t paths, Plan& plan) override;

  [[nodiscard]] std::vector<Goal> goals(const Plan& plan) const override;
  bool drive(const Plan& plan, Driver& driver) const override;
  [[nodiscard]] std::unique_ptr<Runner> make_runner(const RunContext& context) const override;
  [[nodiscard]] std::span<const Plan> strata() const override {
    return levels_ ? *levels_ : std::span<const Plan>();
  }
  [[nodiscard]] std::vector<StratumSpan> spans(const Progress& progress) const override;
  [[nodiscard]] std::string section_tag() const override { return level_spans_tag; }
  [[nodiscard]] std::uint64_t section_bytes(const Plan& /*plan*/) const override {
    return 12 * max_level_spans;
  }
  void conclude(Progress& progress, Plan& plan) override;
  [[nodiscard]] bool was_corrected(const std::string& array) const override {
    return array.find("total_error") != std::string::npos;
  }

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  void summarise(const Results& results, RunSummary& summary) const override;
  [[nodiscard]] std::vector<ExportedTable> exports() const override;
  std::vector<Fact> facts(Plan& plan) override;
  void read(const h5::Reader& reader, Plan& plan) override;

 private:
  std::shared_ptr<const std::vector<Plan>> levels_;  // all that the model allows
};

// Refuses a cap on the paths that has no room for the first round.
void check_first_round(const Plan& plan);

}  // namespace manypaths
