// Each estimator's 95% interval against a known truth, over 1,000 seeds. The limits of 93 and 97%
// lie three standard errors from 95.
#include <boost/test/unit_test.hpp>

#include "api/session.hpp"
#include "stats/summary.hpp"
#include "support/black_scholes.hpp"
#include "support/program.hpp"

namespace manypaths::test {
namespace {

namespace truth = black_scholes;

constexpr int steps = 4;

RunSpec base_request() {
  RunSpec spec;
  spec.paths = 4096;
  spec.steps = steps;
  spec.outputs = {"call", "geometric_call"};
  return spec;
}

RunSpec with_control(RunSpec spec) {
  spec.controls = {fmt::format("call=price:{}", truth::forward()),
                   fmt::format("call=geometric_call:{}", truth::geometric_call(steps))};
  return spec;
}

struct Claim {
  std::string kind;  // starts the arrays' names
  std::vector<std::size_t> place;
  double truth;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed, which clang-tidy 19 misses.
void check_coverage(RunSpec spec, const std::vector<Claim>& claims) {
  Session session;
  spec.set("backend", "cpu").set("threads", "1").set("no-paths");
  std::vector<int> covered(claims.size());
  for (spec.seed = 0; spec.seed < 1000; ++spec.seed) {
    const Results results = session.run("gbm", spec).results;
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
void check_everything(RunSpec spec) {
  spec.sensitivities = {"spot"};
  spec.check_step = true;
  check_coverage(with_control(spec),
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
  RunSpec spec = base_request();
  spec.antithetic = true;
  check_everything(spec);
}

BOOST_AUTO_TEST_CASE(sobol) {
  RunSpec spec = base_request();
  spec.generator = Generator::sobol;
  check_everything(spec);
}

BOOST_AUTO_TEST_CASE(sobol_with_pairs_and_an_awkward_count) {
  RunSpec spec = base_request();
  spec.generator = Generator::sobol;
  spec.antithetic = true;
  spec.paths = 3001;
  check_coverage(spec, {{"final", {0, 0}, truth::call()}});
}

BOOST_AUTO_TEST_CASE(central_differences) {
  RunSpec spec = base_request();
  spec.sensitivities = {"volatility"};
  spec.differences = true;
  check_coverage(spec, {{"sensitivity", {0, 0, 0}, truth::vega()}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
