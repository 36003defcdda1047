#include "run/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace manypaths {
namespace {

// Below about this many values, their sum is too far from normal for the interval to hold.
constexpr std::uint64_t enough_values = 30;

bool has_few_hits(const Moments& moments) {
  return moments.count >= enough_values && moments.nonzero < enough_values &&
         moments.nonzero < moments.count / 2;
}

// In a normal sample of 1,000, the farthest value carries about 1% of the variance.
bool is_ruled_by_one_path(const Moments& moments) {
  const double farthest =
      std::max(moments.max - moments.mean_high, moments.mean_high - moments.min);
  return moments.count >= 1000 && !has_few_hits(moments) && moments.squares > 0 &&
         farthest * farthest >= 0.1 * moments.squares;
}

std::string outputs_that(bool (*test)(const Moments&), const Simulation& simulation,
                         const Outcome& outcome) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < outcome.moments.size(); ++i) {
    if (test(outcome.moments[i])) {
      names.push_back(simulation.columns[i].name);
    }
  }
  return join(names);
}

}  // namespace

std::vector<std::string> find_warnings(const Simulation& simulation, const Outcome& outcome) {
  std::vector<std::string> warnings;
  if (const std::string exemption = simulation.exemption(); !exemption.empty()) {
    warnings.push_back(
        exemption +
        " is exempt from the same-bits guarantee: another back end or machine can give other bits");
  }
  const std::uint64_t unfinished = simulation.paths - outcome.tally.stopped - outcome.tally.failed;
  if (simulation.plugin.can_stop() && unfinished > 0) {
    warnings.push_back(fmt::format(
        "{} of {} ({:.3g}%) had not stopped by the last step; they count with their outputs there",
        with_commas(unfinished), counted(simulation.paths, "path"),
        100 * static_cast<double>(unfinished) / static_cast<double>(simulation.paths)));
  }
  if (const std::string names = outputs_that(has_few_hits, simulation, outcome); !names.empty()) {
    warnings.push_back(fmt::format(
        "few hits: fewer than {} paths gave anything but 0 for {}, so the error bar is unreliable",
        enough_values, names));
  }
  if (const std::string names = outputs_that(is_ruled_by_one_path, simulation, outcome);
      !names.empty()) {
    warnings.push_back(
        fmt::format("a single path carries a tenth or more of the variance of {}, so the error bar "
                    "is unreliable",
                    names));
  }
  return warnings;
}

std::string describe_failures(const Simulation& simulation, const Outcome& outcome) {
  if (outcome.tally.failed == 0) {
    return "";
  }
  std::vector<std::string> named;
  named.reserve(outcome.first_failures.size());
  for (const FailedPath& failure : outcome.first_failures) {
    named.push_back(fmt::format("path {} by step {}", failure.path, failure.step));
  }
  return fmt::format("{} of {} failed, and the statistics leave them out: {}{}",
                     with_commas(outcome.tally.failed), counted(simulation.paths, "path"),
                     join(named), outcome.tally.failed > named.size() ? ", ..." : "");
}

}  // namespace manypaths
