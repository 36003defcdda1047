#include "support/published_prices.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/program.hpp"

namespace manypaths::test {

nlohmann::json PublishedPrice::estimate(int paths, const std::string& options) const {
  return run_json(fmt::format("{} --outputs {} --paths {} {}", arguments, output, paths, options))
      .at("scenarios")
      .at(0)
      .at("outputs")
      .at(output);
}

std::vector<PublishedPrice> published_prices() {
  std::vector<PublishedPrice> cases;
  for (const std::string& line : fixture_lines("published_prices.txt")) {
    PublishedPrice& price = cases.emplace_back();
    std::istringstream fields(line);
    std::getline(fields >> price.name >> price.output >> price.truth >> price.allowed_bias,
                 price.arguments);
    price.steps = std::stoi(words(price.arguments).at(2));
    // A seed each, so that the cases' errors are independent.
    price.arguments += fmt::format(" --seed {}", cases.size());
  }
  return cases;
}

}  // namespace manypaths::test
