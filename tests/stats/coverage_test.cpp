// Each estimator's 95% interval against a known truth, over 1,000 seeds. The limits of 93 and 97%
// lie three standard errors from 95.
#include <boost/test/unit_test.hpp>

#include "run/path_sample.hpp"
#include "run/plan.hpp"
#include "run/run.hpp"
#include "stats/summary.hpp"
#include "support/black_scholes.hpp"
#include "support/program.hpp"

namespace manypaths::test {
namespace {

namespace truth = black_scholes;

constexpr int steps = 4;

Request base_request() {
  Request request;
  request.paths = 4096;
  request.steps = steps;
  request.outputs = {"call", "geometric_call"};
  return request;
}

Request with_control(Request request) {
  request.controls = {fmt::format("call=price:{}", truth::forward()),
                      fmt::format("call=geometric_call:{}", truth::geometric_call(steps))};
  return request;
}

struct Claim {
  std::string kind;  // starts the arrays' names
  std::vector<std::size_t> place;
  double truth;
};

void check_coverage(Request request, const std::vector<Claim>& claims) {
  const Plugin plugin(shipped_plugin("gbm"));
  RunOptions options;
  options.resources = one_core();
  options.show_progress = [](const Progress& /*progress*/) {};
  Team alone;
  std::vector<int> covered(claims.size());
  for (request.seed = 0; request.seed < 1000; ++*request.seed) {
    const Results results = Run(alone, plan_simulation(plugin, request), nullptr, options).start();
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const auto at = [&](const char* name) {
        return results.at(claims[i].kind + name, claims[i].place);
      };
      covered[i] +=
          std::abs(at("_mean") - claims[i].truth) <= margin_95(at("_std_error"), at("_units")) ? 1
                                                                                               : 0;
    }
  }
  for (std::size_t i = 0; i < claims.size(); ++i) {
    BOOST_TEST_MESSAGE(claims[i].kind << " is covered " << covered[i] << " times");
    BOOST_TEST((covered[i] >= 930 && covered[i] <= 970),
               claims[i].kind << " is covered " << covered[i] << " times");
  }
}

// The call's control is on, and the rest rests on the sampling alone.
void check_everything(Request request) {
  request.estimator.sensitivities = {"spot"};
  request.estimator.checks_step = true;
  check_coverage(with_control(request),
                 {{"final", {0, 0}, truth::call()},
                  {"final", {0, 1}, truth::geometric_call(steps)},
                  {"sensitivity", {0, 0, 0}, truth::delta()},
                  {"step_difference",
                   {0, 1},
                   truth::geometric_call(steps) - truth::geometric_call(2 * steps)}});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(coverage)

BOOST_AUTO_TEST_CASE(plain_sampling) { check_everything(base_request()); }

BOOST_AUTO_TEST_CASE(antithetic_pairs) {
  Request request = base_request();
  request.estimator.antithetic = true;
  check_everything(request);
}

BOOST_AUTO_TEST_CASE(sobol) {
  Request request = base_request();
  request.generator = Generator::sobol;
  check_everything(request);
}

BOOST_AUTO_TEST_CASE(sobol_with_pairs_and_an_awkward_count) {
  Request request = base_request();
  request.generator = Generator::sobol;
  request.estimator.antithetic = true;
  request.paths = 3001;
  check_coverage(request, {{"final", {0, 0}, truth::call()}});
}

BOOST_AUTO_TEST_CASE(central_differences) {
  Request request = base_request();
  request.estimator.sensitivities = {"volatility"};
  request.estimator.differences = true;
  check_coverage(request, {{"sensitivity", {0, 0, 0}, truth::vega()}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
