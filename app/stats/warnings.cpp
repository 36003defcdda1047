#include "stats/warnings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stats/failures.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

Spread::Spread(const Results& results, const Place& place)
    : count(results.at("final_count", place)),
      nonzero(results.at("final_nonzero", place)),
      mean(results.at(results.has("final_plain_mean") ? "final_plain_mean" : "final_mean", place)),
      variance(results.at("final_variance", place)),
      min(results.at("final_min", place)),
      max(results.at("final_max", place)) {}

void OutputWarning::operator()(std::string_view code, const std::string& sentence,
                               const std::function<bool(const Place&)>& test) const {
  std::vector<std::string> subjects;
  std::vector<std::string> names;
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    std::size_t passing = 0;
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      passing += test(Place{scenario, output}) ? 1 : 0;
    }
    if (passing > 0) {
      subjects.push_back(results.output(output));
      names.push_back(subjects.back() + (results.scenarios() > 1
                                             ? " (in " + counted(passing, "scenario") + ")"
                                             : ""));
    }
  }
  if (!names.empty()) {
    warnings.warn(code, replace_all(sentence, "{}", first_few(names, 30)), subjects);
  }
}

bool rests_on_few_paths(const Results& results, const std::string& kind, const Place& place) {
  const double count = results.at(kind + "_count", place);
  const double hits =
      results.has(kind + "_effective_hits") ? results.at(kind + "_effective_hits", place) : count;
  return count >= enough_values && hits < enough_values && 4 * hits < count;
}

bool change_rests_on_few_paths(const Results& results, const std::string& kind,
                               const Place& place) {
  const double count = results.at(kind + "_count", place);
  const double error = results.at(kind + "_std_error", place);
  const double mean = results.at(kind + "_mean", place);
  const Spread output(results, {place[0], place[1]});
  const bool is_constant =
      error * error * count * total_gain < mean * mean && count >= enough_values;
  const bool is_rounding =
      std::hypot(mean, error * std::sqrt(count)) < 1e-11 * std::max(-output.min, output.max);
  return results.has(kind + "_effective_hits") && output.variance > 0 && !is_rounding &&
         (is_constant || rests_on_few_paths(results, kind, place));
}

void warn_that_failures_bias(const Results& results, Diagnostics& warnings) {
  if (total_of(results, "failed") > 0) {
    warnings.warn("failures_bias",
                  "sensitivities and the step-size check miss any change in which paths fail");
  }
}

Diagnostics find_diagnostics(const Results& results) {
  Diagnostics warnings = results.plan.notes;
  if (const std::string& same_bits = results.texts.at("same_bits");
      same_bits.starts_with("off: ")) {
    warnings.warn("same_bits_off", same_bits.substr(5) +
                                       " is exempt from the same-bits guarantee: another back end "
                                       "or machine can give other bits");
  }
  const std::uint64_t unfinished =
      all_paths(results) - total_of(results, "stopped") - total_of(results, "failed");
  if (counts_stops(results) && unfinished > 0) {
    warnings.warn("paths_unfinished",
                  fmt::format("{} of {} ({:.3g}%) had not stopped by the last step; they count "
                              "with their outputs there",
                              with_commas(unfinished), counted(all_paths(results), "path"),
                              100 * static_cast<double>(unfinished) /
                                  static_cast<double>(all_paths(results))));
  }

  for (const Statistic* statistic : statistics_of(results.plan)) {
    statistic->warn(results, warnings);
  }
  for (const Method* method : results.plan.methods.used()) {
    method->warn(results, warnings);
  }
  return warnings;
}

}  // namespace manypaths
