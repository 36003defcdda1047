// The cases of published_prices.txt, for the tests and for the table in the docs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

namespace manypaths::test {

struct PublishedPrice {
  std::string name;
  std::string output;
  double truth = 0;
  double allowed_bias = 0;
  int steps = 0;
  std::string arguments;

  // The output's entry in the run's JSON.
  [[nodiscard]] nlohmann::json estimate(int paths, const std::string& options = "") const;
};

std::vector<PublishedPrice> published_prices();

}  // namespace manypaths::test
