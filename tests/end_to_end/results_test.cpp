// What a run computes, against independent truths.
#include <manypaths/random/normal.hpp>

#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "support/estimate.hpp"
#include "support/program.hpp"
#include "support/result_reader.hpp"
#include "support/two_pass.hpp"

namespace manypaths::test {

using boost::test_tools::tolerance;

BOOST_FIXTURE_TEST_SUITE(results, ScratchFolder)

BOOST_AUTO_TEST_CASE(draws_are_numbered_by_step_and_slot) {
  constexpr std::uint64_t first = 0xffffffffffffff00;
  run_json("@last_draws --paths 256 --steps 7 --seed 9 -o r.h5 --first-path " +
           std::to_string(first));
  const ResultReader result("r.h5");
  const std::vector<double> normals = result.final("normal[3]");
  const std::vector<double> uniforms = result.final("uniform[1]");
  const mp::Philox philox(9);
  for (std::uint64_t i = 0; i < 256; ++i) {
    // The last step is number 6: its normal 3 is draw 33, and its uniform 1 is draw 19.
    const auto normal_word = philox(mp::counter(first + i, mp::Purpose::normals, 8)).word[1];
    BOOST_TEST_REQUIRE(normals[i] == mp::declared_normal(philox, first + i, 8, 1, normal_word));
    BOOST_TEST_REQUIRE(
        uniforms[i] ==
        mp::uniform_from_word(philox(mp::counter(first + i, mp::Purpose::uniforms, 4)).word[3]));
  }
  BOOST_TEST(result.final("path")[255] == static_cast<double>((first + 255) % 1000000));
  BOOST_TEST(result.final("time")[0] == 7 * (1.0 / 7));
}

BOOST_AUTO_TEST_CASE(the_reduction_matches_a_two_pass_sum_at_a_large_mean) {
  const auto sum = outputs_of(run_json(
      "@last_draws --paths 200001 --steps 1 --dt 0.2 --set offset=1e9 --set scale=1e-3 -o r.h5"))
      ["sum"];
  const std::vector<double> values = ResultReader("r.h5").final("sum");
  const TwoPass truth = two_pass(values);
  BOOST_TEST(sum["mean"].get<double>() == truth.mean, tolerance(2e-16));
  BOOST_TEST(sum["variance"].get<double>() == truth.variance, tolerance(1e-14));
  BOOST_TEST(truth.variance == 1e-6, tolerance(4 * std::sqrt(2 / 2e5)));
  BOOST_TEST(sum["min"].get<double>() == std::ranges::min(values));
  BOOST_TEST(sum["max"].get<double>() == std::ranges::max(values));
  BOOST_TEST(sum["count"].get<int>() == 200001);
}

BOOST_AUTO_TEST_CASE(one_path_has_no_error_bar) {
  const auto call = outputs_of(run_json("basket --paths 1 --steps 1"))["call"];
  BOOST_TEST(
      (call["mean"].is_number() && call["std_error"].is_null() && call["ci95"][0].is_null()));
}

BOOST_AUTO_TEST_CASE(lorenz96_takes_euler_steps) {
  const auto x = outputs_of(run_json("lorenz96 --paths 1 --steps 1 --dt 0.1 --set noise=0"));
  BOOST_TEST(x["x[0]"]["mean"].get<double>() == 8.01 - 0.1 * 0.01, tolerance(1e-14));
  BOOST_TEST(x["x[2]"]["mean"].get<double>() == 8 - 0.1 * 0.01 * 8, tolerance(1e-14));
  BOOST_TEST(x["x[11]"]["mean"].get<double>() == 8 + 0.1 * 0.01 * 8, tolerance(1e-14));
  const auto noisy = outputs_of(run_json("lorenz96 --paths 1e5 --steps 1 --dt 0.04"));
  BOOST_TEST(noisy["x[5]"]["variance"].get<double>() == 0.25 * 0.04,
             tolerance(4 * std::sqrt(2 / 1e5)));
}

BOOST_AUTO_TEST_CASE(stopped_paths_stay_in_the_statistics) {
  const auto json = run_json("@endings --paths 1e5 --steps 150 -o r.h5");
  const double survival = std::pow(0.99, 150);
  check_estimate(outputs_of(json)["stopped"], 1 - survival);
  check_estimate(outputs_of(json)["steps"], (1 - survival) / 0.01);
  BOOST_TEST(contains(json["warnings"].dump(), "had not stopped"));
  const ResultReader result("r.h5");
  BOOST_TEST(result.numbers("stop_step") == result.final("steps"));
  BOOST_TEST(result.numbers("status") == result.final("stopped"));
  BOOST_TEST(std::ranges::count(result.numbers("status"), 1) == json["stopped"].get<int>());
}

BOOST_AUTO_TEST_CASE(failed_paths_are_counted_and_named_and_the_rest_untouched) {
  const std::string model = "@endings --paths 3000 --first-path 100 --steps 100 --set hazard=0 ";
  const std::string faults = "--set says_failed=105 --set goes_nan=1500 --set bad_output=3099 ";
  run_json(model + "-o good.h5");
  const auto json = run_json(model + faults + "--outputs steps,state -o bad.h5", 3);
  BOOST_TEST(
      json["failed_paths"] ==
      R"([{"path": 105, "scenario": 0, "step": 10}, {"path": 1500, "scenario": 0, "step": 64},
                                         {"path": 3099, "scenario": 0, "step": 100}])"_json);
  BOOST_TEST(outputs_of(json)["state.x"]["count"].get<int>() == 2997);
  const std::vector<double> good = ResultReader("good.h5").final("x");
  const std::vector<double> bad = ResultReader("bad.h5").final("state.x");
  const std::vector<double> status = ResultReader("bad.h5").numbers("status");
  for (std::size_t i = 0; i < 3000; ++i) {
    const bool fails = i == 5 || i == 1400 || i == 2999;
    BOOST_TEST_REQUIRE(status[i] == (fails ? 2 : 0));
    BOOST_TEST_REQUIRE(mp::detail::to_bits(bad[i]) ==
                       mp::detail::to_bits(fails ? mp::not_a_number() : good[i]));
  }
  BOOST_TEST(contains(run(model + faults + "--quiet").err, "3 of 3,000 paths failed"));
  BOOST_TEST(contains(run(model + faults + "--no-reduce").err, "path 1500 by step 64"));
}

BOOST_AUTO_TEST_CASE(a_run_in_which_every_path_fails_still_reports) {
  const auto json = run_json("lorenz96 --paths 2000 --horizon 1000", 3);
  BOOST_TEST(json["failed"].get<int>() == 2000);
  BOOST_TEST(outputs_of(json)["x[0]"]["mean"].is_null());
}

BOOST_AUTO_TEST_CASE(extra_draws_never_shift_a_later_step_and_too_many_fail_the_path) {
  const auto plain = outputs_of(run_json("@rejection --paths 50000 --steps 2"));
  check_estimate(plain["radius_squared"], 0.5);
  check_estimate(plain["start"], 0.5);
  BOOST_TEST(outputs_of(run_json("@rejection --paths 50000 --steps 2 --set waste=3")) == plain);
  run_json("@rejection --paths 2 --steps 2 --set waste=1e6");
  BOOST_TEST(run_json("@rejection --paths 2 --steps 2 --set waste=3e6", 3)["failed_paths"][1] ==
             R"({"path": 1, "scenario": 0, "step": 1})"_json);
}

BOOST_AUTO_TEST_CASE(doubtful_error_bars_get_a_warning) {
  const std::string basket = "basket --steps 1 --paths 20000 ";
  BOOST_TEST(run_json(basket)["warnings"].empty());
  BOOST_TEST(contains(run(basket + "--set strike=185").err, "few hits"));
  BOOST_TEST(contains(run(basket + "--set volatilities=3").err, "a single path carries"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
