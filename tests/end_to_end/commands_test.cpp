#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include <regex>

#include "core/text.hpp"
#include "support/program.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(commands, ScratchFolder)

BOOST_AUTO_TEST_CASE(run_prints_a_rounded_table_and_no_bar_off_a_terminal) {
  const Finished finished = run("basket --steps 2");
  BOOST_TEST(finished.err == "");
  BOOST_TEST(contains(finished.out, "65,536 paths of 2 steps"));
  const std::regex row(R"(call +8\.\d{3} +0\.04\d +8\.\d{3} to 8\.\d{3} +1\d\.\d +0 +\d+\.\d\n)");
  BOOST_TEST(std::regex_search(finished.out, row), finished.out);
  BOOST_TEST(files().empty());
}

BOOST_AUTO_TEST_CASE(a_terminal_gets_a_progress_bar) {
  // The run would take days; it is ended once the bar has shown.
  const std::string command = shell_command(run_command("basket --paths 1e13"));
  const Finished shown =
      execute({"sh", "-c", R"(script -qfec "$0" log >/dev/null & for i in $(seq 600); do
                      grep -qs left log && break; sleep 0.1; done; kill $!; wait; cat log)",
               "exec " + command});
  BOOST_TEST(std::regex_search(shown.out, std::regex(R"(\] +0% .* path-steps/s .* left)")),
             shown.out);
}

BOOST_AUTO_TEST_CASE(json_has_the_keys_of_the_contract) {
  const auto json = run_json("basket --paths 1e3 --steps 4 --set strike=95");
  BOOST_TEST(json.at("model") == "basket");
  BOOST_TEST(json.at("backend") == (on_gpu() ? "cuda" : "cpu"));
  BOOST_TEST((json.at("paths") == 1000 && json.at("steps") == 4 && json.at("seed") == 0));
  BOOST_TEST(json.at("path_steps_per_second") == 4000 / json.at("simulate_seconds").get<double>());
  BOOST_TEST(json.at("wall_seconds").is_number());
  BOOST_TEST(json.at("scenarios").at(0).at("parameters").at("strike") == 95);
}

BOOST_AUTO_TEST_CASE(list_describe_and_devices) {
  BOOST_TEST(contains(manypaths({"list"}).out, "lorenz96"));
  BOOST_TEST(contains(manypaths({"devices"}).out, "core"));
  const std::string basket = manypaths({"describe", "basket"}).out;
  for (const char* part :
       {"correlation[assets][assets]", "above 0", "log_return[assets]", "call, put"}) {
    BOOST_TEST(contains(basket, part), part);
  }
  const auto json = nlohmann::json::parse(manypaths({"describe", "lorenz96", "--json"}).out);
  BOOST_TEST(json.at("parameters").at("forcing").at("default") == 8);
  BOOST_TEST(json.at("parameters").at("noise").at("min") == 0);
  BOOST_TEST(json.at("parameters").at("noise").at("max").is_null());
  BOOST_TEST(json.at("outputs").at("x").at("shape").dump() == "[12]");
}

BOOST_AUTO_TEST_CASE(every_command_has_help_with_an_example) {
  const std::string overview = manypaths({"--help"}).out;
  const std::regex entry(R"(\n  ([a-z]+) )");
  int commands = 0;
  for (std::sregex_iterator match(overview.begin(), overview.end(), entry), end; match != end;
       ++match) {
    const std::string name = (*match)[1];
    BOOST_TEST(contains(manypaths({name, "--help"}).out, "Example: manypaths " + name));
    ++commands;
  }
  BOOST_TEST(commands == 16);
}

BOOST_AUTO_TEST_CASE(every_command_does_its_job) {
  const std::string shard = "run ./mine.so --backend cpu --paths 4096 --steps 4 --shard ";
  const std::vector<std::pair<std::string, std::string>> jobs{
      {"list", "lorenz96"},
      {"devices", "core"},
      {"new mine", "Wrote mine.cpp"},
      {"check mine.cpp", "ok       repeatable"},
      {"build mine.cpp --cpu-only -o mine.so", "mine.so"},
      {"describe ./mine.so", "Parameter"},
      {"trace ./mine.so --path 0 --steps 4", "\n4,1,"},
      {shard + "0/2 -o a.h5", "2,048 paths of 4 steps"},
      {shard + "1/2 -o b.h5", "2,048 paths of 4 steps"},
      {"merge a.h5 b.h5 -o r.h5", "4,096 paths of 4 steps"},
      {"resume r.h5 --model ./mine.so --backend cpu --paths 5000", "5,000 paths of 4 steps"},
      {"verify r.h5 --model ./mine.so --backend cpu", "the same bits"},
      {"show r.h5", "5,000 paths of 4 steps"},
      {"export r.h5 --what paths", "\n0,4999,0,"}};
  for (const auto& [command, expected] : jobs) {
    const Finished finished = manypaths(words(command));
    BOOST_TEST((finished.status == 0 && contains(finished.out, expected)), command << "\n"
                                                                                   << finished.out
                                                                                   << finished.err);
  }
  // The analysis suite has the plots themselves, which need matplotlib.
  BOOST_TEST(contains(manypaths(words("plot r.h5 --kind pie -o r.png")).err, "histogram"));
}

BOOST_AUTO_TEST_CASE(a_full_standard_output_is_an_error) {
  BOOST_TEST(execute({"sh", "-c", R"("$0" list >/dev/full)", program()}).status == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
