#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "benchmarks/parts.hpp"
#include "support/published_prices.hpp"

namespace manypaths::benchmark {

void tabulate_prices() {
  fmt::print(
      "| Case | Steps | True price | Estimate | Std error | Off by |\n|---|--:|--:|--:|--:|--:|\n");
  for (const test::PublishedPrice& price : test::published_prices()) {
    const nlohmann::json estimate = price.estimate(100'000'000, "--backend auto");
    const double mean = estimate.at("mean");
    const double error = estimate.at("std_error");
    fmt::print("| {} | {} | {:.5f} | {:.5f} | {:.5f} | {:+.1f} |\n", price.name, price.steps,
               price.truth, mean, error, (mean - price.truth) / error);
    std::fflush(stdout);
  }
}

}  // namespace manypaths::benchmark
