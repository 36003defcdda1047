// What the statistics' warnings share: tests of whether an error bar can be trusted.
#pragma once

#include <functional>

#include "stats/results.hpp"
#include "stats/summary.hpp"

namespace manypaths {

// Below about this many values, their sum is too far from normal for the interval to hold.
inline constexpr std::uint64_t enough_values = 30;

// Fewer values than this cannot show how large they tend to be, and so give no error bar.
inline constexpr double fewest_hits = 2.5;

// In a normal sample of 1,000, the farthest value carries about 1% of the variance. This share is a
// sign of a heavy tail.
inline constexpr double dominant_share = 0.1;

// A control whose mean is this many standard errors from the stated one is left out.
inline constexpr double max_control_errors = 5;

// An estimator that lowers a variance by more than this has left only rounding.
inline constexpr double total_gain = 1e12;

// The plain statistics of one output of one scenario.
struct Spread {
  Spread(const Results& results, const Place& place);

  [[nodiscard]] bool has_few_hits() const {
    return count >= enough_values && nonzero < enough_values && nonzero < count / 2;
  }

  [[nodiscard]] bool has_two_values() const {
    return count >= enough_values &&
           manypaths::has_two_values(min, max, mean, variance * (1 - 1 / count));
  }

  double count, nonzero, mean, variance, min, max;
};

// Adds a warning that names the outputs for which test({scenario, output}) holds in any scenario.
// They take the place of {} in the sentence.
struct OutputWarning {
  void operator()(std::string_view code, const std::string& sentence,
                  const std::function<bool(const Place&)>& test) const;

  const Results& results;
  Diagnostics& warnings;
};

// An error bar of a mean of `kind` needs enough paths that differ from the rest. Files of
// format 1.0 cannot tell.
bool rests_on_few_paths(const Results& results, const std::string& kind, const Place& place);

// Makes that test for a derivative or a difference of an output that varies, which is also in doubt
// if it is one number but for rounding. If it is 0 on all paths, the parameter has no effect.
bool change_rests_on_few_paths(const Results& results, const std::string& kind, const Place& place);

// For an estimate that compares paths, some of which have failed.
void warn_that_failures_bias(const Results& results, Diagnostics& warnings);

// The run's notes, and all reasons to doubt its error bars or its repeatability.
Diagnostics find_diagnostics(const Results& results);

}  // namespace manypaths
