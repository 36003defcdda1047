// What the statistics of islands share.
#pragma once

#include "methods/islands/means.hpp"
#include "stats/estimates.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

// The arrays KIND_mean, KIND_std_error and KIND_ci95 of a scenario, and island_KIND.
Schema island_estimate_schema(const Plan& plan, const std::string& kind,
                              const std::string& description);

void store_island_estimate(Results& results, const std::string& kind, std::size_t scenario,
                           std::span<const double> of_islands, const IslandMean& estimate);

// A row for each scenario, with the estimate, its error and its interval.
TextTable island_estimate_table(const Results& results, const std::string& kind,
                                const std::string& title);

// Gives a warning once, with the text of the first scenario for which that is not empty.
void warn_of_scenarios(const Results& results, Diagnostics& warnings, std::string_view code,
                       const std::function<std::string(std::size_t)>& text_of);

void warn_of_few_islands(const Results& results, Diagnostics& warnings);

}  // namespace manypaths
