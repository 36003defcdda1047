#include <complex>

#include "core/text.hpp"
#include "support/black_scholes.hpp"
#include "support/diagnostics.hpp"
#include "support/estimate.hpp"
#include "support/long_run.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

namespace truth = black_scholes;

nlohmann::json slopes_of(const std::string& arguments, const std::string& output = "call") {
  return outputs_of(run_json(arguments))[output]["sensitivities"];
}

// Heston's (1993) P1 for the shipped defaults, from the characteristic function of the log return
// in the form of Albrecher et al. (2007).
double heston_delta() {
  using Complex = std::complex<double>;
  constexpr double v0 = 0.04, kappa = 1.5, theta = 0.04, xi = 0.3, rho = -0.7;
  constexpr Complex i{0, 1};
  const auto characteristic = [&](Complex u) {
    const Complex b = kappa - rho * xi * i * u;
    const Complex d = std::sqrt(b * b + xi * xi * (i * u + u * u));
    const Complex g = (b - d) / (b + d);
    const Complex damped = 1.0 - g * std::exp(-d);
    return std::exp(i * u * truth::rate +
                    (kappa * theta * (b - d - 2.0 * std::log(damped / (1.0 - g))) +
                     v0 * (b - d) * (1.0 - std::exp(-d)) / damped) /
                        (xi * xi));
  };
  constexpr double width = 0.01;
  double integral = 0;
  for (int k = 0; k < 30000; ++k) {
    const double u = (k + 0.5) * width;
    integral += width * std::real(characteristic(u - i) / (i * u)) / std::exp(truth::rate);
  }
  return 0.5 + integral / std::numbers::pi;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sensitivities, ScratchFolder)

// A central difference of 1% is off by up to 2e-4 of these values.
BOOST_AUTO_TEST_CASE(black_scholes_greeks_by_both_methods) {
  for (const std::string method : {"pathwise", "differences"}) {
    const auto slopes = slopes_of("gbm --paths 2^20 --steps 3 --sensitivity spot,volatility,rate" +
                                  std::string(method == "pathwise" ? "" : " --differences"));
    for (const auto& [name, value] : {std::pair("spot", truth::delta()),
                                      {"volatility", truth::vega()},
                                      {"rate", truth::rho()}}) {
      check_estimate(slopes[name], value, method == "pathwise" ? 0 : 2e-4 * value);
      BOOST_TEST(slopes[name]["std_error"] < 0.003 * value);
      BOOST_TEST(slopes[name]["method"] == method);
    }
  }
}

BOOST_AUTO_TEST_CASE(hestons_delta) {
  check_estimate(
      slopes_of("heston --paths 2^18 --steps 50 --sensitivity spot --antithetic")["spot"],
      heston_delta(), 3e-4);
}

BOOST_AUTO_TEST_CASE(derivatives_pass_through_prepare_tables_and_chaos) {
  for (const auto& [arguments, output] :
       {std::pair<std::string, std::string>(
            "basket --set spots=90,100,110 --sensitivity correlation,volatilities[1],strike",
            "call"),
        {"local_vol --table volatility=data/volatility_surface.csv --sensitivity spot --set "
         "spot=101 --sweep rate=0.02,0.04",
         "put"},
        {"lorenz96 --sensitivity forcing,noise --outputs state --horizon 0.5", "state.x[3]"}}) {
    const std::string small = arguments + " --paths 200 --steps 30";
    const auto pathwise = slopes_of(small, output);
    const auto differences = slopes_of(small + " --bump 1e-7", output);
    BOOST_TEST(pathwise.size() == (output == "call" ? 5U : output == "put" ? 1U : 2U));
    for (const auto& [name, slope] : pathwise.items()) {
      BOOST_TEST(slope["method"] == "pathwise");
      BOOST_TEST(slope["mean"].get<double>() == differences[name]["mean"].get<double>(),
                 boost::test_tools::tolerance(1e-5));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_derivative_that_the_paths_cannot_give_is_not_passed_off) {
  const std::string singular =
      "basket --steps 1 --set spots=100,100 --set correlation=1 --sensitivity correlation,rate "
      "--pathwise";
  const nlohmann::json json = run_json(singular);
  BOOST_TEST(outputs_of(json)["call"]["sensitivities"]["correlation[0][1]"]["mean"].is_null());
  BOOST_TEST(warns_of(json, "derivative_withheld", "call"));
  // The basket's variance rises by half as much as the correlation.
  check_estimate(slopes_of(replace_all(singular, "--pathwise", ""))["correlation[0][1]"],
                 truth::vega() * 0.2 / 4, 0.02);
  check_estimate(outputs_of(json)["call"]["sensitivities"]["rate"], truth::rho());
  BOOST_TEST(
      contains(run("barrier --steps 1 --set continuous=0 --sensitivity barrier --bump 1e-5").err,
               "few hits: moving barrier"));
}

BOOST_AUTO_TEST_CASE(paths_that_can_jump_get_differences) {
  write_file("rows.csv", "strike\n100\n100\n");
  check_estimate(slopes_of("merton --set jump_intensity=0 --steps 2 --sensitivity spot")["spot"],
                 truth::delta(), 2e-4);
  check_estimate(slopes_of("gbm --path-params rows.csv --replicates 30000 --steps 1 --sensitivity "
                           "spot --antithetic --check-step")["spot"],
                 truth::delta(), 0.01);
  const auto escape = slopes_of("double_well --paths 4096 --sensitivity diffusion --bump 0.1",
                                "passage_time")["diffusion"];
  BOOST_TEST((escape["method"] == "differences" && escape["ci95"][1] < 0));
  BOOST_TEST(contains(run("seir --paths 64 --steps 9 --sensitivity contact_cut").err, "one-sided"));
}

BOOST_AUTO_TEST_CASE(a_users_source_is_differentiated_unchanged) {
  std::filesystem::copy_file(test_file("digital.cpp"), "digital.cpp");
  const std::string arguments = "digital.cpp --steps 2 --paths 2^20 --sensitivity spot";
  const nlohmann::json pathwise = run_json(arguments + " -o r.h5");
  check_estimate(outputs_of(pathwise)["call"]["sensitivities"]["spot"], truth::delta());
  check_estimate(outputs_of(pathwise)["digital"]["sensitivities"]["spot"], truth::digital_delta());
  BOOST_TEST(execute(command("verify", "r.h5 --model digital.cpp")).status == 0);
  check_estimate(slopes_of(arguments + " --differences", "digital")["spot"], truth::digital_delta(),
                 5e-4 * truth::digital_delta());

  write_file("doubles.cpp",
             replace_all(read_file("digital.cpp"), "const Real gain", "const double gain"));
  const Finished fallen_back =
      run(replace_all(arguments, "digital", "doubles") + " --backend cpu --json");
  BOOST_TEST(contains(fallen_back.err, "taking differences"));
  check_estimate(
      outputs_of(nlohmann::json::parse(fallen_back.out))["call"]["sensitivities"]["spot"],
      truth::delta(), 2e-4);
}

BOOST_AUTO_TEST_CASE(a_jump_is_found_where_a_kink_is_not) {
  std::filesystem::copy_file(test_file("payoffs.cpp"), "m.cpp");
  for (const std::string options :
       {"--steps 252 --sensitivity spot", "--steps 10000 --sensitivity volatility,spot",
        "--steps 50 --sensitivity spot --sweep spot=1,100"}) {
    const auto result = run_json("m.cpp --paths 32 --backend cpu --pathwise " + options);
    for (const std::string output : {"asset_or_nothing", "late", "knocked_out", "time_in_range"}) {
      BOOST_TEST(warns_of(result, "output_jumps", output), options << ": " << output);
    }
    BOOST_TEST(!warns_of(result, "output_jumps", "call"));
    BOOST_TEST(!warns_of(result, "output_jumps", "lookback"));
  }
  for (const std::string smooth :
       {"gbm --sensitivity spot,strike,volatility,rate",
        "basket --sensitivity spots,correlation[0][1]", "lorenz96 --sensitivity forcing"}) {
    BOOST_TEST(!contains(run_json(smooth + " --paths 64 --steps 300").dump(), "differences_chosen"),
               smooth);
  }
}

BOOST_AUTO_TEST_CASE(a_built_plugin_has_derivatives_only_on_request) {
  const std::string arguments = "./d.so --backend cpu --steps 1 --sensitivity spot";
  const Words build{"build", test_file("digital.cpp"), "--cpu-only", "-o", "d.so"};
  manypaths(build + Words{"--derivatives"});
  BOOST_TEST(slopes_of(arguments + " -o r.h5")["spot"]["method"] == "pathwise");
  manypaths(build);
  BOOST_TEST(slopes_of(arguments)["spot"]["method"] == "differences");
  check_refused(execute(command("verify", "r.h5 --backend cpu --model ./d.so")), "--derivatives");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
