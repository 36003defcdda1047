#include <boost/test/unit_test.hpp>

#include "support/estimate.hpp"
#include "support/long_run.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

void copy_here(const Words& names) {
  for (const std::string& name : names) {
    std::filesystem::copy_file(test_file(name), name);
  }
}

// Later versions may add keys, and reword warnings.
void check_holds(const nlohmann::json& now, const nlohmann::json& then) {
  const nlohmann::json entries = now.flatten();
  const nlohmann::json wanted = then.flatten();
  for (const auto& [key, value] : wanted.items()) {
    BOOST_TEST((entries.contains(key) && (key.starts_with("/warnings/") || entries[key] == value)),
               key);
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(frozen, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_result_opens_verifies_and_extends) {
  copy_here({"model_1_0.cpp", "result_1_0.h5"});
  check_holds(nlohmann::json::parse(manypaths({"show", "result_1_0.h5", "--json"}).out),
              nlohmann::json::parse(read_file(test_file("result_1_0.json"))));
  BOOST_TEST(manypaths({"export", "result_1_0.h5", "-o", "r.csv"}).status == 0);
  for (const auto& [name, options] :
       {std::pair("verify", "--all"), {"resume", "--paths 1500"}, {"verify", "--all"}}) {
    const Finished finished =
        execute(command(name, std::string("result_1_0.h5 --model model_1_0.cpp ") + options));
    BOOST_TEST(finished.status == 0, name << ": " << finished.err);
  }
}

BOOST_AUTO_TEST_CASE(a_killed_run_resumes_from_its_paths_in_flight) {
  copy_here({"model_1_0.cpp", "killed_1_0.h5.partial"});
  const Finished finished =
      execute(command("resume", "killed_1_0.h5 --model model_1_0.cpp --json"));
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
  BOOST_TEST(nlohmann::json::parse(finished.out)["resumed_path_steps"] == 19751953);
  BOOST_TEST(ResultReader("killed_1_0.h5").hash() == "adedd9aeccf6166a");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
