#include <nlohmann/json.hpp>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/digest.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

std::size_t paths_recorded(const std::string& file) {
  return fs::exists(file) ? static_cast<std::size_t>(ResultReader(file).numbers("progress")[0]) : 0;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(result_files, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_file_holds_what_repeats_the_run) {
  const auto json = run_json("basket --paths 10 --seed random --set spots=90,110 -o r.h5");
  BOOST_TEST(files() == Words{"r.h5"});
  const ResultReader result("r.h5");
  BOOST_TEST(result.labels("output") == (Words{"price[0]", "price[1]", "call", "put"}));
  BOOST_TEST(result.numbers("parameters/spots") == (std::vector{90.0, 110.0}));
  BOOST_TEST(result.numbers("progress")[0] == 10);
  BOOST_TEST(!result.has("stop_step"));
  BOOST_TEST(contains(result.text_attribute("model_source"), "struct Basket"));
  BOOST_TEST(result.text_attribute("model_sha256") ==
             sha256(result.text_attribute("model_source")));
  BOOST_TEST(contains(result.text_attribute("command_line"), "run basket --paths 10"));
  run_json("basket --paths 10 --set spots=90,110 -o again.h5 --seed " + json["seed"].dump());
  BOOST_TEST(ResultReader("again.h5").hash() == result.hash());
  BOOST_TEST(run_json("basket --paths 1 --seed random")["seed"] != json["seed"]);
}

BOOST_AUTO_TEST_CASE(paths_or_statistics_can_be_left_out) {
  run_json("basket --paths 10 --no-paths -o statistics.h5");
  run_json("basket --paths 10 --no-reduce -o paths.h5");
  const ResultReader statistics("statistics.h5");
  const ResultReader paths("paths.h5");
  BOOST_TEST(
      (statistics.has("final_mean") && !statistics.has("final") && !statistics.has("status")));
  BOOST_TEST((!paths.has("final_mean") && paths.has("final") && paths.has("status")));
}

BOOST_AUTO_TEST_CASE(force_replaces_the_file_that_a_link_points_to) {
  write_file("real.h5", "old");
  fs::create_symlink("real.h5", "link.h5");
  run_json("basket --paths 10 -o link.h5 --force");
  BOOST_TEST(fs::is_symlink("link.h5"));
  BOOST_TEST(paths_recorded("real.h5") == 10U);
}

BOOST_AUTO_TEST_CASE(a_kill_leaves_the_old_file_and_a_partial_one_that_tells_the_truth) {
  write_file("r.h5", "precious");
  const std::string model = "basket --steps 20000 --batch 1024 --outputs put ";
  Process process(run_command(model + "--paths 1e7 -o r.h5 --force --checkpoint 0.2"));
  for (int tries = 0; tries < 6000 && paths_recorded("r.h5.partial") == 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  check_refused(run("basket -o r.h5 --force"), "another run is writing");
  process.signal(SIGKILL);
  BOOST_TEST(process.wait().status == 128 + SIGKILL);
  BOOST_TEST(read_file("r.h5") == "precious");

  const std::size_t done = paths_recorded("r.h5.partial");
  BOOST_TEST_REQUIRE(done > 0U);
  std::vector<double> written = ResultReader("r.h5.partial").final("put");
  written.resize(done);
  BOOST_TEST(std::isnan(ResultReader("r.h5.partial").numbers("final_mean")[0]));
  run_json(model + "-o r.h5 --force --paths " + std::to_string(done));
  BOOST_CHECK(ResultReader("r.h5").final("put") == written);
  BOOST_TEST(files() == Words{"r.h5"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
