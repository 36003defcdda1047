// Whatever happens around a run, its work is kept and no other file takes its name.
#include <fcntl.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "store/hdf5_reader.hpp"
#include "support/long_run.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

const std::string small_run = "gbm --paths 3000 --steps 5 ";

// It lasts long enough for a test to act on it while it is under way.
std::string long_run() {
  return std::string("gbm --outputs call --batch 2048 ") +
         (on_gpu() ? "--paths 400000 --steps 100000 " : "--paths 200000 --steps 2000 --threads 1 ");
}

Words in_shell(const std::string& before, const Words& line, const std::string& after = "") {
  return {"bash", "-c", before + shell_command(line) + after};
}

void flip_a_bit(const std::string& file, const std::string& dataset, h5::Type type) {
  std::uint64_t offset = 0;
  {
    const h5::Reader reader(file);
    offset = reader.offset(dataset, type, reader.numbers<double>(dataset).size());
  }
  std::string bytes = read_file(file);
  bytes[offset + 8] ^= 1;
  write_file(file, bytes);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lost_work, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_closed_standard_stream_harms_nothing) {
  const std::string straight = fingerprint_of_run(small_run);
  for (const std::string closing : {" 2>&-", " >&-", " <&-", " <&- >&- 2>&-"}) {
    BOOST_TEST(
        execute(in_shell("", run_command(small_run + "--backend auto --force -o r.h5"), closing))
                .status == 0,
        closing);
    BOOST_TEST(fingerprint("r.h5") == straight);
  }
  const std::string unread_pipe = "exec 2> >(true); wait $!; ";
  BOOST_TEST(
      execute(in_shell(unread_pipe, run_command(small_run + "--backend auto -o p.h5"))).status ==
      0);
  BOOST_TEST(fingerprint("p.h5") == straight);
}

BOOST_AUTO_TEST_CASE(a_run_publishes_only_its_own_file) {
  Process first(run_command(long_run() + "--checkpoint 0.05 -o r.h5"));
  wait_until([] { return has_checkpoint("r.h5"); });
  first.signal(SIGSTOP);
  run_json(small_run + "-o other.h5");
  check_refused(manypaths(words("export other.h5 -o r.h5.partial --force")),
                "another run is writing");
  check_refused(run(small_run + "-o r.h5.partial --force"), "another run is writing");
  fs::rename("other.h5", "r.h5.partial");
  first.signal(SIGCONT);
  const Finished finished = first.wait();
  BOOST_TEST((finished.status == 1 && contains(finished.err, "this run's result is whole in")),
             finished.err);
  BOOST_TEST_REQUIRE(files().size() == 2U);
  BOOST_TEST(fingerprint(files()[0]) == fingerprint_of_run(long_run()));
  BOOST_TEST(fingerprint("r.h5.partial") == fingerprint_of_run(small_run));
}

BOOST_AUTO_TEST_CASE(a_run_outlives_the_deletion_of_its_partial_file) {
  Process job(run_command(long_run() + "--checkpoint 0.05 -o r.h5"));
  wait_until([] { return has_checkpoint("r.h5"); });
  fs::remove("r.h5.partial");
  BOOST_TEST(job.wait().status == 0);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(long_run()));
}

BOOST_AUTO_TEST_CASE(a_run_outlives_the_renaming_of_its_folder) {
  fs::create_directory("first");
  Process job(run_command(long_run() + "--checkpoint 0.05 -o first/r.h5"));
  wait_until([] { return has_checkpoint("first/r.h5"); });
  fs::rename("first", "second");
  BOOST_TEST(job.wait().status == 0);
  BOOST_TEST(fingerprint("first/r.h5") == fingerprint_of_run(long_run()));
}

BOOST_AUTO_TEST_CASE(the_signals_of_terminals_and_schedulers_save_a_checkpoint) {
  const Words endless =
      run_command("gbm --paths 1e12 --no-paths --checkpoint 0.05 --force -o r.h5");
  for (const int signal : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    fs::remove("r.h5.partial");
    Process job(Words{"env", "--default-signal"} + endless);
    wait_until([] { return has_checkpoint("r.h5"); });
    job.signal(signal);
    const Finished finished = job.wait();
    BOOST_TEST((finished.status == 128 + signal && contains(finished.err, "resume r.h5")),
               finished.err);
  }
  fs::remove("r.h5.partial");
  Process job(Words{"nohup"} + endless);
  wait_until([] { return has_checkpoint("r.h5"); });
  job.signal(SIGHUP);
  job.signal(SIGTERM);
  BOOST_TEST(job.wait().status == 128 + SIGTERM);
}

BOOST_AUTO_TEST_CASE(a_flipped_bit_in_any_paths_data_is_not_copied) {
  run_json("double_well --paths 3000 --steps 2 --dt 0.01 --save-state -o start.h5");
  const std::string arguments = "double_well --steps 4 --keep-paths 3000 --save-state ";
  run_json(arguments + "--initial start.h5 --shard 0/2 -o 0.h5");
  run_json(arguments + "--initial start.h5 --shard 1/2 -o sound.h5");
  for (const auto& [dataset, type] : {std::pair("final", h5::Type::float64),
                                      {"status", h5::Type::int8},
                                      {"stop_step", h5::Type::int64},
                                      {"state", h5::Type::float64},
                                      {"trajectory", h5::Type::float64},
                                      {"initial/state", h5::Type::float64}}) {
    fs::copy_file("sound.h5", "1.h5", fs::copy_options::overwrite_existing);
    flip_a_bit("1.h5", dataset, type);
    check_refused(manypaths(words("merge 0.h5 1.h5 -o r.h5")),
                  std::string("'1.h5' is damaged or was edited: its dataset '") + dataset);
  }
  BOOST_TEST(manypaths(words("merge 0.h5 sound.h5 -o r.h5")).status == 0);

  run_json(small_run + "-o whole.h5");
  flip_a_bit("whole.h5", "final", h5::Type::float64);
  check_refused(execute(command("resume", "whole.h5 --paths 5000")), "the recorded checksum");
  check_refused(manypaths(words("export whole.h5 --what paths")), "the recorded checksum");
  const Finished verified = execute(command("verify", "whole.h5 --sample 1"));
  BOOST_TEST((verified.status == 1 && contains(verified.err, "the recorded checksum")),
             verified.err);
}

BOOST_AUTO_TEST_CASE(a_file_system_without_fallocate_or_exclusive_renames_will_do) {
  const Words line =
      with_variable("ASAN_OPTIONS=verify_asan_link_order=0",
                    with_variable("LD_PRELOAD=" + test_file("cluster_file_system.so"),
                                  run_command(small_run + "-o r.h5")));
  const Finished finished = execute(line);
  BOOST_TEST((finished.status == 0 && contains(finished.err, "fallocate refused")), finished.err);
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(small_run));
}

BOOST_AUTO_TEST_CASE(the_lock_covers_no_data) {
  Process job(run_command("gbm --paths 1e12 --no-paths --checkpoint 0.05 -o r.h5"));
  wait_until([] { return has_checkpoint("r.h5"); });
  const Descriptor file(open("r.h5.partial", O_RDONLY));
  const auto is_locked = [&](off_t length) {
    struct flock lock{};
    lock.l_type = F_RDLCK;
    lock.l_len = length;
    return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  };
  BOOST_TEST((!is_locked(off_t{1} << 50) && is_locked(0)));
}

BOOST_AUTO_TEST_CASE(batches_fit_a_cap_on_memory) {
  const std::string arguments =
      "basket --paths 2e6 --steps 1 --backend cpu --threads 2 --batch 2^21";
  const Finished finished =
      execute(Words{"prlimit", "--as=400000000"} + run_command(arguments + " --json"));
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
  BOOST_TEST(nlohmann::json::parse(finished.out)["scenarios"] == run_json(arguments)["scenarios"]);
  check_refused(execute(Words{"prlimit", "--as=400000000"} +
                        run_command("gbm --backend cpu --observe-every 1 --histograms -o r.h5")),
                "histograms take");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
