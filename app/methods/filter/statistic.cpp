// A particle filter's log-likelihood, and what it has learnt of the outputs at each observation.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/text.hpp"
#include "methods/filter/estimates.hpp"
#include "methods/filter/method.hpp"
#include "methods/islands/estimates.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

// Below this effective sample size, an island's estimates rest on a handful of particles.
constexpr double enough_particles = 10;

// Beyond this spread of the islands' log-likelihoods, their mean is too skewed for its error bar.
constexpr double widest_log_spread = 1.2;

// Such as "observation 5 (time 5, cases=222)".
std::string name_observation(const Results& results, std::size_t time) {
  const auto& data = results.plan.methods.get<Filter>();
  std::vector<std::string> cells{fmt::format("time {:.6g}", results.at("time", {time}))};
  for (std::size_t i = 0; i < data.names.size(); ++i) {
    const double value = data.values[time * data.names.size() + i];
    cells.push_back(data.names[i] + (std::isnan(value) ? " missing" : fmt::format("={}", value)));
  }
  return fmt::format("observation {} ({})", time + 1, first_few(cells));
}

// The first observation at which an array of counts reaches `least`; none past the last.
std::size_t first_with(const Results& results, const char* array, std::size_t scenario,
                       std::size_t least) {
  const std::span<const double> counts = results.part(array, {scenario});
  return std::ranges::find_if(counts, [&](double n) { return n >= static_cast<double>(least); }) -
         counts.begin();
}

void warn_of_weights(const Results& results, Diagnostics& warnings) {
  const std::size_t times = results.plan.grid.times();
  const std::size_t islands = results.length("island");
  warn_of_scenarios(results, warnings, "failed_particles", [&](std::size_t scenario) {
    const std::size_t time = first_with(results, "time_failed", scenario, 1);
    return time == times ? ""
                         : fmt::format(
                               "{} failed, or had a log-likelihood of NaN or +infinity, first at "
                               "{}; they got no weight. Check the density's arguments, and test a "
                               "cell that may be missing with mp::is_nan",
                               counted(static_cast<std::uint64_t>(results.at("failed", {scenario})),
                                       "particle"),
                               name_observation(results, time));
  });
  warn_of_scenarios(results, warnings, "weights_collapsed", [&](std::size_t scenario) {
    const std::size_t time = first_with(results, "time_collapsed", scenario, 1);
    return time == times
               ? ""
               : fmt::format(
                     "the weights of {} of {} collapsed, first at {}, which none of an "
                     "island's particles could explain; check that row, or take more --paths",
                     results.at("time_collapsed", {scenario, times - 1}),
                     counted(islands, "island"), name_observation(results, time));
  });
  warn_of_scenarios(results, warnings, codes::zero_estimate, [&](std::size_t scenario) {
    const std::size_t time = first_with(results, "time_collapsed", scenario, islands);
    return time == times
               ? ""
               : fmt::format("no island is left after {}, so the log-likelihood is -infinity",
                             name_observation(results, time));
  });
  warn_of_scenarios(results, warnings, "few_particles", [&](std::size_t scenario) {
    const std::span<const double> sizes =
        results.part("time_effective_sample_size", {scenario})
            .first(first_with(results, "time_collapsed", scenario, islands));
    const auto least = std::ranges::min_element(sizes);
    return least == sizes.end() || *least >= enough_particles
               ? ""
               : fmt::format(
                     "the weights all but collapse at {}, onto {:.2g} particles an island, so the "
                     "error bars are wide, or there are none; check that row, or take more --paths",
                     name_observation(results, least - sizes.begin()), *least);
  });
  warn_of_scenarios(results, warnings, codes::likelihood_unresolved, [&](std::size_t scenario) {
    const std::span<const double> sizes = results.part("time_effective_sample_size", {scenario});
    const auto first = std::ranges::find_if(sizes, [&](double size) {
      return rests_on_one_particle(size, static_cast<double>(results.plan.sampling.leaf()));
    });
    return first == sizes.end() || !std::isfinite(results.at("log_likelihood_mean", {scenario}))
               ? ""
               : fmt::format(
                     "no particle comes near {}, so the log-likelihood has no error bar, and may "
                     "be too low by any amount",
                     name_observation(results, first - sizes.begin()));
  });
  warn_of_scenarios(results, warnings, "islands_disagree", [&](std::size_t scenario) {
    const double spread =
        std::sqrt(variance_of_islands(results.part("island_log_likelihood", {scenario})));
    return !(spread > widest_log_spread)
               ? ""
               : fmt::format(
                     "the islands' log-likelihoods have a standard deviation of {:.2g}, so the "
                     "estimate is likely too low, and its error bar is wide, or there is none; "
                     "take more "
                     "--paths",
                     spread);
  });
}

TextTable observation_table(const Results& results) {
  constexpr std::size_t max_rows = 20;
  const std::size_t outputs = std::min<std::size_t>(results.output_count(), 6);
  const std::vector<std::size_t> times = spread_evenly(results.plan.grid.times(), max_rows);
  TextTable table{times.size() < results.plan.grid.times()
                      ? fmt::format("Filtered means at {} of the observations", times.size())
                      : "Filtered means at each observation",
                  std::string(3 + outputs, 'r'),
                  {{"time", "log-likelihood", "effective particles"}}};
  for (std::size_t output = 0; output < outputs; ++output) {
    table.rows[0].push_back(results.output(output));
  }
  for (const std::size_t time : times) {
    std::vector<std::string>& row = table.rows.emplace_back(
        std::vector{fmt::format("{:.6g}", results.at("time", {time})),
                    fmt::format("{:.3f}", results.at("time_log_likelihood", {0, time})),
                    fmt::format("{:.0f}", results.at("time_effective_sample_size", {0, time}))});
    for (std::size_t output = 0; output < outputs; ++output) {
      row.push_back(rounded(results.at("time_mean", {0, output, time}),
                            results.at("time_std_error", {0, output, time}), 2));
    }
  }
  return table;
}

TextTable quantile_table(const Results& results) {
  TextTable table{"Filtered quantiles at the last observation", "l", {{"output"}}};
  for (const double level : quantile_probabilities(results.plan)) {
    table.alignments += 'r';
    table.rows[0].push_back(fmt::format("q{}", level));
  }
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    std::vector<std::string>& row = table.rows.emplace_back(1, results.output(output));
    for (const double quantile : results.part("final_quantile", {0, output})) {
      row.push_back(to_spread(quantile, results, {0, output}));
    }
  }
  return table;
}

class FilterStatistic : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return plan.methods.get<Filter>().is_used();
  }
  [[nodiscard]] bool needs_plain_sample() const override { return false; }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    if (!plan.methods.get<Filter>().is_used()) {
      return {};
    }
    Schema schema =
        island_estimate_schema(plan, "log_likelihood", "logarithm of the islands' mean likelihood");
    for (const auto& [name, description, is_count] :
         {std::tuple("log_likelihood", "each observation's share of the log-likelihood", false),
          {"effective_sample_size", "of an island's weights, averaged over the islands", false},
          {"collapsed", "islands whose weights have all been 0 by then", true},
          {"failed", "particles that failed, or had no log-likelihood", true}}) {
      schema.arrays.push_back({.name = std::string("time_") + name,
                               .axes = {"scenario", "time"},
                               .description = description,
                               .is_count = is_count,
                               .in_csv = true,
                               .scenario_key = std::string("observations/") + name});
    }
    const std::vector<double> levels = quantile_probabilities(plan);
    for (const auto& [name, description, key] :
         {std::tuple<std::string, std::string, std::string>("mean", "filtered mean", "mean"),
          {"std_error", "its standard error", "std_error"},
          {"variance", "filtered variance", "variance"},
          {"units", "islands behind it", "units"},
          {"quantile", "filtered quantile, averaged over the islands", "quantiles/*"},
          {"quantile_std_error", "its standard error", "quantile_std_errors/*"}}) {
      for (const bool is_final : {true, false}) {
        ArraySchema array{(is_final ? "final_" : "time_") + name,
                          is_final ? by_output() : by_output({"time"}),
                          description + (is_final ? ", at the last observation" : ""),
                          name == "units",
                          is_final ? key : "",
                          true};
        if (key.ends_with('*')) {
          array.axes.emplace_back("level");
          array.is_present = !levels.empty();
        }
        schema.arrays.push_back(std::move(array));
      }
    }
    if (!levels.empty()) {
      schema.arrays.insert(schema.arrays.begin(), {"level", {"level"}, "level of each quantile"});
      schema.axes["level"] = {levels.size(), {}, levels};
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      estimate_filter(estimates, scenario, results);
    }
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    warn_of_weights(results, warnings);
    warn_of_few_islands(results, warnings);
    warn_of_scenarios(results, warnings, "quantile_unresolved", [&](std::size_t scenario) {
      return results.has("time_quantile") &&
                     std::ranges::any_of(results.part("time_quantile", {scenario}), mp::is_nan) &&
                     std::ranges::none_of(results.part("time_mean", {scenario}), mp::is_nan)
                 ? "some quantiles are left out, since an island has too few particles beyond "
                   "them; take more --paths and fewer --islands"
                 : "";
    });
  }

  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    std::vector all{island_estimate_table(results, "log_likelihood", "Log-likelihood")};
    if (results.scenarios() == 1) {
      all.push_back(observation_table(results));
    }
    if (results.scenarios() == 1 && results.has("final_quantile")) {
      all.push_back(quantile_table(results));
    }
    return all;
  }
};

}  // namespace

std::vector<const Statistic*> Filter::statistics() const {
  static const FilterStatistic statistic;
  return {&statistic};
}

}  // namespace manypaths
