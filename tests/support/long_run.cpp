#include "support/long_run.hpp"

#include <nlohmann/json.hpp>

#include <thread>

#include "core/bytes.hpp"
#include "core/clock.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {

std::string fingerprint(const std::string& file) {
  const ResultReader reader(file);
  return reader.hash() +
         sha256(pack(reader.numbers("first_failures")) + pack(reader.numbers("resume/totals")))
             .substr(0, 8);
}

std::string fingerprint_of_run(const std::string& arguments) {
  const TemporaryFolder folder(".");
  const std::string file = folder.path() / "straight.h5";
  const Finished finished = execute(run_command(arguments) + Words{"-o", file});
  if (!std::filesystem::exists(file)) {
    fail("run {} ended with {}: {}", arguments, finished.status, finished.err);
  }
  return fingerprint(file);
}

void wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch waiting; !condition(); std::this_thread::sleep_for(Seconds(0.005))) {
    if (waiting.seconds() > 120) {
      fail("the awaited state never came");
    }
  }
}

bool has_checkpoint(const std::string& file) {
  return std::filesystem::exists(file + ".partial") &&
         ResultReader(file + ".partial").numbers("resume/checkpoint")[0] != 0;
}

Words command(const std::string& name, const std::string& arguments) {
  Words line = run_command(arguments);
  line[1] = name;
  return line;
}

Words with_variable(const std::string& assignment, const Words& command) {
  return Words{"env", assignment} + command;
}

Words with_file_size_limit(std::uintmax_t bytes, const Words& command) {
  return Words{"prlimit", "--fsize=" + std::to_string(bytes)} + command;
}

Words mpirun(const Words& options) {
  return words(
             "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca "
             "pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo") +
         options;
}

Words on_ranks(int ranks, const Words& command) {
  return mpirun(Words{"-n", std::to_string(ranks)} + command);
}

void tamper(const std::string& file, const std::string& statements) {
  const Finished finished =
      execute({python(), "-c",
               "import sys, h5py\nwith h5py.File(sys.argv[1], 'r+') as f: " + statements, file});
  if (finished.status != 0) {
    fail("cannot change {}: {}", file, finished.err);
  }
}

}  // namespace manypaths::test
