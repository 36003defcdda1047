// Statistics against the same worked out from the stored paths.
#include <algorithm>

#include "support/estimate.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"
#include "support/two_pass.hpp"

namespace manypaths::test {
namespace {

using boost::test_tools::tolerance;
using Values = std::vector<double>;

// How far the level lies outside the range of ranks that this value has.
double rank_error(const Values& sorted, double value, double level) {
  const auto share = [&](auto at) {
    return static_cast<double>(at - sorted.begin()) / static_cast<double>(sorted.size());
  };
  return std::max({0.0, share(std::ranges::lower_bound(sorted, value)) - level,
                   level - share(std::ranges::upper_bound(sorted, value))});
}

void check_distribution(const std::string& arguments, const std::string& output) {
  BOOST_TEST_INFO_SCOPE(arguments);
  run_json(arguments + " --outputs " + output +
           " --quantiles 0.0001,0.01,0.1,0.37,0.5,0.9,0.99,0.9999 --tail-means 0.01,0.3,0.99 -o "
           "r.h5 --force");
  const ResultReader result("r.h5");
  Values sorted = result.final(output);
  std::ranges::sort(sorted);
  const Values levels = result.numbers("level");
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const bool is_extreme = levels[i] < 0.01 || levels[i] > 0.99;
    BOOST_TEST(rank_error(sorted, result.numbers("final_quantile")[i], levels[i]) <=
                   (is_extreme ? 0.001 : 0.002),
               levels[i]);
  }
  const std::span all(sorted);
  const std::span<double> tails[] = {all.first(all.size() / 100), all.first(all.size() * 3 / 10),
                                     all.last(all.size() / 100)};
  for (std::size_t i = 0; i < 3; ++i) {
    // Within a fifth of the tail mean's own standard error.
    const TwoPass truth = two_pass(tails[i]);
    BOOST_TEST(std::abs(result.numbers("final_tail_mean")[i] - truth.mean) <=
               0.2 * std::sqrt(truth.variance / static_cast<double>(tails[i].size())) +
                   4e-16 * std::abs(truth.mean) + 1e-12);
  }
  const Values edges = result.numbers("final_histogram_edges");
  const Values counts = result.numbers("final_histogram");
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const auto end =
        bin + 1 == counts.size() ? sorted.end() : std::ranges::lower_bound(sorted, edges[bin + 1]);
    BOOST_TEST_REQUIRE(counts[bin] == end - std::ranges::lower_bound(sorted, edges[bin]));
  }
}

// The new model as model.cpp, with this expression of `s` and `at` for its output x.
void write_model_with_output(const std::string& x) {
  write_file("model.cpp", replace_all(new_model("{.x = s.x,", "{.x = " + x + ","),
                                      "Parameters& p, auto&) {", "Parameters& p, auto& at) {"));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(statistics, ScratchFolder)

BOOST_AUTO_TEST_CASE(quantiles_tail_means_and_histograms_of_awkward_outputs) {
  const std::string size = " --paths 3e5 --steps 1";
  check_distribution("gbm --set volatility=1.5" + size, "price");
  check_distribution("@last_draws --dt 0.2 --set offset=1e9 --set scale=1e-3" + size, "sum");
  check_distribution("gbm --set strike=140" + size, "call");
  check_distribution("reactions --horizon 1" + size, "count[0]");
  for (const double quantile : ResultReader("r.h5").numbers("final_quantile")) {
    BOOST_TEST(quantile == std::floor(quantile));
  }
  // Rows in rising order: a pilot of the first ones would miss most of the range.
  std::string rows = "spot\n";
  for (int row = 1; row <= 30000; ++row) {
    rows += std::to_string(row) + "\n";
  }
  write_file("rows.csv", rows);
  check_distribution("gbm --steps 1 --set volatility=0.01 --path-params rows.csv --replicates 2",
                     "price");
}

BOOST_AUTO_TEST_CASE(tails_beyond_the_pilot_stay_within_their_sampling_error) {
  for (const std::string seed : {"1", "2", "20"}) {
    run_json(
        "gbm --set volatility=0.8 --paths 2e6 --steps 1 --outputs price --quantiles 0.99998 "
        "--tail-means 0.00002,0.99998 --force -o r.h5 --seed " +
        seed);
    const ResultReader result("r.h5");
    Values sorted = result.final("price");
    std::ranges::sort(sorted);
    constexpr std::size_t tail = 40;
    BOOST_TEST(rank_error(sorted, result.numbers("final_quantile")[0], 0.99998) * 2e6 <=
               std::sqrt(tail));
    const TwoPass truths[] = {two_pass(std::span(sorted).first(tail)),
                              two_pass(std::span(sorted).last(tail))};
    for (std::size_t i = 0; i < 2; ++i) {
      BOOST_TEST(std::abs(result.numbers("final_tail_mean")[i] - truths[i].mean) <=
                 std::sqrt(truths[i].variance / tail));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_quantile_that_the_pilot_could_not_foresee_is_left_out) {
  write_model_with_output("s.x + (at.path() < 20000 ? 0 : 1e9)");
  const auto json =
      run_json("model.cpp --paths 1e5 --steps 1 --quantiles 0.1,0.5 --tail-means 0.9");
  const auto x = outputs_of(json)["x"];
  BOOST_TEST((x["quantiles"]["0.1"].is_number() && x["quantiles"]["0.5"].is_null() &&
              x["tail_means"]["0.9"].is_null()));
  BOOST_TEST(contains(json["warnings"].dump(),
                      "tail mean of x lies where the run or its pilot saw too few"));
}

BOOST_AUTO_TEST_CASE(a_thin_pilot_still_gives_central_quantiles) {
  write_model_with_output("at.path() % 100 == 0 ? s.x : mp::not_a_number()");
  run_json("model.cpp --paths 1e6 --steps 1 --quantiles 0.25,0.5,0.75 -o r.h5", 3);
  const ResultReader result("r.h5");
  Values sorted = result.final("x");
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < 3; ++i) {
    const double quantile = result.numbers("final_quantile")[i];
    BOOST_TEST(std::isfinite(quantile));
    BOOST_TEST(rank_error(sorted, quantile, 0.25 * static_cast<double>(i + 1)) < 0.02);
  }
}

BOOST_AUTO_TEST_CASE(statistics_over_time_match_the_trajectories) {
  constexpr std::size_t paths = 3000;
  const std::string model =
      "@endings --paths 3000 --steps 205 --dt 0.5 --set says_failed=3 --set hazard=0.005 --outputs "
      "x,steps ";
  run_json(model + "--observe-every 10 --keep-paths 3000 --quantiles 0.25 --batch 1024 -o r.h5", 3);
  const ResultReader result("r.h5");
  const Values times = result.numbers("time");
  BOOST_TEST_REQUIRE(
      (times.size() == 22 && times[0] == 0 && times[20] == 100 && times[21] == 102.5));
  const Values trajectory = result.numbers("trajectory");
  const Values stop_step = result.numbers("stop_step");
  const Values status = result.numbers("status");
  for (std::size_t time = 1; time < times.size(); ++time) {
    Values x(&trajectory[time * paths], &trajectory[time * paths] + paths);
    BOOST_TEST(std::abs(result.numbers("time_mean")[time] - two_pass(x).mean) < 1e-14);
    BOOST_TEST(result.numbers("time_variance")[time] == two_pass(x).variance, tolerance(1e-13));
    BOOST_TEST(result.numbers("time_count")[time] == paths - 1);
    double running = 0;
    for (std::size_t path = 0; path < paths; ++path) {
      running += status[path] == 0 || stop_step[path] > 2 * times[time] ? 1 : 0;
      const double steps = trajectory[(times.size() + time) * paths + path];
      BOOST_TEST_REQUIRE(
          (path == 3 ? std::isnan(steps) : steps == std::min(stop_step[path], 2 * times[time])));
    }
    BOOST_TEST(result.numbers("time_running")[time] == running);
    std::erase_if(x, [](double value) { return std::isnan(value); });
    std::ranges::sort(x);
    BOOST_TEST(rank_error(x, result.numbers("time_quantile")[time], 0.25) <= 0.002);
  }
  BOOST_TEST(result.numbers("time_mean")[21] == result.numbers("final_mean")[0]);
  BOOST_TEST(outputs_of(run_json(model, 3))["x"]["variance"] ==
             result.numbers("final_variance")[0]);
}

BOOST_AUTO_TEST_CASE(only_the_chosen_outputs_are_observed) {
  run_json(
      "gbm --paths 10 --steps 4 --observe-every 2 --observe call --keep-paths 1 --outputs "
      "price,call -o r.h5");
  for (const char* dataset : {"time_mean", "trajectory"}) {
    const Values values = ResultReader("r.h5").numbers(dataset);
    BOOST_TEST((values.size() == 6 && std::isnan(values[2]) && values[3] == 0));
  }
  check_refused(run("gbm --observe-every 2"), "add -o FILE");
  check_refused(run("gbm --quantiles 95"), "between 0 and 1");
  check_refused(run("basket --steps 1e6 --observe-every 1 --quantiles 0.5 -o big.h5"),
                "histograms, and the limit");
}

BOOST_AUTO_TEST_CASE(covariance_holds_at_a_large_mean) {
  const auto json = run_json(
      "@last_draws --paths 50001 --steps 1 --set offset=1e9 --set scale=1e-3 --outputs "
      "sum,normal[0] --covariance -o r.h5");
  const Values sums = ResultReader("r.h5").final("sum");
  const Values normals = ResultReader("r.h5").final("normal[0]");
  const double normal_mean = two_pass(normals).mean;
  long double products = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    products += (sums[i] - 1e9L) * (normals[i] - normal_mean);
  }
  const auto covariance = outputs_of(json)["sum"]["covariance"];
  BOOST_TEST(covariance["normal[0]"].get<double>() == static_cast<double>(products / 50000),
             tolerance(1e-12));
  BOOST_TEST(covariance["sum"] == outputs_of(json)["sum"]["variance"]);
}

BOOST_AUTO_TEST_CASE(a_tolerance_run_equals_a_plain_run_of_its_count) {
  const std::string model = "gbm --steps 2 --sweep strike=90,110 --quantiles 0.5 --force ";
  for (const std::string way : {"", "--no-paths --observe-every 1 ", "--no-paths --batch 2048 "}) {
    const auto json = run_json(model + way + "--tolerance call=0.5% -o until.h5");
    const auto call = json["scenarios"][1]["outputs"]["call"];
    const double relative = call["std_error"].get<double>() / call["mean"].get<double>();
    BOOST_TEST((relative <= 0.005 && relative > 0.005 / std::sqrt(1.3)));
    run_json(model + way + "-o plain.h5 --paths " + json["paths"].dump());
    BOOST_TEST(ResultReader("until.h5").hash() == ResultReader("plain.h5").hash());
    BOOST_TEST(ResultReader("until.h5").numbers("progress")[0] == json["paths"].get<double>());
  }
  const auto never_varies =
      run_json("gbm --steps 1 --set strike=1e6 --tolerance call=1 --paths 30001", 4);
  BOOST_TEST(never_varies["paths"] == 30001);
  BOOST_TEST(contains(never_varies["warnings"].dump(), "not reached"));
  check_refused(run("gbm --tolerance cal=1"), "did you mean 'call'?");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
