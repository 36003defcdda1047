#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include <csignal>

#include "support/long_run.hpp"

namespace manypaths::test {
namespace {

// Rank 0 runs the first command, and rank 1 the second.
Words two_ranks(const Words& first, const Words& second) {
  return mpirun(Words{"-n", "1"} + first + Words{":", "-n", "1"} + second);
}

// The command, once it has left its process number in a file.
Words noting_its_process(const Words& line) {
  return Words{"sh", "-c", "echo $$ > pid && exec \"$@\"", "sh"} + line;
}

void check_failed(const Finished& finished, const std::string& cause) {
  BOOST_TEST(finished.status != 0);
  BOOST_TEST(contains(finished.err, cause), finished.err);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ranks, ScratchFolder)

BOOST_AUTO_TEST_CASE(any_number_of_ranks_gives_one_file_with_the_same_bits) {
  const std::string arguments =
      "@endings --paths 50001 --steps 100 --observe-every 30 --set says_failed=40000 --sweep "
      "hazard=0,0.01" +
      everything;
  const std::string straight = fingerprint_of_run(arguments);
  for (const int count : {1, 2, 3, 4}) {
    const Finished finished =
        execute(on_ranks(count, run_command(arguments + "--json --force -o r.h5")));
    BOOST_TEST_REQUIRE(finished.status == 3, finished.err);
    BOOST_TEST(nlohmann::json::parse(finished.out)["ranks"] == count);
    BOOST_TEST(fingerprint("r.h5") == straight);
    BOOST_TEST(files() == Words{"r.h5"});
  }
}

BOOST_AUTO_TEST_CASE(ranks_share_a_random_seed_a_search_and_an_extension) {
  const std::string arguments =
      "gbm --steps 10 --covariance --generator sobol --sensitivity spot --check-step ";
  const Finished searched = execute(two_ranks(
      run_command(arguments + "--tolerance call=0.002 --seed random --json -o r.h5"),
      run_command(arguments + "--tolerance call=0.002 --seed random --backend cpu -o r.h5")));
  BOOST_TEST_REQUIRE(searched.status == 0, searched.err);
  const std::string seeded =
      arguments + "--seed " + nlohmann::json::parse(searched.out)["seed"].dump();
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(seeded + " --tolerance call=0.002"));
  for (int time = 0; time < 2; ++time) {
    BOOST_TEST(execute(on_ranks(3, command("resume", "r.h5 --paths 99999"))).status == 0);
  }
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(seeded + " --paths 99999"));
}

BOOST_AUTO_TEST_CASE(a_rank_that_differs_or_fails_ends_all_with_its_cause) {
  const Words first = run_command("gbm -o r.h5");
  check_failed(execute(two_ranks(first, run_command("gbm -o r.h5 --set rate=0.04"))),
               "rank 1 holds another run than rank 0: the parameter rate is 0.04, not 0.05");
  check_failed(execute(two_ranks(first, run_command("merton -o r.h5"))),
               "the model is merton, not gbm");
  check_failed(execute(two_ranks(first, run_command("absent.so -o r.h5"))), "rank 1: ");
  check_failed(execute(two_ranks(run_command("gbm --paths 0"), first)), "--paths");
  BOOST_TEST(files().empty());
}

BOOST_AUTO_TEST_CASE(a_run_outlives_a_rank_that_dies_hangs_or_is_interrupted) {
  const std::string arguments =
      std::string("gbm --outputs call --batch 2048 ") +
      (on_gpu() ? "--paths 400000 --steps 100000" : "--paths 200000 --steps 2000 --threads 1");
  const std::string straight = fingerprint_of_run(arguments);
  const Words line = with_variable("MANYPATHS_RANK_TIMEOUT=3",
                                   run_command(arguments + " --checkpoint 0.1 --force -o r.h5"));
  int resuming_ranks = 0;
  for (const int signal : {SIGKILL, SIGSTOP, SIGTERM}) {
    Process job(two_ranks(line, noting_its_process(line)));
    wait_until([] { return has_checkpoint("r.h5"); });
    kill(std::stoi(read_file("pid")), signal);
    const Finished finished = job.wait();
    check_failed(finished, signal == SIGSTOP ? "rank 1: silent for 3 s" : "interrupted");
    check_failed(finished, "resume r.h5");
    const Finished resumed = execute(on_ranks(++resuming_ranks, command("resume", "r.h5 --json")));
    BOOST_TEST_REQUIRE(resumed.status == 0, resumed.err);
    BOOST_TEST(nlohmann::json::parse(resumed.out)["resumed_path_steps"] > 0);
    BOOST_TEST(fingerprint("r.h5") == straight);
  }
}

BOOST_AUTO_TEST_CASE(a_batch_script_is_not_taken_for_a_launcher) {
  const Finished finished =
      execute(with_variable("SLURM_NTASKS=4", run_command("gbm --paths 9 --json")));
  BOOST_TEST(nlohmann::json::parse(finished.out)["ranks"] == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
