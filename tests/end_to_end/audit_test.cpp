#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "support/long_run.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

Finished verify(const std::string& arguments) { return execute(command("verify", arguments)); }

void check_differs(const Finished& finished, const std::string& difference) {
  BOOST_TEST(finished.status == 1);
  BOOST_TEST(contains(finished.err, difference), finished.err);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(audit, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_cpu_verifies_the_back_end_under_test) {
  for (const std::string arguments :
       {"basket --params data/basket_g7.toml --sweep correlation[0][1]=0.3,0.4 --independent "
        "--observe-every 9 --keep-paths 40",
        "reactions --params data/enzyme.toml --outputs state --save-state",
        "double_well --no-paths --quantiles 0.5",
        "seir --path-params data/seir_draws.csv --replicates 50 --first-path 100"}) {
    run_json(arguments + " --paths 5000 --steps 20 --force -o r.h5");
    const auto all = nlohmann::json::parse(verify("r.h5 --backend cpu --json").out);
    BOOST_TEST((all["verified"] == true && all["paths_recomputed"] == 5000), all);
    const auto some = nlohmann::json::parse(verify("r.h5 --backend cpu --json --sample 200").out);
    BOOST_TEST((some["verified"] == true && some["paths_recomputed"] > 100 &&
                some["paths_recomputed"] < 1100),
               some);
  }
}

BOOST_AUTO_TEST_CASE(one_changed_bit_or_setting_is_found) {
  run_json("gbm --paths 5000 --steps 20 --quantiles 0.5 -o good.h5");
  run_json("gbm --paths 5000 --steps 20 --no-paths -o bare.h5");
  const auto changed = [](const std::string& file, const std::string& statements) {
    write_file("r.h5", read_file(file));
    tamper("r.h5", statements);
  };
  changed("good.h5", "f['final'][0, 0, 4999] *= 1 + 2**-52");
  check_differs(verify("r.h5"), "for price of path 4999");
  check_differs(verify("r.h5 --sample 64"), "for price of path 4999");
  changed("good.h5", "f['final_quantile'][0, 1, 0] += 1e-9");
  check_differs(verify("r.h5 --all"), "'final_quantile'");
  changed("good.h5", "f['final_mean'][0, 1] += 1e-9");
  check_differs(verify("r.h5 --sample 64"), "'final_mean'");
  changed("good.h5", "f.attrs.modify('seed', 1)");
  check_differs(verify("r.h5 --sample 64"), "path 0");
  changed("bare.h5", "f.attrs.modify('seed', 1)");
  check_differs(verify("r.h5 --sample 64"), "the first 1,024 paths");
}

BOOST_AUTO_TEST_CASE(statistics_that_overflow_verify_on_another_processor) {
  run_json("gbm --paths 3000 --steps 4 --set spot=1e307 --tail-means 0.9 -o r.h5");
  const double tail_mean = ResultReader("r.h5").numbers("final_tail_mean")[0];
  BOOST_TEST((std::isnan(tail_mean) && !std::signbit(tail_mean)));
  tamper("r.h5", "f['final_tail_mean'][0, 0, 0] = -float('nan')");
  BOOST_TEST(verify("r.h5 --all").status == 0);
}

BOOST_AUTO_TEST_CASE(a_file_never_chooses_the_code_that_runs) {
  write_file("mine.cpp", "#include \"gain.hpp\"\n" +
                             replace_all(read_file(test_file("large_state.cpp")),
                                         "in.normal(0) > 0", "in.normal(0) > gain - 1"));
  write_file("gain.hpp", "constexpr double gain = 1;\n");
  run_json("mine.cpp --backend cpu --paths 10 --steps 4 -o r.h5");
  for (const std::string name : {"verify", "resume"}) {
    const std::string arguments =
        name == "resume" ? "r.h5 --backend cpu --paths 20 --quiet" : "r.h5 --backend cpu --quiet";
    check_refused(execute(command(name, arguments)), "name its source or plugin with --model");
    check_refused(execute(command(name, arguments + " --model gbm")),
                  "the model 'gbm' has changed");
    write_file("other.cpp", "#error never compiled\n");
    check_refused(execute(command(name, arguments + " --model other.cpp")),
                  "the model 'other.cpp' has changed");
  }
  write_file("printed.cpp", manypaths({"show", "r.h5", "--source"}).out);
  BOOST_TEST(verify("r.h5 --backend cpu --model printed.cpp").status == 0);
  write_file("gain.hpp", "constexpr double gain = 2;\n");
  check_refused(verify("r.h5 --backend cpu --quiet --model mine.cpp"), "headers");

  run_json("@endings --paths 10 -o e.h5");
  check_refused(
      execute(with_variable("MANYPATHS_PLUGIN_PATH=" + test_file(""), command("verify", "e.h5"))),
      "not a shipped model");
  tamper("e.h5", "f.attrs['model'] = '../../../tests/endings'");
  check_refused(verify("e.h5"), "not a shipped model");
}

BOOST_AUTO_TEST_CASE(show_prints_a_command_that_repeats_the_run) {
  write_file("my params.toml", "spots = [90, 110]\ncorrelation = [[1, 0.3], [0.3, 1]]\n");
  BOOST_TEST(
      execute(run_command("basket --seed random --steps 8 --first-path 5 --sweep strike=90:100:3 "
                          "--tolerance call=0.15 --observe-every 4 -o r.h5") +
              Words{"--params", "my params.toml"})
          .status == 0);
  std::filesystem::remove("my params.toml");
  const std::string line = manypaths({"show", "r.h5", "--command"}).out;
  const Finished repeated =
      execute({"sh", "-c", "PATH=$0:$PATH; " + line, program().parent_path()});
  BOOST_TEST_REQUIRE(repeated.status == 0, line << repeated.err);
  BOOST_TEST(ResultReader("repeat.h5").hash() == ResultReader("r.h5").hash());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
