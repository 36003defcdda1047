// Where a variance rests on a few paths, an interval that misses comes with a warning; and sound
// runs seldom get one.
#include <boost/test/unit_test.hpp>

#include "support/diagnostics.hpp"
#include "support/gaussian.hpp"
#include "support/program.hpp"

namespace manypaths::test {
namespace {

// Of the default gbm: the chance that the price ends above a strike, and the call.
double chance_above(double strike, double drift = 0.03) {
  return static_cast<double>(true_cdf((std::log(100 / strike) + drift) / 0.2));
}

double call_at(double strike) {
  return 100 * chance_above(strike, 0.07) - strike * std::exp(-0.05) * chance_above(strike);
}

// A 95% interval misses more than 12 of 100 times with a chance of 0.0015.
void check_misses_are_warned_of(const std::string& arguments, const std::string& pointer,
                                double truth) {
  int silent_misses = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const auto result = run_json(arguments + " --steps 1 --seed " + std::to_string(seed));
    const auto& interval = result.at(nlohmann::json::json_pointer(pointer + "/ci95"));
    const bool misses = truth < interval[0] || truth > interval[1];
    silent_misses += misses && result["warnings"].empty() ? 1 : 0;
  }
  BOOST_TEST(silent_misses <= 12, arguments << " missed " << silent_misses << " times unwarned");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(rare_paths, ScratchFolder)

BOOST_AUTO_TEST_CASE(intervals_that_rest_on_few_paths_cover_or_warn) {
  const std::string call = "/scenarios/0/outputs/call";
  const std::string control =
      "gbm --set strike=55 --outputs call --control call=price:105.12710963760242 ";
  check_misses_are_warned_of(control + "--tolerance call=0.0005", call, call_at(55));
  check_misses_are_warned_of(control + "--paths 4096", call, call_at(55));
  check_misses_are_warned_of(control + "--paths 4096 --antithetic", call, call_at(55));
  const std::string slope = "gbm --set strike=42 --outputs call --sensitivity strike";
  for (const std::string method : {"", " --differences"}) {
    check_misses_are_warned_of(slope + method, call + "/sensitivities/strike",
                               -std::exp(-0.05) * chance_above(42));
  }
  check_misses_are_warned_of("gbm --paths 4096 --sweep strike=50,55 --outputs call",
                             "/scenarios/1/outputs/call/difference", call_at(55) - call_at(50));
  check_misses_are_warned_of(
      "barrier --paths 4096 --set continuous=0 --set barrier=101 --set rate=0.7 --outputs hit",
      "/scenarios/0/outputs/hit", chance_above(101, 0.68));
}

BOOST_AUTO_TEST_CASE(sound_runs_are_seldom_warned_of) {
  int warned = 0;
  int runs = 0;
  for (const std::string arguments :
       {"gbm --steps 12",
        "gbm --steps 12 --paths 300",
        "gbm --steps 12 --sweep strike=90,100,110 --sweep spot=95,105 --antithetic",
        "gbm --steps 12 --sensitivity spot,volatility,rate,strike",
        "gbm --steps 12 --sensitivity spot,volatility,rate,strike --differences",
        "gbm --steps 12 --set rate=0 --sensitivity rate --differences",
        "gbm --steps 4 --check-step --outputs call,put",
        "gbm --steps 64 --paths 4096 --control asian_call=geometric_call:5.620434",
        "gbm --steps 1 --control call=price:105.127 --tolerance call=0.02",
        "gbm --steps 12 --generator sobol --sensitivity spot",
        "basket --steps 1 --control call=price:105.127 --sensitivity rate,spots[0]",
        "basket --steps 1 --sweep correlation=0,0.5,1",
        "barrier --steps 12 --sensitivity spot,barrier,volatility",
        "barrier --steps 12 --set continuous=0 --sensitivity spot",
        "heston --steps 12 --sensitivity spot,v0,xi,rho,kappa",
        "merton --steps 2 --sensitivity spot,jump_mean",
        "local_vol --steps 12 --table volatility=data/volatility_surface.csv --sweep spot=90,110",
        "lorenz96 --steps 100 --paths 4096",
        "reactions --steps 1 --paths 4096",
        "seir --steps 100 --dt 1 --paths 2048 --outputs infections,incidence"}) {
    for (int seed = 0; seed < 5; ++seed, ++runs) {
      const auto result = run_json(arguments + " --seed " + std::to_string(seed));
      BOOST_WARN_MESSAGE(result["warnings"].empty(), arguments << ": " << result["warnings"]);
      warned += result["warnings"].empty() ? 0 : 1;
    }
  }
  BOOST_TEST(warned <= runs / 50);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
