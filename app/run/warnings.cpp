#include "run/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"

namespace manypaths {
namespace {

struct Figures {
  double count, nonzero, mean, variance, min, max;
};

bool has_few_hits(const Figures& f) {
  return f.count >= enough_values && f.nonzero < enough_values && f.nonzero < f.count / 2;
}

// In a normal sample of 1,000, the farthest value carries about 1% of the variance.
bool is_ruled_by_one_path(const Figures& f) {
  const double farthest = std::max(f.max - f.mean, f.mean - f.min);
  return f.count >= 1000 && !has_few_hits(f) && f.variance > 0 &&
         farthest * farthest >= 0.1 * f.variance * f.count;
}

bool leaves_the_range(const Figures& f) { return f.min < f.max && !std::isnormal(f.variance); }

// The outputs that pass the test in any scenario.
std::string outputs_that(bool (*test)(const Figures&), const Results& results) {
  std::vector<std::string> names;
  for (std::size_t output = 0; results.has("final_mean") && output < results.output_count();
       ++output) {
    std::size_t passing = 0;
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      const auto at = [&](const char* array) { return results.at(array, {scenario, output}); };
      passing += test({at("final_count"), at("final_nonzero"), at("final_mean"),
                       at("final_variance"), at("final_min"), at("final_max")})
                     ? 1
                     : 0;
    }
    if (passing > 0) {
      names.push_back(results.output(output) + (results.scenarios() > 1
                                                    ? " (in " + counted(passing, "scenario") + ")"
                                                    : ""));
    }
  }
  return join(names);
}

std::uint64_t all_paths(const Results& results) { return results.paths() * results.scenarios(); }

}  // namespace

std::uint64_t total_of(const Results& results, const std::string& array) {
  const std::vector<double>& counts = results.arrays.at(array);
  return static_cast<std::uint64_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
}

std::vector<std::string> find_warnings(const Results& results) {
  std::vector<std::string> warnings = results.design.notes;
  if (results.design.tolerance_missed) {
    warnings.push_back("the tolerance was not reached within " + counted(results.paths(), "path"));
  }
  if (const std::string& same_bits = results.texts.at("same_bits");
      same_bits.starts_with("off: ")) {
    warnings.push_back(
        same_bits.substr(5) +
        " is exempt from the same-bits guarantee: another back end or machine can give other bits");
  }
  const std::uint64_t unfinished =
      all_paths(results) - total_of(results, "stopped") - total_of(results, "failed");
  if (results.design.can_stop && unfinished > 0) {
    warnings.push_back(fmt::format(
        "{} of {} ({:.3g}%) had not stopped by the last step; they count with their outputs there",
        with_commas(unfinished), counted(all_paths(results), "path"),
        100 * static_cast<double>(unfinished) / static_cast<double>(all_paths(results))));
  }
  const auto warn = [&](bool (*test)(const Figures&), const char* format) {
    if (const std::string names = outputs_that(test, results); !names.empty()) {
      warnings.push_back(fmt::format(fmt::runtime(format), names));
    }
  };
  warn(has_few_hits,
       "few hits: fewer than 30 paths gave anything but 0 for {}, so the error bar is unreliable");
  warn(is_ruled_by_one_path,
       "a single path carries a tenth or more of the variance of {}, so the error bar is "
       "unreliable");
  warn(leaves_the_range, "the variance of {} is beyond the range of a double; rescale the output");
  return warnings;
}

std::vector<FailedPath> first_failures(const Results& results) {
  std::vector<FailedPath> failures;
  for (std::size_t i = 0;
       i < results.lengths.at("failure") && results.at("first_failures", {i}) >= 0; ++i) {
    const auto field = [&](std::size_t which) {
      return static_cast<std::uint64_t>(results.at("first_failures", {i, which}));
    };
    failures.push_back({field(0), field(1), field(2)});
  }
  return failures;
}

std::string describe_failures(const Results& results) {
  const std::uint64_t failed = total_of(results, "failed");
  if (failed == 0) {
    return "";
  }
  std::vector<std::string> named;
  for (const auto& [position, scenario, step] : first_failures(results)) {
    named.push_back(
        fmt::format("path {}{} by step {}", results.first_path() + position,
                    results.scenarios() > 1 ? fmt::format(" of scenario {}", scenario) : "", step));
  }
  return fmt::format("{} of {} failed, and the statistics leave them out: {}{}",
                     with_commas(failed), counted(all_paths(results), "path"), join(named),
                     failed > named.size() ? ", ..." : "");
}

}  // namespace manypaths
