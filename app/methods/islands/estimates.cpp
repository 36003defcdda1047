#include "methods/islands/estimates.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "stats/rounding.hpp"

namespace manypaths {

Schema island_estimate_schema(const Plan& plan, const std::string& kind,
                              const std::string& description) {
  const auto of_scenario = [&](const std::string& part, const std::string& meaning) {
    return ArraySchema{.name = kind + "_" + part,
                       .axes = {"scenario"},
                       .description = meaning,
                       .in_csv = true,
                       .scenario_key = kind + "/" + part};
  };
  return {{of_scenario("mean", description),
           of_scenario("std_error", "its standard error, from the spread of the islands"),
           {.name = kind + "_ci95",
            .axes = {"scenario", "bound"},
            .description = "its 95% interval",
            .scenario_key = kind + "/ci95"},
           {.name = "island_" + kind,
            .axes = {"scenario", "island"},
            .description = "each island's own estimate",
            .scenario_key = kind + "/islands"}},
          {{"bound", {2, {"low", "high"}}},
           {"island", {plan.sampling.window().count / plan.sampling.leaf()}}}};
}

void store_island_estimate(Results& results, const std::string& kind, std::size_t scenario,
                           std::span<const double> of_islands, const IslandMean& estimate) {
  const double margin = margin_95(estimate.std_error, estimate.count);
  results.set(kind + "_mean", {scenario}, estimate.mean);
  results.set(kind + "_std_error", {scenario}, estimate.std_error);
  if (!std::isnan(margin)) {
    results.set(kind + "_ci95", {scenario, 0}, estimate.mean - margin);
    results.set(kind + "_ci95", {scenario, 1}, estimate.mean + margin);
  }
  std::ranges::copy(of_islands, results.part("island_" + kind, {scenario}).begin());
}

TextTable island_estimate_table(const Results& results, const std::string& kind,
                                const std::string& title) {
  constexpr std::size_t max_rows = 400;
  TextTable table{title, "lrrr", {{"scenario", "estimate", "std error", "95% interval"}}};
  for (std::size_t scenario = 0; scenario < std::min(results.scenarios(), max_rows); ++scenario) {
    const double error = results.at(kind + "_std_error", {scenario});
    const auto shown = [&](const char* suffix, std::size_t i) {
      return rounded(results.part(kind + suffix, {scenario})[i], error, 2);
    };
    table.rows.push_back(
        {results.scenario_name(scenario), shown("_mean", 0), shown("_std_error", 0),
         std::isnan(error) ? "-" : shown("_ci95", 0) + " to " + shown("_ci95", 1)});
  }
  if (results.scenarios() > max_rows) {
    table.title += fmt::format(" (the first {} scenarios; --json and export give all)", max_rows);
  }
  if (results.scenarios() == 1) {
    table.alignments.erase(0, 1);
    std::ranges::for_each(table.rows, [](auto& row) { row.erase(row.begin()); });
  }
  return table;
}

void warn_of_scenarios(const Results& results, Diagnostics& warnings, std::string_view code,
                       const std::function<std::string(std::size_t)>& text_of) {
  std::string first;
  std::vector<std::string> names;
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    if (const std::string text = text_of(scenario); !text.empty()) {
      first = first.empty() ? text : first;
      names.push_back(results.scenario_name(scenario));
    }
  }
  if (names.empty()) {
    return;
  }
  const std::string others =
      names.size() > 1 ? fmt::format(" (and in {} more)", names.size() - 1) : "";
  warnings.warn(code, results.scenarios() > 1
                          ? fmt::format("in the scenario {}{}, {}", names[0], others, first)
                          : first);
}

void warn_of_few_islands(const Results& results, Diagnostics& warnings) {
  if (const std::size_t islands = results.length("island");
      islands < 4 && results.plan.sampling.shards == 1) {
    warnings.warn("few_islands",
                  fmt::format("with {}, {}; take more --islands", counted(islands, "island"),
                              islands == 1 ? "there is no error bar"
                                           : "the error bar is itself very unsure"));
  }
}

}  // namespace manypaths
