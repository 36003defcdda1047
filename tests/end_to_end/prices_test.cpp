#include <fstream>
#include <sstream>

#include "support/estimate.hpp"
#include "support/program.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(prices)

BOOST_AUTO_TEST_CASE(published_prices_are_matched) {
  std::ifstream file(test_file("published_prices.txt"));
  int cases = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string name;
    std::string output;
    double truth = 0;
    std::string arguments;
    if (line.starts_with('#') || !std::getline(fields >> name >> output >> truth, arguments)) {
      continue;
    }
    BOOST_TEST_INFO(name);
    arguments += " --outputs " + output + (on_gpu() ? " --paths 1e8" : " --paths 2e6");
    check_estimate(outputs_of(run_json(arguments))[output], truth);
    ++cases;
  }
  BOOST_TEST(cases == 6);
}

BOOST_AUTO_TEST_CASE(the_default_basket_has_its_forwards_and_put_call_parity) {
  const auto outputs = outputs_of(run_json("basket"));
  check_estimate(outputs["call"], 8.4910);
  check_estimate(outputs["put"], 8.4910 - 100 * (1 - std::exp(-0.05)));
  check_estimate(outputs["price[11]"], 100 * std::exp(0.05));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
