// Scenarios, path parameters, tables and initial states.
#include <random>

#include "support/estimate.hpp"
#include "support/gaussian.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"
#include "support/two_pass.hpp"

namespace manypaths::test {
namespace {

using boost::test_tools::tolerance;
using Values = std::vector<double>;

void in_python(const std::string& statements) {
  const Finished finished = execute({python(), "-c", "import h5py, numpy\n" + statements});
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(inputs, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_scenario_alone_equals_the_scenario_in_a_sweep) {
  const std::string model =
      "gbm --paths 2500 --steps 9 --quantiles 0.3 --tail-means 0.9 --covariance ";
  const auto sweep =
      run_json(model + "--sweep volatility=0.1:0.5:5 --sweep strike=90,100,110,120 -o sweep.h5");
  BOOST_TEST(sweep["scenarios"].size() == 20U);
  const auto alone = run_json(model + "--set volatility=0.5 --set strike=100")["scenarios"][0];
  auto in_sweep = sweep["scenarios"][17];
  for (auto& output : in_sweep["outputs"]) {
    output.erase("difference");
  }
  BOOST_TEST(in_sweep == alone);
  BOOST_TEST(ResultReader("sweep.h5").numbers("volatility")[8] == 0.3);
}

BOOST_AUTO_TEST_CASE(differences_are_paired_unless_the_scenarios_are_independent) {
  write_file("s.csv", "label,spots[1],correlation[0][1]\nbase,100,0.5\n=up,101,0.45\n");
  const std::string model = "basket --set spots=100,100 --paths 20000 --steps 1 --scenarios s.csv ";
  const auto shared = run_json(model + "-o r.h5")["scenarios"][1];
  BOOST_TEST(shared["label"] == "=up");
  BOOST_TEST(shared["parameters"]["correlation"][1][0] == 0.45);
  Values differences = ResultReader("r.h5").final("price[1]", 1);
  const Values base = ResultReader("r.h5").final("price[1]", 0);
  std::ranges::transform(differences, base, differences.begin(), std::minus());
  const auto paired = shared["outputs"]["price[1]"]["difference"];
  BOOST_TEST(paired["mean"].get<double>() == two_pass(differences).mean, tolerance(1e-13));
  BOOST_TEST(paired["std_error"].get<double>() == std::sqrt(two_pass(differences).variance / 20000),
             tolerance(1e-13));
  const auto apart = run_json(model + "--independent")["scenarios"][1]["outputs"]["price[1]"];
  check_estimate(apart["difference"], std::exp(0.05));
  BOOST_TEST(apart["difference"]["std_error"].get<double>() ==
                 std::sqrt(2) * apart["std_error"].get<double>(),
             tolerance(0.03));
}

BOOST_AUTO_TEST_CASE(each_path_takes_its_row_and_the_error_bar_counts_rows) {
  std::string rows = "spot\n";
  std::mt19937 engine(1);  // rows in a pattern would count as correlated
  for (int row = 0; row < 300; ++row) {
    rows += std::to_string(row == 203 ? 71 : 50 + engine() % 100) + "\n";
  }
  write_file("rows.csv", rows);
  for (const int replicates : {1, 7, 1500}) {
    const std::string model = fmt::format(
        "gbm --steps 2 --outputs price --path-params rows.csv --replicates {} --sweep rate=0,0.05 ",
        replicates);
    const auto price = run_json(model + "-o r.h5 --force")["scenarios"][1]["outputs"]["price"];
    const Values prices = ResultReader("r.h5").final("price", 1);
    Values means;
    for (std::size_t row = 0; row < 300; ++row) {
      means.push_back(two_pass(std::span(prices).subspan(row * replicates, replicates)).mean);
    }
    BOOST_TEST((price["units"] == 300 && price["count"] == 300 * replicates));
    BOOST_TEST(price["std_error"].get<double>() == std::sqrt(two_pass(means).variance / 300),
               tolerance(1e-13));
    const auto alone = run_json(
        fmt::format("gbm --steps 2 --set spot=71 --paths 1 --first-path {}", 204 * replicates - 1));
    BOOST_TEST(outputs_of(alone)["price"]["mean"] == prices[204 * replicates - 1]);
    run_json(model + "-o cpu.h5 --force --backend cpu --batch 1 --threads 3");
    BOOST_TEST(ResultReader("cpu.h5").hash() == ResultReader("r.h5").hash());
  }
  check_refused(run("gbm --path-params rows.csv --replicates 7 --paths 100"),
                "the nearest are 98 and 105");
  check_refused(run("gbm --path-params rows.csv --paths 301"), "rows for paths 0 to 299");
  check_refused(run("gbm --path-params rows.csv --sweep spot=1,2"), "spot varies both");
  check_refused(run("gbm --path-params rows.csv --tolerance call=1"), "--tolerance chooses");
  write_file("rows.csv", "spot\n1\n-2\n");
  check_refused(run("gbm --path-params rows.csv"), "rows.csv:3: spot is -2");
}

BOOST_AUTO_TEST_CASE(bad_sweeps_are_refused) {
  check_refused(run("gbm --sweep strik=1,2"), "did you mean 'strike'?");
  check_refused(run("gbm --sweep horizon=1,2"), "--observe-every");
  check_refused(run("local_vol --sweep volatility=1,2"), "--table volatility=FILE");
  check_refused(run("gbm --sweep spot=1,0"), "spot is 0, but must be above 0");
  check_refused(run("gbm --sweep spot=1:2:1"), "the count is '1'");
  check_refused(run("gbm --sweep spot=1,2 --sweep spot=3"), "varied twice");
  check_refused(run("gbm --sweep spot=1:2:300 --sweep rate=0:1:300"), "90,000 scenarios");
  check_refused(run("basket --sweep correlation=0,-0.9"),
                "scenario 1: basket: the correlation matrix");
}

BOOST_AUTO_TEST_CASE(tables_are_linear_inside_and_flat_beyond) {
  write_file(
      "model.cpp",
      replace_all(new_model("{.x = s.x,",
                            "{.x = at.table(curve, p.level) + at.table(surface, p.level, p.rate),"),
                  "Parameters& p, auto&) {", "Parameters& p, auto& at) {"));
  write_file(
      "model.cpp",
      replace_all(read_file("model.cpp"), "MP_STATE(x);",
                  R"(MP_STATE(x); MP_TABLES((curve, "x", 0, ""), (surface, "x, y", 7, ""));)"));
  write_file("curve.csv", "x,y\n0,100\n1,200\n5,0\n");
  write_file("surface.csv", ",1,3\n0,0,2\n4,40,50\n");
  const auto at = [](const std::string& options) {
    Values values;
    const auto json = run_json("model.cpp --paths 1 --steps 1 --sweep level=-1,0.5,2,9 " + options);
    for (const auto& scenario : json["scenarios"]) {
      values.push_back(scenario["outputs"]["x"]["mean"]);
    }
    return values;
  };
  BOOST_TEST(at("--table curve=curve.csv") == (Values{107, 157, 157, 7}));
  BOOST_TEST(at("--table surface=surface.csv") == (Values{1, 6.5, 23, 45}));
  check_refused(run("model.cpp --table curv=curve.csv"), "did you mean 'curve'?");
}

// A volatility that depends on time alone gives Black and Scholes's price at the mean variance.
BOOST_AUTO_TEST_CASE(local_vol_matches_black_and_scholes) {
  write_file("v.csv", "t,50,150\n0,0.1,0.1\n1,0.3,0.3\n");
  double variance = 0;
  for (int step = 0; step < 20; ++step) {
    variance += std::pow(0.1 + 0.01 * step, 2) / 20;
  }
  const double d = (0.05 + variance / 2) / std::sqrt(variance);
  check_estimate(
      outputs_of(run_json("local_vol --table volatility=v.csv --steps 20 --paths 5e5"))["call"],
      static_cast<double>(100 * true_cdf(d) -
                          100 * std::exp(-0.05) * true_cdf(d - std::sqrt(variance))));
}

BOOST_AUTO_TEST_CASE(a_continued_run_equals_one_longer_run) {
  for (const std::string model : {"lorenz96", "@last_draws", "@endings", "seir", "basket"}) {
    const std::string sweep =
        model == "@endings" ? " --sweep hazard=0.01,0.001 --independent " : " ";
    const std::string settings = "--paths 1100 --first-path 7 --dt 0.01 --seed 5 " +
                                 std::string(model == "basket" ? "--set spots=5,6 " : "");
    const auto saving = [&](const std::string& options, const char* file) {
      return run_json(
          fmt::format("{}{}{} --save-state --force -o {}", model, sweep, options, file));
    };
    saving(settings + "--steps 150", "whole.h5");
    saving(settings + "--steps 67 --no-paths", "first.h5");
    const auto rest = saving("--steps 83 --initial first.h5 --batch 1024", "rest.h5");
    BOOST_TEST(ResultReader("rest.h5").hash() == ResultReader("whole.h5").hash(), model);
    BOOST_TEST(!contains(rest["warnings"].dump(), "resampled"));
  }
  check_refused(run("basket --initial first.h5 --dt 0.02"), "step size of 0.01");
  check_refused(run("gbm --initial first.h5"), "3 state numbers of gbm");
}

BOOST_AUTO_TEST_CASE(a_continued_run_notices_inputs_that_are_missing_or_changed) {
  write_file("rows.csv", "spot\n90\n110\n");
  const std::string rows = "--path-params rows.csv ";
  const std::string table = "--table volatility=data/volatility_surface.csv ";
  run_json("local_vol --sweep rate=0,0.1 --steps 2 --save-state -o r.h5 " + rows + table);
  const std::string again = "local_vol --initial r.h5 --steps 2 --sweep ";
  BOOST_TEST(outputs_of(run_json(again + "rate=0,0.1 " + rows)) ==
             outputs_of(run_json(again + "rate=0,0.1 " + rows + table)));
  check_refused(run(again + "rate=0,0.1 " + table), "had --path-params");
  BOOST_TEST(!contains(run(again + "rate=0,0.1 " + rows + table).err, "values of rate"));
  BOOST_TEST(
      contains(run(again + "rate=0.1,0 " + rows + table).err, "values of rate are not those"));
  BOOST_TEST(contains(run("gbm --set spot=1 " + rows).err, "overrides its --set"));
}

BOOST_AUTO_TEST_CASE(a_continued_run_keeps_its_sample_units) {
  write_file("rows.csv", "spot\n90\n110\n");
  const std::string rows = "gbm --dt 0.1 --path-params rows.csv ";
  const std::string units = "--replicates 4 --antithetic ";
  run_json(rows + units + "--steps 2 --save-state -o r.h5");
  check_refused(run(rows + "--initial r.h5 --replicates 4"), "had --antithetic");
  check_refused(run(rows + "--initial r.h5 --replicates 8 --antithetic"), "had --replicates 4");
  BOOST_TEST(outputs_of(run_json(rows + units + "--initial r.h5 --steps 3")) ==
             outputs_of(run_json(rows + units + "--steps 5")));
}

BOOST_AUTO_TEST_CASE(states_can_be_reordered_or_resampled) {
  run_json("gbm --paths 50 --steps 5 --save-state -o r.h5");
  const Values before = ResultReader("r.h5").final("price");
  const auto continued = [] {
    return run_json(
        "gbm --initial r.h5 --steps 1 --observe-every 1 --keep-paths 99 --quantiles 0.5 -o next.h5 "
        "--force");
  };
  in_python("with h5py.File('r.h5', 'r+') as f: f['state'][:] = f['state'][:][..., ::-1]");
  BOOST_TEST(!contains(continued()["warnings"].dump(), "resampled"));
  BOOST_TEST(ResultReader("next.h5").numbers("trajectory")[0] == before[49]);
  BOOST_TEST(ResultReader("next.h5").numbers("time_step") == (Values{5, 6}));
  in_python("with h5py.File('r.h5', 'r+') as f: f['state'][:] = f['state'][:][..., [0] * 50]");
  BOOST_TEST(contains(continued()["warnings"].dump(), "resampled"));
  run_json("gbm --initial r.h5 --steps 1 --save-state -o second.h5");
  const std::string third = run("gbm --initial second.h5 --steps 1 --set rate=0").err;
  BOOST_TEST((contains(third, "resampled") && contains(third, "values of rate are not those")));
  BOOST_TEST(ResultReader("next.h5").final("price")[0] !=
             ResultReader("next.h5").final("price")[1]);

  in_python("with h5py.File('own.h5', 'w') as f: f['state'] = numpy.array([[-2.0, 0.5, 3.0]])");
  write_file("own.csv", "X\n-2\n0.5\n3\n");
  const auto from_csv = outputs_of(run_json("double_well --steps 1 --dt 1e-9 --initial own.csv"));
  BOOST_TEST(from_csv["x"]["mean"].get<double>() == 0.5, tolerance(1e-3));
  BOOST_TEST(outputs_of(run_json("double_well --steps 1 --dt 1e-9 --initial own.h5")) == from_csv);
  BOOST_TEST(contains(run("double_well --initial own.csv").err, "give a --seed"));
  BOOST_TEST(!contains(run("double_well --initial own.csv --seed 0").err, "give a --seed"));
  write_file("own.csv", "log_return\n0\n");
  check_refused(run("heston --initial own.csv"), "has no column 'variance'");
}

BOOST_AUTO_TEST_CASE(a_failed_path_of_a_scenario_can_be_replayed) {
  const std::string message =
      run("@endings --set hazard=0 --steps 99 --paths 99 --sweep goes_nan=-1,42 --independent").err;
  BOOST_TEST(contains(message, "path 42 of scenario 1 by step 64"));
  BOOST_TEST(contains(execute({"sh", "-c", message.substr(message.find("with: ") + 6)}).err,
                      "failed at step 10"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
