#include <sched.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "core/limits.hpp"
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

BOOST_AUTO_TEST_CASE(tallies_calendars_and_fields_have_the_same_bits_on_ranks) {
  const std::string arguments =
      "drifter --paths 9000 --times 1D,3D,10D --max-dt 12H --table u=data/current.csv --bins "
      "residence.lon=-2:9:11 ";
  const std::string straight = fingerprint_of_run(arguments);
  BOOST_TEST_REQUIRE(execute(on_ranks(3, run_command(arguments + "--force -o r.h5"))).status == 0);
  BOOST_TEST(fingerprint("r.h5") == straight);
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

BOOST_AUTO_TEST_CASE(a_shell_from_srun_is_one_process) {
  for (const std::string more : {"", " PMIX_RANK=0", " PMI_RANK=0 PMI_SIZE=4"}) {
    const Finished finished =
        execute(words("env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=1" + more) +
                run_command("gbm --paths 999 --steps 1 --json --quiet"));
    BOOST_TEST_REQUIRE((finished.status == 0 && finished.err.empty()), finished.err);
    BOOST_TEST(nlohmann::json::parse(finished.out)["ranks"] == 1);
  }
}

BOOST_AUTO_TEST_CASE(of_tasks_that_mpi_cannot_join_only_the_first_runs) {
  const auto task = [](const std::string& number) {
    return execute(words("env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=" + number) +
                   run_command("gbm --paths 9"));
  };
  BOOST_TEST((task("0").status == 0 && contains(task("0").err, "this one runs alone")));
  check_failed(task("1"), "srun --mpi=pmix");
}

BOOST_AUTO_TEST_CASE(a_launcher_that_gives_only_a_rank_shares_one_job) {
  const Finished finished =
      execute(on_ranks(2, words("env -u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_RANK") +
                              run_command("gbm --steps 1 --json")));
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
  BOOST_TEST(nlohmann::json::parse(finished.out)["ranks"] == 2);
}

BOOST_AUTO_TEST_CASE(a_rank_that_mpi_cannot_join_does_not_run_the_whole_job) {
  for (const std::string variable : {"PMIX_RANK", "PMI_ID", "PALS_RANKID"}) {
    check_failed(execute(words("env OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_plm=isolated "
                               "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self " +
                               variable + "=1") +
                         run_command("gbm --paths 9")),
                 "but MPI joined 1");
  }
}

BOOST_AUTO_TEST_CASE(ranks_that_leave_cores_unused_get_a_note) {
  const Words line = run_command("gbm --paths 9 --backend cpu");
  const auto is_noted = [&](const Words& launched) {
    return contains(execute(launched).err, "--bind-to none");
  };
  BOOST_TEST(is_noted(on_ranks(1, Words{"taskset", "-c", std::to_string(sched_getcpu())} + line)) ==
             (available_cores() > 1));
  BOOST_TEST(!is_noted(line));
}

BOOST_AUTO_TEST_CASE(a_large_message_arrives_whole_among_small_ones) {
  const Finished finished = execute(on_ranks(2, {test_file("large_message")}));
  BOOST_TEST(finished.status == 0, finished.out << finished.err);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
