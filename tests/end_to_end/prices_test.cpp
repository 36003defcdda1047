

#include "support/estimate.hpp"
#include "support/gaussian.hpp"
#include "support/program.hpp"
#include "support/published_prices.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(prices)

BOOST_AUTO_TEST_CASE(published_prices_are_matched) {
  const std::vector<PublishedPrice> cases = published_prices();
  BOOST_TEST(cases.size() == 30U);
  for (const PublishedPrice& price : cases) {
    BOOST_TEST_INFO(price.name);
    check_estimate(
        price.estimate(on_gpu() ? 100'000'000 : std::min(2'000'000, 60'000'000 / price.steps)),
        price.truth, price.allowed_bias);
  }
}

BOOST_AUTO_TEST_CASE(gbm_matches_black_and_scholes) {
  const auto outputs = outputs_of(run_json("gbm --steps 5 --paths 1e6"));
  const auto call =
      static_cast<double>(100 * true_cdf(0.35) - 100 * std::exp(-0.05) * true_cdf(0.15));
  check_estimate(outputs["call"], call);
  check_estimate(outputs["put"], call - 100 * (1 - std::exp(-0.05)));
  const auto one_fixing = outputs_of(run_json("gbm --steps 1 --paths 1000"));
  BOOST_TEST(one_fixing["asian_call"] == one_fixing["call"]);
}

// Without the correction, steps this long would miss the forward by far.
BOOST_AUTO_TEST_CASE(heston_keeps_the_forward_at_any_step_size) {
  const auto outputs =
      outputs_of(run_json("heston --steps 2 --horizon 8 --paths 1e6 --set xi=1 --set v0=0.09"));
  check_estimate(outputs["price"], 100 * std::exp(0.4));
  check_estimate(outputs["variance"], 0.04 + 0.05 * std::exp(-12));
}

BOOST_AUTO_TEST_CASE(the_default_basket_has_its_forwards_and_put_call_parity) {
  const auto outputs = outputs_of(run_json("basket"));
  check_estimate(outputs["call"], 8.4910);
  check_estimate(outputs["put"], 8.4910 - 100 * (1 - std::exp(-0.05)));
  check_estimate(outputs["price[11]"], 100 * std::exp(0.05));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
