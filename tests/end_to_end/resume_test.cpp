#include <nlohmann/json.hpp>

#include <csignal>

#include "support/long_run.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

// Many batches, over a second or more.
std::string long_run() {
  return std::string("gbm --sweep strike=95,105 --outputs price,call --batch 2048 ") +
         (on_gpu() ? "--paths 200001 --steps 100000 --observe-every 25000"
                   : "--paths 60001 --steps 2000 --observe-every 500 --threads 1");
}

Finished stop_at_a_checkpoint(const Words& line, int signal) {
  Process process(line);
  wait_until([] { return has_checkpoint("r.h5"); });
  process.signal(signal);
  return process.wait();
}

nlohmann::json resume(const std::string& arguments, int status = 0) {
  const Finished finished = execute(command("resume", arguments + " --json"));
  BOOST_TEST_REQUIRE(finished.status == status, finished.err);
  return nlohmann::json::parse(finished.out);
}

// Leaves r.h5.partial, with a checkpoint.
void crash(const std::string& arguments) {
  const Finished finished =
      execute(with_variable("FAULT=crash", run_command(arguments + " --checkpoint 0.01 -o r.h5")));
  BOOST_TEST_REQUIRE(finished.status == 1);
  BOOST_TEST(contains(finished.err, on_gpu() ? "illegal memory access" : "the run crashed"),
             finished.err);
  BOOST_TEST(contains(finished.err, "resume r.h5 --model"), finished.err);
  BOOST_TEST_REQUIRE(has_checkpoint("r.h5"));
}

// One batch, with a fault near its last step.
std::string long_paths() {
  return on_gpu() ? "@faulty --paths 1100 --steps 4e6 --observe-every 900000 --set at_step=3900000 "
                    "--set hazard=2e-7"
                  : "@faulty --paths 1100 --steps 3e5 --observe-every 70000 --set at_step=290000 "
                    "--set hazard=2e-6 --threads 1";
}

// A path of long_paths that has not stopped by then.
std::string surviving_path() {
  run_json(long_paths() + " -o all.h5");
  const std::vector<double> status = ResultReader("all.h5").numbers("status");
  fs::remove("all.h5");
  return " --set at_path=" + std::to_string(std::ranges::find(status, 0) - status.begin());
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(resuming, ScratchFolder)

BOOST_AUTO_TEST_CASE(every_signal_leaves_a_run_that_resumes_to_the_same_bits) {
  const std::string straight = fingerprint_of_run(long_run() + everything);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    write_file("r.h5", "precious");
    Process process(run_command(long_run() + everything + "--checkpoint 0.05 --force -o r.h5"));
    // The first checkpoint may hold only what the pilot has found.
    const auto saved_paths = [] { return ResultReader("r.h5.partial").numbers("progress")[0]; };
    wait_until([&] { return has_checkpoint("r.h5") && saved_paths() > 0; });
    process.signal(signal);
    const Finished stopped = process.wait();
    const double saved = saved_paths();
    BOOST_TEST(stopped.status == 128 + signal);
    BOOST_TEST(contains(stopped.err, "resume r.h5") == (signal != SIGKILL), stopped.err);
    BOOST_TEST(read_file("r.h5") == "precious");
    const nlohmann::json resumed =
        resume(signal == SIGINT ? "r.h5 --batch 8192" : "r.h5.partial --threads 3");
    BOOST_TEST(resumed["resumed_path_steps"] >= 2 * saved * resumed["steps"].get<double>());
    BOOST_TEST(fingerprint("r.h5") == straight);
    BOOST_TEST(files() == Words{"r.h5"});
  }
}

BOOST_AUTO_TEST_CASE(a_checkpoint_holds_the_paths_in_flight_for_any_back_end) {
  const std::string arguments = long_paths() + surviving_path() + " --keep-paths 9 --save-state";
  crash(arguments);
  BOOST_TEST(ResultReader("r.h5.partial").numbers("progress")[0] == 0);
  fs::copy_file("r.h5.partial", "cpu.h5.partial");
  BOOST_TEST(resume("r.h5 --model @faulty")["resumed_path_steps"] > 1100 * 1000);
  BOOST_TEST(resume("cpu.h5 --model @faulty --backend cpu --simd scalar")["resumed_path_steps"] >
             0);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
  BOOST_TEST(fingerprint("cpu.h5") == fingerprint("r.h5"));
}

BOOST_AUTO_TEST_CASE(every_leg_of_a_batch_is_saved_in_flight) {
  const std::string arguments =
      std::string(
          "gbm --paths 1000 --generator sobol --antithetic --sensitivity volatility --check-step") +
      (on_gpu() ? " --steps 1000003" : " --steps 30011 --threads 1");
  stop_at_a_checkpoint(run_command(arguments + " --checkpoint 0.05 -o r.h5"), SIGKILL);
  BOOST_TEST(resume("r.h5")["resumed_path_steps"] > 0);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
}

BOOST_AUTO_TEST_CASE(histograms_in_flight_pass_from_the_cpu_to_the_back_end_under_test) {
  const std::string arguments =
      "gbm --paths 16384 --steps 10000 --observe-every 700 --outputs price --quantiles 0.5";
  Process process(run_command(
      arguments + " --backend cpu --threads 1 --batch 16384 --checkpoint 0.05 -o r.h5"));
  // The first checkpoint has only the pilot's histogram grids.
  wait_until([] { return has_checkpoint("r.h5"); });
  const double first = ResultReader("r.h5.partial").numbers("resume/checkpoint")[0];
  wait_until([&] { return ResultReader("r.h5.partial").numbers("resume/checkpoint")[0] != first; });
  process.signal(SIGTERM);
  BOOST_TEST(process.wait().status == 128 + SIGTERM);
  BOOST_TEST(resume("r.h5 --batch 1024")["resumed_path_steps"] > 0);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
}

BOOST_AUTO_TEST_CASE(a_run_resumes_without_its_input_files) {
  run_json("@faulty --paths 40960 --steps 3 --set hazard=0.1 --save-state -o start.h5");
  std::string rows = "hazard\n";
  for (int row = 0; row < 4096; ++row) {
    rows += std::to_string(row % 3) + "e-6\n";
  }
  write_file("rows.csv", rows);
  const std::vector<double> status = ResultReader("start.h5").numbers("status");
  const auto last_running =
      status.rend() - std::ranges::find(status.rbegin(), status.rend(), 0) - 1;
  const std::string arguments =
      "@faulty --initial start.h5 --path-params rows.csv --replicates 10 --batch 1 --set at_step=9 "
      "--set at_path=" +
      std::to_string(last_running) + (on_gpu() ? " --steps 100000" : " --steps 1000 --threads 1") +
      " --covariance";
  const std::string straight = fingerprint_of_run(arguments);
  crash(arguments);
  fs::remove("start.h5");
  fs::remove("rows.csv");
  BOOST_TEST(resume("r.h5 --model @faulty")["resumed_path_steps"] > 0);
  BOOST_TEST(fingerprint("r.h5") == straight);
}

BOOST_AUTO_TEST_CASE(a_search_for_a_tolerance_resumes_and_stops_where_it_would_have) {
  for (const std::string stored : {" --no-paths --quantiles 0.5", " --outputs call"}) {
    const std::string arguments = std::string("gbm --tolerance call=0.04 --batch 1024") +
                                  (on_gpu() ? " --steps 100000" : " --steps 1000 --threads 1") +
                                  stored;
    BOOST_TEST(stop_at_a_checkpoint(run_command(arguments + " --checkpoint 0.2 -o r.h5"), SIGKILL)
                   .status == 128 + SIGKILL);
    resume("r.h5");
    BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
    fs::remove("r.h5");
  }
}

BOOST_AUTO_TEST_CASE(a_finished_run_extends_to_the_bits_of_a_longer_one) {
  const std::string arguments =
      "@endings --steps 70 --observe-every 30 --set says_failed=2100 --set goes_nan=4000 --sweep "
      "hazard=0,0.01" +
      everything;
  const std::string up_to = arguments + "--paths ";
  run_json(up_to + "700 -o r.h5");
  for (const std::string paths : {"2500", "2501", "4096", "9000"}) {
    const nlohmann::json json = resume("r.h5 --model @endings --paths " + paths, 3);
    // The smallest run had a smaller pilot, so its paths are run again.
    BOOST_TEST(
        (json["paths"].dump() == paths && (json["resumed_path_steps"] > 0 || paths == "2500")));
    BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(up_to + paths));
  }
  check_refused(execute(command("resume", "r.h5 --model @endings --paths 10")), "can only grow");
  const std::string before = read_file("r.h5");
  BOOST_TEST(resume("r.h5", 3)["paths"] == 9000);
  BOOST_CHECK(read_file("r.h5") == before);
}

BOOST_AUTO_TEST_CASE(a_missed_tolerance_goes_on_to_a_higher_cap) {
  for (const std::string stored : {"--no-paths --quantiles 0.5", "--outputs call"}) {
    const std::string up_to = "gbm --steps 3 --tolerance call=0.1 " + stored + " --paths ";
    run_json(up_to + "5000 --force -o r.h5", 4);
    BOOST_TEST(resume("r.h5 --paths 9000", 4)["paths"] == 9000);
    for (int call = 0; call < 2; ++call) {
      BOOST_TEST(resume("r.h5 --paths 1e6")["paths"] < 30000);
    }
    BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(up_to + "1e6"));
  }
}

BOOST_AUTO_TEST_CASE(the_old_file_is_safe_until_its_extension_is_whole) {
  const std::string arguments = "@faulty --steps 10 --set at_path=5000";
  run_json(arguments + " --paths 3000 -o r.h5");
  const std::string before = read_file("r.h5");
  BOOST_TEST(
      execute(with_variable("FAULT=crash", command("resume", "r.h5 --model @faulty --paths 6000")))
          .status == 1);
  BOOST_CHECK(read_file("r.h5") == before);
  check_refused(execute(command("resume", "r.h5 --model @faulty --paths 7000")),
                "on its way to 6,000");
  run_json("gbm --paths 9 -o other.h5");
  fs::rename("other.h5", "r.h5");
  check_refused(execute(command("resume", "r.h5 --model @faulty")), "--force");
  write_file("r.h5", before);
  BOOST_TEST(resume("r.h5 --model @faulty")["resumed_path_steps"] == 2048 * 10);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments + " --paths 6000"));
}

BOOST_AUTO_TEST_CASE(a_second_process_is_kept_from_the_file) {
  Process process(run_command("gbm --paths 1e9 --steps 1e5 --no-paths --threads 1 -o r.h5"));
  wait_until([] { return fs::exists("r.h5.partial"); });
  check_refused(execute(command("resume", "r.h5")), "another run is writing");
  check_refused(run("gbm -o r.h5 --force"), "another run is writing");
  process.signal(SIGKILL);
  process.wait();
  check_refused(run("gbm -o r.h5"), "manypaths resume");
  write_file("r.h5", "newer");
  check_refused(execute(command("resume", "r.h5")), "--force");
  check_refused(execute(command("resume", "absent.h5")), "nothing to resume");
}

BOOST_AUTO_TEST_CASE(of_runs_started_together_one_writes_the_file) {
  const std::string arguments = "gbm --paths 20000 --steps 200 --seed ";
  std::vector<std::unique_ptr<Process>> rivals;
  rivals.reserve(4);
  for (int seed = 0; seed < 4; ++seed) {
    rivals.push_back(
        std::make_unique<Process>(run_command(arguments + std::to_string(seed) + " -o r.h5")));
  }
  std::vector<int> statuses;
  std::ranges::transform(rivals, std::back_inserter(statuses),
                         [](auto& rival) { return rival->wait().status; });
  BOOST_TEST_REQUIRE(std::ranges::count(statuses, 2) == 3);
  BOOST_TEST(fingerprint("r.h5") ==
             fingerprint_of_run(arguments +
                                std::to_string(std::ranges::find(statuses, 0) - statuses.begin())));
  BOOST_TEST(files() == Words{"r.h5"});
}

BOOST_AUTO_TEST_CASE(a_write_that_fails_or_a_damaged_checkpoint_loses_no_result) {
  const std::string straight = fingerprint_of_run(long_run());
  stop_at_a_checkpoint(run_command(long_run() + " --checkpoint 0.1 -o r.h5"), SIGKILL);
  const Finished limited = execute(with_file_size_limit(200'000, command("resume", "r.h5")));
  BOOST_TEST(limited.status == 1);
  BOOST_TEST((contains(limited.err, "File too large") && contains(limited.err, "continue with")),
             limited.err);

  std::string bytes = read_file("r.h5.partial");
  bytes[static_cast<std::size_t>(ResultReader("r.h5.partial").numbers("resume/checkpoint")[0]) +
        100] ^= 1;
  write_file("damaged.h5.partial", bytes);
  BOOST_TEST(resume("r.h5")["resumed_path_steps"] > 0);
  BOOST_TEST(contains(execute(command("resume", "damaged.h5")).err, "checkpoint is damaged"));
  BOOST_TEST(fingerprint("r.h5") == straight);
  BOOST_TEST(fingerprint("damaged.h5") == straight);
}

BOOST_AUTO_TEST_CASE(a_run_goes_on_where_its_paths_in_flight_find_no_room) {
  const std::string arguments =
      "gbm --backend cpu --threads 1 --paths 16384 --batch 16384 --steps 10000 --no-paths";
  const Finished cramped =
      execute(with_file_size_limit(300'000, run_command(arguments + " --checkpoint 0.02 -o r.h5")));
  BOOST_TEST_REQUIRE(cramped.status == 0, cramped.err);
  BOOST_TEST(contains(cramped.err, "no room for the paths in flight"));
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
}

BOOST_AUTO_TEST_CASE(a_step_that_never_returns_does_not_hold_up_an_interrupt) {
  const std::string arguments =
      "@faulty --backend cpu --paths 9000 --steps 10 --batch 1024 --set at_path=8000";
  const Finished stopped = stop_at_a_checkpoint(
      with_variable("FAULT=hang", run_command(arguments + " --checkpoint 0.05 -o r.h5")), SIGTERM);
  BOOST_TEST(stopped.status == 128 + SIGTERM);
  BOOST_TEST(contains(stopped.err, "continue with"));
  BOOST_TEST(resume("r.h5 --model @faulty")["resumed_path_steps"] > 0);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
}

BOOST_AUTO_TEST_CASE(a_model_that_exits_or_overflows_its_stack_has_crashed) {
  for (const std::string fault : {"exit", "recurse"}) {
    const Finished finished = execute(with_variable(
        "FAULT=" + fault,
        run_command("@faulty --backend cpu --set at_path=5000 --steps 9 --force -o r.h5")));
    BOOST_TEST(finished.status == 1);
    BOOST_TEST(
        (contains(finished.err, "the run crashed") && contains(finished.err, "continue with")),
        finished.err);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
