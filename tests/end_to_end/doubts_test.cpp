// Runs that could give a wrong number with status 0 give the right one, a warning or a refusal.
#include <boost/test/unit_test.hpp>

#include "support/diagnostics.hpp"
#include "support/estimate.hpp"
#include "support/long_run.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

// A model with one Brownian motion, the parameter `a`, the state `x`, and these members and step.
void write_model(const std::string& members, const std::string& step,
                 const std::string& includes = "") {
  write_file("m.cpp", fmt::format(R"(#include <manypaths/model.hpp>
{}
template <class Real> struct M {{
  MP_PARAMETERS((a, 1, mp::any, ""){});
  MP_STATE(x);
  static constexpr mp::Noise noise{{.brownian = 1}};
  MP_FN static State init(const Parameters&, auto&) {{ return {{}}; }}
  MP_FN static void step(State& s, const Parameters& p, auto& in) {{ {} }}
}};
MP_EXPORT(M, "m");
)",
                                  includes, members, step));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(doubts, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_models_identity_covers_its_own_headers) {
  std::filesystem::create_directory("inner");
  write_file("late.hpp", "#include \"inner/value.hpp\"\n");
  write_file("inner/value.hpp", "constexpr double late = 1;\n");
  write_model("", "s.x += in.dw(0) + (in.time() > 0.9 ? late : 0.0);", "#include \"late.hpp\"");
  const std::string arguments = "m.cpp --paths 2048 --steps 20 ";
  run_json(arguments + "--shard 0/2 -o 0.h5");
  run_json(arguments + "-o whole.h5");
  BOOST_TEST(manypaths(words("show 0.h5 --header inner/value.hpp")).out ==
             read_file("inner/value.hpp"));

  // The same text in another folder is the same model.
  std::filesystem::create_directory("moved");
  BOOST_TEST(execute(words("cp -r m.cpp late.hpp inner moved")).status == 0);
  BOOST_TEST(execute(command("verify", "whole.h5 --model moved/m.cpp")).status == 0);

  write_file("inner/value.hpp", "constexpr double late = 2;\n");
  run_json(arguments + "--shard 1/2 -o 1.h5");
  check_refused(manypaths(words("merge 0.h5 1.h5 -o r.h5")), "the model's own headers");
  check_refused(execute(command("resume", "whole.h5 --paths 4096 --model m.cpp")),
                "the model's own headers");

  write_model("", "s.x += late;", "#include <value.hpp>");
  execute(with_variable("CPLUS_INCLUDE_PATH=" + std::filesystem::absolute("inner").string(),
                        run_command("m.cpp --paths 9 -o found.h5")));
  BOOST_TEST(manypaths(words("show found.h5 --header inner/value.hpp")).out ==
             read_file("inner/value.hpp"));
}

BOOST_AUTO_TEST_CASE(the_summary_says_how_a_table_was_read_and_used) {
  const auto with_table = [](const std::string& text) {
    write_file("v.csv", text);
    return run_json("local_vol --steps 50 --paths 999 --table volatility=v.csv");
  };
  const auto sound = with_table("time,10,100,900\n0,0.4,0.2,0.15\n1,0.4,0.2,0.15\n");
  BOOST_TEST(warning_codes(sound).empty());
  BOOST_TEST(sound["tables"]["volatility"]["axes"][1] ==
             nlohmann::json::parse(R"({"name": "price", "min": 10, "max": 900, "nodes": 3})"));
  BOOST_TEST(contains(
      run("local_vol --steps 1 --table volatility=v.csv").out,
      "table volatility: time 0 to 1 (2 nodes), price 10 to 900 (3 nodes); values 0.15 to 0.4"));
  BOOST_TEST(warning_codes(with_table("time,80%,120%\n0,40%,15%\n1,40%,15%\n")) ==
             Words{"table_beyond_edges"});
  BOOST_TEST(warning_codes(with_table("time,10,900\n0,0.2,0.2\n0.8,0.2,0.2\n")) ==
             Words{"table_beyond_edges"});
  BOOST_TEST(warns_of(with_table("time,0,1e9\n0,40,15\n1,40,15\n"), "table_scale"));
  BOOST_TEST(warning_codes(run_json("local_vol --steps 1")) == Words{"table_default"});
}

BOOST_AUTO_TEST_CASE(a_barrier_keeps_its_direction) {
  const std::string sweep = "barrier --steps 1 --set barrier=120 --sweep spot=115,125 ";
  BOOST_TEST(warns_of(run_json(sweep), "model_warning"));
  const auto up = run_json(sweep + "--set direction=1");
  BOOST_TEST(!warns_of(up, "model_warning"));
  BOOST_TEST(up["scenarios"][1]["outputs"]["out_call"]["max"] == 0);
  check_estimate(up["scenarios"][1]["outputs"]["in_call"], 30.7360);
  write_file("rows.csv", "spot\n85\n95\n");
  BOOST_TEST(warns_of(run_json("barrier --steps 1 --path-params rows.csv"), "model_warning"));
}

BOOST_AUTO_TEST_CASE(a_difference_keeps_clear_of_a_kink_or_allows_for_it) {
  const std::string near =
      "barrier --steps 1 --set barrier=90 --set spot=90.5 --set direction=-1 --outputs out_call "
      "--sensitivity spot ";
  const auto wide = run_json(near + "--bump 0.01");
  BOOST_TEST(warning_codes(wide) == Words{"difference_biased"});
  BOOST_TEST(outputs_of(wide)["out_call"]["sensitivities"]["spot"]["ci95"][1] > 0.9319);
  const auto fine = run_json(near);
  BOOST_TEST(warning_codes(fine).empty());
  check_estimate(outputs_of(fine)["out_call"]["sensitivities"]["spot"], 0.9319);

  write_model("", "s.x += mp::abs(p.a - 1) * (1 + in.dw(0));");
  for (const auto& [value, is_biased] : {std::pair("1", true), {"0.995", false}, {"1.02", false}}) {
    const auto result =
        run_json(std::string("m.cpp --steps 1 --sensitivity a --differences --set a=") + value);
    BOOST_TEST(warns_of(result, "difference_biased") == is_biased, value);
    check_estimate(outputs_of(result)["x"]["sensitivities"]["a"], std::stod(value) < 1 ? -1 : 1);
  }
  BOOST_TEST(contains(run("gbm --steps 1 --set rate=0 --sensitivity rate --differences").out,
                      "where rate is 0, it moves by 0.01"));
}

BOOST_AUTO_TEST_CASE(a_move_that_is_lost_in_rounding_is_widened) {
  const std::string arguments = "gbm --steps 1 --outputs call --differences --sensitivity rate ";
  // Rho at a rate of 0 is 100 N(-0.1).
  check_estimate(
      run_json(arguments + "--sweep rate=0.01,1e-17,0.02")["scenarios"][1]["outputs"]["call"]
                                                          ["sensitivities"]["rate"],
      46.0172);
  check_refused(run(arguments + "--quiet --bump rate=1e-17 --set rate=0"),
                "lost in the outputs' rounding");
  BOOST_TEST(warning_codes(run_json(arguments + "--set rate=1e-8")).empty());
}

BOOST_AUTO_TEST_CASE(a_kink_is_found_in_one_of_many_scenarios) {
  const auto result = run_json(
      "barrier --steps 1 --set direction=-1 --set barrier=90 --sweep spot=100,101,90.5,102,103 "
      "--sweep strike=100:139:40 --paths 8192 --sensitivity spot --outputs out_call");
  for (const auto& scenario : result["scenarios"]) {
    if (scenario["parameters"]["spot"] == 90.5 && scenario["parameters"]["strike"] == 100) {
      check_estimate(scenario["outputs"]["out_call"]["sensitivities"]["spot"], 0.9319);
    }
  }
  BOOST_TEST(contains(result.dump(), "bump_chosen"));
}

// Without noise in the variance the price is Black and Scholes's. The other is by Fourier
// inversion.
BOOST_AUTO_TEST_CASE(heston_holds_at_the_ends_of_its_ranges) {
  for (const auto& [setting, call] : {std::pair("xi=1e-13", 10.4506),
                                      {"xi=1e-16", 10.4506},
                                      {"xi=1e-200", 10.4506},
                                      {"xi=1e-9", 10.4506},
                                      {"xi=0", 10.4506},
                                      {"kappa=0", 10.1422}}) {
    BOOST_TEST_INFO_SCOPE(setting);
    check_estimate(
        outputs_of(run_json(std::string("heston --steps 50 --paths 2e5 --set ") + setting))["call"],
        call);
  }
}

BOOST_AUTO_TEST_CASE(heston_shares_its_noise_between_a_xi_of_0_and_a_small_one) {
  const auto call =
      run_json("heston --steps 20 --sweep xi=0,0.01")["scenarios"][1]["outputs"]["call"];
  BOOST_TEST(call["difference"]["std_error"].get<double>() < call["std_error"].get<double>() / 30);
}

BOOST_AUTO_TEST_CASE(shipped_models_warn_of_steps_that_are_too_long) {
  for (const std::string arguments :
       {"heston --steps 12 --set kappa=12", "heston --steps 1 --set kappa=0.1 --set xi=1",
        "seir --steps 20 --horizon 60", "double_well --steps 100", "lorenz96 --steps 10",
        "seir --dt 1.5 --steps 30 --set intervention_day=30.5 --set contact_cut=0.5"}) {
    BOOST_TEST(
        contains(run(arguments + " --paths 64").err, "warning: " + words(arguments)[0] + ": "),
        arguments);
  }
}

BOOST_AUTO_TEST_CASE(an_intervention_is_not_made_late_by_rounding) {
  const auto result =
      run_json("seir --dt 0.7 --steps 91 --set intervention_day=63 --set contact_cut=1 --paths 99");
  BOOST_TEST(outputs_of(result)["incidence"]["max"] == 0);
  BOOST_TEST(
      outputs_of(run_json(
          "seir --dt 0.7 --steps 90 --set intervention_day=63 --set contact_cut=1 --paths 99"))
          ["incidence"]["mean"] > 0);
}

BOOST_AUTO_TEST_CASE(the_step_check_knows_what_it_cannot_halve) {
  for (const auto& [step, is_valid] : {std::pair("s.x += in.step() == 2 ? in.dw(0) : 0;", false),
                                       {"s.x += in.normal(0);", false},
                                       {"s.x += in.has_reached(0.5) ? in.dw(0) : 0;", true}}) {
    write_model("", step);
    const auto result = run_json("m.cpp --steps 4 --check-step");
    BOOST_TEST(warning_codes(result) == Words(is_valid ? 0 : 1, "step_check_invalid"), step);
  }
}

BOOST_AUTO_TEST_CASE(the_empty_slots_of_a_raw_state_are_warned_of) {
  const std::string arguments = "@lists --steps 9 --paths 999 --outputs ";
  BOOST_TEST(!warns_of(run_json(arguments + "arrivals"), "empty_slots"));
  BOOST_TEST(warns_of(run_json(arguments + "state"), "empty_slots"));
  BOOST_TEST(warning_codes(run_json(arguments + "taken,arrivals.size")).empty());
}

BOOST_AUTO_TEST_CASE(initial_states_that_are_at_rest_or_impossible_are_noticed) {
  run_json("double_well --paths 99 --set diffusion=3 --save-state -o r.h5");
  BOOST_TEST(warns_of(run_json("double_well --initial r.h5 --steps 9"), "all_paths_ended"));
  const auto restarted =
      run_json("double_well --initial r.h5 --steps 9 --restart-stopped -o next.h5");
  BOOST_TEST(!warns_of(restarted, "all_paths_ended"));
  BOOST_TEST(outputs_of(restarted)["passage_time"]["min"] > 20);
  BOOST_TEST(execute(command("verify", "next.h5")).status == 0);

  tamper("r.h5", "f['status'][0, 7] = 0");
  BOOST_TEST(warns_of(run_json("double_well --initial r.h5 --steps 9"), "resampled_states"));

  for (const std::string size : {"-1", "2.5", "41"}) {
    run_json("@lists --steps 3 --paths 9 --save-state --force -o l.h5");
    tamper("l.h5", "f['state'][0, 1, 4] = " + size);
    check_refused(run("@lists --initial l.h5"), "at position 4: arrivals.size is " + size);
  }
}

BOOST_AUTO_TEST_CASE(failed_paths_come_with_their_reason) {
  for (const auto& [arguments, reason] :
       {std::pair("@lists --steps 99 --set chance=1", "the list was full, at its capacity of 40"),
        {"@lists --steps 9 --set mean=-1", "mp::poisson needs a mean"},
        {"@lists --steps 9 --set last_step=4", "the model gave up"},
        {"@lists --steps 9 --set divisor=0", "an output is not: share"},
        {"reactions --set initial=3e6 --set rates=1 --set reactants=1 --set products=0 --steps 1",
         "take more steps"}}) {
    const Finished finished = run(std::string(arguments) + " --paths 2 --json --force -o r.h5");
    BOOST_TEST((finished.status == 3 && contains(finished.err, reason)), finished.err);
    BOOST_TEST(contains(nlohmann::json::parse(finished.out)["failure_reasons"][1].dump(), reason));
    BOOST_TEST(contains(manypaths({"show", "r.h5"}).err, reason));
  }
}

// The manual's definition: the estimate shares its cell with the least value that has the share.
BOOST_AUTO_TEST_CASE(a_quantile_of_few_paths_lies_beside_that_of_the_sorted_paths) {
  const auto result =
      run_json("gbm --steps 1 --paths 100 --quantiles 0.095,0.5 --outputs price -o r.h5");
  std::vector<double> prices = ResultReader("r.h5").final("price");
  std::ranges::sort(prices);
  for (const auto& [level, rank] : {std::pair("0.095", 9), {"0.5", 49}}) {
    const double log_ratio =
        std::log(outputs_of(result)["price"]["quantiles"][level].get<double>() / prices[rank]);
    const double density =
        std::exp(-0.5 * std::pow((std::log(prices[rank] / 100) - 0.03) / 0.2, 2)) / 0.5013;
    BOOST_TEST(std::abs(log_ratio) * density < 0.002);
  }
}

BOOST_AUTO_TEST_CASE(matrices_come_from_csv_and_may_be_rounded) {
  write_file("c.csv", ",A,B,C\nA,1,0.5,0.3\nB,0.5,1,0.2\nC,0.3,0.2,1\n");
  const std::string three = "basket --steps 1 --set spots=100,100,100 ";
  check_estimate(outputs_of(run_json(three + "--set correlation=@c.csv"))["call"], 8.566);
  check_refused(run(three + "--params c.csv"), "--set NAME=@c.csv");
  check_refused(run(three + "--set correlation=@c.csv --force -o c.csv.h5 --set rate=@c.csv"),
                "rate has 3 rows of 3");
  check_refused(run(three + "--set correlation=-0.51"), "its least eigenvalue is -0.02");
  check_estimate(
      outputs_of(run_json("basket --steps 1 --set spots=100,100 --set "
                          "correlation=1,1.0000000000000002;1.0000000000000002,1"))["call"],
      10.4506);
  // These are the cosines between four directions in a plane, so the matrix is singular.
  for (const int digits : {8, 4}) {
    std::string matrix;
    for (const double row : {0.0, 0.8, 1.9, -0.9}) {
      for (const double column : {0.0, 0.8, 1.9, -0.9}) {
        matrix += fmt::format("{:.{}f}{}", std::cos(row - column), digits, column < 0 ? "\n" : ",");
      }
    }
    write_file("c.csv", matrix);
    const auto result =
        run_json("basket --steps 1 --set spots=100,100,100,100 --set correlation=@c.csv");
    check_estimate(outputs_of(result)["call"], 7.09);
    BOOST_TEST(warns_of(result, "model_warning") == (digits == 4));
  }
}

BOOST_AUTO_TEST_CASE(columns_can_be_ignored_by_name) {
  write_file("d.csv", "spot,y_rep.1,y_rep.2,strike\n90,1,a,5\n110,2,b,5\n");
  const std::string rows = "gbm --steps 1 --path-params d.csv ";
  check_refused(run(rows), "--ignore-columns y_rep skips it");
  check_refused(run(rows + "--ignore-columns y_rep,strik"), "has a column 'strik'");
  run_json(rows + "--ignore-columns y_rep,strike -o r.h5");
  BOOST_TEST(ResultReader("r.h5").labels("path_parameters/parameter") == Words{"spot"});
}

BOOST_AUTO_TEST_CASE(parameters_may_be_larger_than_the_stack) {
  write_model(R"(, (field[1200000], 2, mp::any, ""))", "s.x += p.field[1199999];");
  const Finished finished =
      execute(Words{"prlimit", "--stack=1000000:"} + run_command("m.cpp --paths 99 --steps 3"));
  BOOST_TEST((finished.status == 0 && contains(finished.out, "6 to 6")), finished.err);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
