#include "stats/failures.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/text.hpp"

namespace manypaths {

std::uint64_t total_of(const Results& results, const std::string& array) {
  const std::vector<double>& counts = results.arrays.at(array);
  return static_cast<std::uint64_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
}

bool counts_stops(const Results& results) {
  return results.plan.counts_running() &&
         (!results.plan.model.repeats_steps || total_of(results, "stopped") > 0);
}

std::vector<FailedPath> first_failures(const Results& results) {
  std::vector<FailedPath> failures;
  for (std::size_t i = 0; i < results.length("failure") && results.at("first_failures", {i}) >= 0;
       ++i) {
    const auto field = [&](std::size_t which) {
      return static_cast<std::uint64_t>(results.at("first_failures", {i, which}));
    };
    failures.push_back({field(0), field(1), field(2)});
  }
  return failures;
}

std::string failure_reason(const Results& results, std::size_t index) {
  return index < results.failure_reasons.size() ? results.failure_reasons[index] : "";
}

std::string describe_failures(const Results& results) {
  const std::uint64_t failed = total_of(results, "failed");
  if (failed == 0 || results.plan.sampling.islands > 0) {
    return "";
  }
  std::vector<std::string> named;
  std::vector<std::string> reasons;
  for (const auto& [position, scenario, step] : first_failures(results)) {
    if (const std::string reason = failure_reason(results, named.size());
        !reason.empty() && std::ranges::count(reasons, reason) == 0) {
      reasons.push_back(reason);
    }
    named.push_back(
        fmt::format("path {}{} by step {}", results.first_path() + position,
                    results.scenarios() > 1 ? fmt::format(" of scenario {}", scenario) : "", step));
  }
  return fmt::format("{} of {} failed, and the statistics leave them out: {}{}{}",
                     with_commas(failed), counted(all_paths(results), "path"), join(named),
                     failed > named.size() ? ", ..." : "",
                     reasons.empty() ? "" : "; why: " + join(reasons, "; or "));
}

}  // namespace manypaths
