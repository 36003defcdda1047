// A design's single settings, by their names as attributes of a result file.
#pragma once

#include "io/results.hpp"

namespace manypaths {

// Every file has these settings. One that lacks any other gets the default of its member of Design,
// so a new setting's default must stand for what runs did before it came.
inline bool is_required_setting(std::string_view name) {
  return name == "seed" || name == "run_paths" || name == "steps" || name == "dt";
}

// Calls visit(name, member) for each that is a number, a flag or a text of the whole run.
void visit_settings(auto& design, const auto& visit) {
  visit("seed", design.seed);
  visit("run_first_path", design.first_path);
  visit("run_paths", design.paths);
  visit("first_step", design.first_step);
  visit("steps", design.steps);
  visit("dt", design.dt);
  visit("replicates", design.replicates);
  visit("independent", design.independent);
  visit("antithetic", design.estimator.antithetic);
  visit("differences", design.estimator.differences);
  visit("bump", design.estimator.bump);
  visit("check_step", design.estimator.checks_step);
  visit("can_stop", design.can_stop);
  visit("initial_scenarios", design.initial_scenarios);
  visit("initial_digest", design.initial_digest);
  visit("reduces", design.statistics.any);
  visit("covariance", design.statistics.covariance);
  visit("histograms", design.statistics.histograms);
  visit("observe_every", design.observe_every);
  visit("keep_paths", design.kept_paths);
  visit("stores_paths", design.stores_paths);
  visit("saves_state", design.saves_state);
  visit("tolerance_cap", design.tolerance_cap);
  visit("searching", design.searching);
  visit("tolerance_missed", design.tolerance_missed);
  visit("shards", design.shards);
}

// All that two parts of one run must share, in words. The shard's number is not among it.
struct Trait {
  std::string name;
  std::string value;

  static auto fields(auto& self) { return std::tie(self.name, self.value); }
};
using Identity = std::vector<Trait>;

Identity identity_of(const Results& results);

// Such as "seed is 1, not 0"; empty if the two agree.
std::string first_mismatch(const Identity& found, const Identity& wanted);

// Whether the later run's model states that the earlier one's source gives the same numbers.
bool vouches_for(const Results& later, const Results& earlier);

// The first mismatch of two results, which may come from different versions. What only one of them
// records is left out, and so are the model's sources if one is known to match the other.
std::string first_mismatch(const Results& found, const Results& wanted);

// Warns if `older` has no record of the headers that its model includes.
void warn_of_unknown_headers(const Results& older, Diagnostics& diagnostics);

}  // namespace manypaths
