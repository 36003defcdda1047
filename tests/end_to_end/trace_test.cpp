#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

std::vector<std::string_view> lines(const std::string& text) { return split(trim(text), '\n'); }

// Pastes the command from a run's message about failed paths into a shell.
Finished replay(const std::string& arguments) {
  const std::string message = run(arguments).err;
  const std::string marker = "replay the first with: ";
  BOOST_TEST_REQUIRE(contains(message, marker));
  return execute({"sh", "-c", message.substr(message.find(marker) + marker.size())});
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(trace, ScratchFolder)

BOOST_AUTO_TEST_CASE(the_last_row_is_the_runs_state) {
  for (const std::string model :
       {"lorenz96 --horizon 10", "heston --steps 77", "seir --steps 70", "double_well --dt 0.1"}) {
    BOOST_TEST_REQUIRE(run(model + " --paths 50 --seed 3 --outputs state -o r.h5 --force").status ==
                       0);
    const ResultReader result("r.h5");
    const Finished traced = manypaths(words("trace " + model + " --path 41 --seed 3"));
    const auto header = split(lines(traced.out).front(), ',');
    const auto last = split(lines(traced.out).back(), ',');
    BOOST_TEST(lines(traced.out)[1].starts_with("0,0,"));
    BOOST_TEST(std::to_string(lines(traced.out).size() - 2) == last[0]);
    BOOST_TEST(header.size() == 2 + result.labels("output").size());
    for (std::size_t i = 2; i < header.size(); ++i) {
      BOOST_TEST(std::stod(std::string(last[i])) ==
                 result.final("state." + std::string(header[i]))[41]);
    }
  }
  check_refused(manypaths({"trace", "gbm"}), "needs --path");
}

BOOST_AUTO_TEST_CASE(the_message_about_a_failed_path_replays_it_to_the_exact_step) {
  const std::string model = "@endings --seed random --steps 99 --set hazard=0 --paths 999 ";
  const Finished nan = replay(model + "--set goes_nan=500");
  BOOST_TEST(nan.status == 3);
  BOOST_TEST(contains(nan.err, "path 500 failed at step 10, where x became nan"));
  BOOST_TEST(lines(nan.out).size() == 12U);
  BOOST_TEST(contains(replay(model + "--set says_failed=7").err,
                      "path 7 failed at step 10: the model said so"));
  BOOST_TEST(contains(replay(model + "--set bad_output=7").err,
                      "at step 99: its state is finite, but an output is not"));
  BOOST_TEST(
      contains(replay("@containers --set keys=20 --paths 9").err, "where visits.size became nan"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(debugging, ScratchFolder)

BOOST_AUTO_TEST_CASE(gdb_stops_in_the_step_and_shows_the_state) {
  write_file("model.cpp", new_model());
  const Words trace{program(), "trace", "model.cpp", "--path", "3", "--debug"};
  const Finished traced = execute(trace);
  const Finished debugged =
      execute(Words{"gdb", "-batch", "-nx", "-ex", "set breakpoint pending on", "-ex",
                    "break model.cpp:step if in.step_ == 5", "-ex", "run", "-ex", "print p.sigma",
                    "-ex", "print s.x", "-ex", "print in.path_", "--args"} +
              trace);
  BOOST_TEST_INFO_SCOPE(debugged.out << debugged.err);
  BOOST_TEST(contains(debugged.out, "$1 = 0.5\n"));
  BOOST_TEST(contains(debugged.out,
                      "$2 = " + std::string(split(lines(traced.out)[6], ',')[2].substr(0, 14))));
  BOOST_TEST(contains(debugged.out, "$3 = 3\n"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
