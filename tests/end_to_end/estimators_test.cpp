#include <fmt/format.h>

#include <manypaths/math/basic.hpp>
#include <numeric>

#include <regex>
#include "core/text.hpp"
#include "support/black_scholes.hpp"
#include "support/estimate.hpp"
#include "support/long_run.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"
#include "support/two_pass.hpp"

namespace manypaths::test {
namespace {

namespace truth = black_scholes;

double gain_of(const nlohmann::json& output) {
  return std::pow(output["plain"]["std_error"].get<double>() / output["std_error"].get<double>(),
                  2);
}

ResultReader result_of(const std::string& arguments) {
  run_json(arguments + " --force -o r.h5");
  return ResultReader("r.h5");
}

double error_of_mean(const std::vector<double>& units) {
  return std::sqrt(two_pass(units).variance / static_cast<double>(units.size()));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(estimators, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_pair_is_a_plain_path_and_its_mirror_image) {
  const std::string arguments = "@last_draws --paths 2050 --steps 7 --first-path 6";
  const std::vector<double> plain = result_of(arguments).final("sum");
  const ResultReader paired = result_of(arguments + " --antithetic");
  const std::vector<double> sums = paired.final("sum");
  const std::vector<double> uniforms = paired.final("uniform[2]");
  for (std::size_t i = 0; i < sums.size(); i += 2) {
    BOOST_TEST_REQUIRE(
        (sums[i] == plain[i] && sums[i + 1] == -plain[i] && uniforms[i] + uniforms[i + 1] == 1));
  }
  BOOST_TEST(paired.text_attribute("estimator") == "antithetic");
  BOOST_TEST(
      outputs_of(run_json(
          "seir --paths 2000 --steps 50 --antithetic"))["infections"]["gains"]["antithetic"] > 1.3);
}

// The mean over the paths that are left is a ratio of sums over the units.
BOOST_AUTO_TEST_CASE(units_that_lost_paths_count_by_what_is_left,
                     *boost::unit_test::tolerance(1e-11)) {
  write_file("model.cpp", new_model("in.dw(0);\n", "in.dw(0); if (s.x > 1) { in.fail(); }\n"));
  std::string rows = "level\n";
  for (int row = 0; row < 500; ++row) {
    rows += fmt::format("{}\n", row % 17 * 0.1);
  }
  write_file("rows.csv", rows);
  for (const auto& [size, options] :
       {std::pair(2, "--antithetic --paths 5000"), {7, "--path-params rows.csv --replicates 7"}}) {
    const auto x =
        outputs_of(run_json(std::string("model.cpp --steps 9 --force -o r.h5 ") + options, 3))["x"];
    const std::vector<double> values = ResultReader("r.h5").final("x");
    double squares = 0;
    double units = 0;
    for (auto unit = values.begin(); unit != values.end(); unit += size) {
      std::vector<double> left;
      std::copy_if(unit, unit + size, std::back_inserter(left), mp::is_finite);
      squares += std::pow(std::reduce(left.begin(), left.end()) -
                              x["mean"].get<double>() * static_cast<double>(left.size()),
                          2);
      units += left.empty() ? 0 : 1;
    }
    BOOST_TEST((x["units"] == units && x["count"] < 0.9 * units * size));
    BOOST_TEST(x["std_error"].get<double>() ==
               std::sqrt(squares * units / (units - 1)) / x["count"].get<double>());
  }
}

BOOST_AUTO_TEST_CASE(error_bars_count_pairs_and_replicates_as_units,
                     *boost::unit_test::tolerance(1e-9)) {
  const auto check = [](const std::string& options, std::size_t units, const auto& unit_of) {
    const ResultReader result =
        result_of("gbm --paths 2500 --steps 5 --outputs call --observe-every 5 " + options);
    const std::vector<double> calls = result.final("call");
    std::vector<std::vector<double>> members(units);
    for (std::size_t path = 0; path < calls.size(); ++path) {
      members[unit_of(path)].push_back(calls[path]);
    }
    std::vector<double> means(units);
    std::ranges::transform(members, means.begin(),
                           [](const auto& values) { return two_pass(values).mean; });
    BOOST_TEST(result.numbers("final_mean")[0] == two_pass(means).mean);
    BOOST_TEST(result.numbers("final_std_error")[0] == error_of_mean(means));
    BOOST_TEST(result.numbers("time_std_error")[1] == error_of_mean(means));
    BOOST_TEST(result.numbers("final_plain_std_error")[0] == error_of_mean(calls));
  };
  check("--antithetic", 1250, [](std::size_t path) { return path / 2; });
  check("--generator sobol", 32, [](std::size_t path) { return path % 32; });
}

BOOST_AUTO_TEST_CASE(the_asian_call_gains_what_is_promised) {
  const std::string asian = "gbm --steps 64 --outputs asian_call ";
  const auto by_sobol = outputs_of(run_json(asian + "--generator sobol"))["asian_call"];
  const auto by_control =
      outputs_of(run_json(asian + fmt::format("--control asian_call=geometric_call:{}",
                                              truth::geometric_call(64))))["asian_call"];
  BOOST_TEST(gain_of(by_sobol) >= 300);
  BOOST_TEST(gain_of(by_control) >= 500);
  check_estimate(by_sobol, by_control["mean"], 4 * by_control["std_error"].get<double>());
}

BOOST_AUTO_TEST_CASE(the_basket_call_gains_what_is_promised) {
  const auto call = outputs_of(run_json("basket --generator sobol --outputs call"))["call"];
  BOOST_TEST(gain_of(call) >= 100);
  check_estimate(call, 8.4910, 5e-5);
}

BOOST_AUTO_TEST_CASE(the_bridge_is_a_brownian_motion_at_any_step_count) {
  for (const int steps : {1, 3, 65, 1025}) {
    const auto outputs = outputs_of(run_json(
        fmt::format("gbm --generator sobol --paths 32768 --check-step --steps {}", steps)));
    check_estimate(outputs["geometric_call"], truth::geometric_call(steps));
    check_estimate(outputs["geometric_call"]["step_difference"],
                   truth::geometric_call(steps) - truth::geometric_call(2 * steps));
    // The last step lies in a short block, and its normals are standard and uncorrelated.
    const auto draws = outputs_of(run_json(fmt::format(
        "@last_draws --generator sobol --paths 8192 --covariance --steps {}", steps + 2)));
    BOOST_TEST(std::abs(draws["normal[4]"]["variance"].get<double>() - 1) <
               4 * std::sqrt(2.0 / 8192));
    BOOST_TEST(std::abs(draws["normal[4]"]["covariance"]["normal[3]"].get<double>()) <
               4 / std::sqrt(8192));
  }
}

BOOST_AUTO_TEST_CASE(controls_match_least_squares_and_survive_redundancy) {
  const std::string arguments =
      fmt::format("gbm --steps 1 --control call=price:{} ", truth::forward());
  const ResultReader result = result_of(arguments);
  const std::vector<double> calls = result.final("call");
  const std::vector<double> prices = result.final("price");
  const auto [mean_price, variance] = two_pass(prices);
  const double slope =
      std::inner_product(calls.begin(), calls.end(), prices.begin(), 0.0, std::plus(),
                         [mean = mean_price](double y, double x) { return y * (x - mean); }) /
      (65535 * variance);
  BOOST_TEST(result.numbers("control_coefficient")[0] == slope, boost::test_tools::tolerance(1e-9));
  BOOST_TEST(result.numbers("final_mean")[1] ==
                 two_pass(calls).mean - slope * (mean_price - truth::forward()),
             boost::test_tools::tolerance(1e-9));

  // With the put too, parity leaves nothing to chance; and with one step the Asian put is the put.
  const double put = truth::call() - truth::spot * (1 - std::exp(-truth::rate));
  const nlohmann::json exact =
      run_json(arguments + fmt::format("--control call=put:{0} --control call=asian_put:{0}", put));
  BOOST_TEST(std::abs(outputs_of(exact)["call"]["mean"].get<double>() - truth::call()) < 1e-9);
  BOOST_TEST(contains(exact["warnings"].dump(), "repeats the others"));
  BOOST_TEST(contains(exact["warnings"].dump(), "no spread in call"));
  BOOST_TEST(run(arguments + "--set strike=20 --tolerance call=1 --paths 8192").status == 4);
  BOOST_TEST(contains(run("gbm --steps 1 --control call=price:100").err, "from its stated mean"));
}

BOOST_AUTO_TEST_CASE(a_sweep_takes_one_mean_only_for_a_control_that_it_leaves_alone) {
  const std::string control = fmt::format(" --control call=price:{}", truth::forward());
  check_estimate(
      run_json("gbm --steps 2 --sweep strike=90,100" + control)["scenarios"][1]["outputs"]["call"],
      truth::call());
  check_refused(run("gbm --steps 2 --sweep spot=50,100" + control), "give one for each");
  check_estimate(run_json(fmt::format(
                     "gbm --steps 2 --sweep spot=50,100 --control call=price:{},{}",
                     truth::forward() / 2, truth::forward()))["scenarios"][1]["outputs"]["call"],
                 truth::call());
}

BOOST_AUTO_TEST_CASE(a_difference_with_almost_no_error_is_printed) {
  // Both calls are always exercised, so they differ by 0.02 exp(-0.05) on every path.
  const std::string table = run("gbm --steps 1 --sweep strike=1,1.02 --outputs call").out;
  const std::regex last_cell(
      R"(difference from first\n.*\n +strike=1\.02 .* -0\.0190245\d* \+- \S+\n)");
  BOOST_TEST(std::regex_search(table, last_cell), table);
}

BOOST_AUTO_TEST_CASE(the_step_check_warns_of_bias_and_leaves_the_run_alone) {
  const std::string arguments = "lorenz96 --steps 50 --horizon 0.5 --paths 4096 --outputs x[0]";
  const nlohmann::json checked = run_json(arguments + " --check-step");
  const auto coarse = outputs_of(run_json(arguments))["x[0]"];
  const auto fine = outputs_of(run_json(replace_all(arguments, "50", "100") + " --seed 1"))["x[0]"];
  BOOST_TEST(outputs_of(checked)["x[0]"]["mean"] == coarse["mean"]);
  check_estimate(outputs_of(checked)["x[0]"]["step_difference"],
                 coarse["mean"].get<double>() - fine["mean"].get<double>(),
                 4 * std::sqrt(2) * fine["std_error"].get<double>());
  BOOST_TEST(contains(run("gbm --steps 4 --check-step").err, "biases asian_call"));
  const nlohmann::json exact = run_json("basket --steps 9 --check-step --paths 2048");
  BOOST_TEST(exact["warnings"].empty());
  BOOST_TEST(outputs_of(exact)["call"]["step_difference"]["std_error"] < 1e-14);
}

BOOST_AUTO_TEST_CASE(they_combine_with_a_tolerance_shards_and_resumes) {
  const std::string arguments = fmt::format(
      "gbm --steps 70 --generator sobol --antithetic --control call=price:{} --sensitivity spot "
      "--check-step --sweep strike=95,105 --quantiles 0.5 ",
      truth::forward());
  const nlohmann::json reached = run_json(arguments + "--tolerance call=0.002 -o r.h5");
  BOOST_TEST((outputs_of(reached)["call"]["std_error"] <= 0.002 && reached["paths"] < 100'000));
  BOOST_TEST(fingerprint("r.h5") ==
             fingerprint_of_run(arguments + "--paths " + reached["paths"].dump()));
  run_json(arguments + "--paths 5001 --shard 0/2 -o a.h5");
  run_json(arguments + "--paths 5001 --shard 1/2 -o b.h5");
  const Finished merged = manypaths({"merge", "a.h5", "b.h5", "-o", "m.h5", "--json"});
  BOOST_TEST(contains(merged.err, "power of two"));
  BOOST_TEST(contains(manypaths({"export", "m.h5"}).out,
                      ",sensitivity_std_error_spot,step_difference_mean,"));
  BOOST_TEST(merged.out == manypaths({"show", "m.h5", "--json"}).out);
  BOOST_TEST(execute(command("resume", "m.h5 --paths 7000")).status == 0);
  BOOST_TEST(fingerprint("m.h5") == fingerprint_of_run(arguments + "--paths 7000"));
  BOOST_TEST(execute(command("verify", "m.h5 --backend cpu")).status == 0);
}

BOOST_AUTO_TEST_CASE(unsound_combinations_are_refused_with_the_reason) {
  run_json("gbm --paths 64 --steps 1 --save-state -o start.h5");
  write_file("rows.csv", "strike\n90\n110\n");
  for (const auto& [arguments, cause] :
       {std::pair("gbm --antithetic --paths 101", "the nearest are 100 and 102"),
        {"gbm --antithetic --path-params rows.csv --replicates 3", "make --replicates even"},
        {"gbm --antithetic --generator curand", "cuRAND's own normals"},
        {"gbm --generator sobol --initial start.h5", "whole paths"},
        {"gbm --generator sobol --path-params rows.csv", "share rows"},
        {"gbm --generator sobol --first-path 2^37", "2^37"},
        {"seir --generator sobol", "seir has 0"},
        {"gbm --check-step --initial start.h5", "both step sizes"},
        {"gbm --check-step --no-reduce", "--no-reduce"},
        {"gbm --control call=price", "OUTPUT=CONTROL:MEAN"},
        {"gbm --control call=call:1", "its own control"},
        {"gbm --control call=prize:1", "did you mean 'price'"},
        {"gbm --control call=price:1,2", "2 means"},
        {"gbm --sensitivity spot --initial start.h5", "given states"},
        {"gbm --sensitivity spto", "did you mean 'spot'"},
        {"gbm --sensitivity average_includes_spot", "whole number"},
        {"gbm --sensitivity strike --path-params rows.csv", "varies in --path-params"},
        {"gbm --differences", "--sensitivity, which is missing"}}) {
    check_refused(run(arguments), cause);
  }
}

BOOST_AUTO_TEST_CASE(comparisons_that_cannot_be_trusted_get_a_warning) {
  const std::string endings =
      "@endings --steps 20 --paths 999 --sweep hazard=0,5e-4 --control steps=x:0,0";
  const std::string failing = run(endings + " --set says_failed=3").err;
  for (const char* part : {"failed in neither", "need not hold among the paths"}) {
    BOOST_TEST((contains(failing, part) && !contains(run(endings).err, part)), part);
  }
  BOOST_TEST(contains(failing, "differs from the first scenario's on fewer than 30 paths"));
  BOOST_TEST(
      contains(run("basket --steps 1 --set spots=1,1e10 --control price[1]=price[0]:1.05127").err,
               "rescale one"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
