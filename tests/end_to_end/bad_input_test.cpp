#include <filesystem>

#include "device/cuda/gpu.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {

namespace fs = std::filesystem;

BOOST_FIXTURE_TEST_SUITE(bad_input, ScratchFolder)

BOOST_AUTO_TEST_CASE(bad_options_get_one_line_and_touch_no_file) {
  write_file("old.h5", "precious");
  const std::pair<const char*, const char*> cases[] = {
      {"baskit", "did you mean 'basket'?"},
      {"basket --pahts 5", "did you mean '--paths'?"},
      {"basket --pat 5", "no option '--pat'"},
      {"basket stray", "does not expect 'stray'"},
      {"basket --paths -1", "--paths is '-1'"},
      {"basket --paths 0", "--paths is '0'"},
      {"basket --paths 2.5", "--paths is '2.5'"},
      {"basket --paths 1 --paths 2", "more than once"},
      {"basket --seed --json", "--seed"},
      {"basket --steps nan", "--steps is 'nan'"},
      {"basket --steps 2e9", "last for 1,431,655,765 steps"},
      {"basket --paths 1e19", "more than 2^64 path-steps"},
      {"basket --first-path 18446744073709551615 --paths 2", "past the last path"},
      {"basket --horizon 0", "--horizon is 0"},
      {"basket --dt inf", "--dt is 'inf'"},
      {"basket --dt 1e308", "range of a double"},
      {"basket --dt 0.1 --horizon 3", "give one of them, and --steps 30"},
      {"basket --set rate=nan", "rate is 'nan'"},
      {"basket --set volatilities=-0.1", "volatilities is -0.1, but must be at least 0"},
      {"basket --set correlation=-0.5", "not positive semi-definite"},
      {"basket --outputs cal", "did you mean 'call'?"},
      {"basket --set spots=1,2 --outputs price[2]", "no output 'price[2]'"},
      {"basket --generator mersenne", "one of philox, curand"},
      {"basket --params-memory shared", "one of global, zero-copy, constant"},
      {"basket --debug", "applies to a model's .cpp source"},
      {"basket --params none.toml", "cannot read 'none.toml'"},
      {"missing.cpp", "cannot read 'missing.cpp'"},
      {"reactions --set initial=1,2,3", "the default of reactants has 8 values"},
      {"basket --threads 0", "--threads is '0'"},
      {"basket --block-size 2048", "--block-size"},
      {"basket --paths 1e15", "use --no-paths"},
  };
  for (const auto& [arguments, cause] : cases) {
    check_refused(run(std::string(arguments) + " -o old.h5 --force"), cause);
  }
  check_refused(manypaths({"run"}), "run needs a MODEL");
  check_refused(manypaths({"rum"}), "did you mean 'run'?");
  check_refused(manypaths({"run", "two\nlines"}), "two\\x0alines");
  BOOST_TEST(files() == Words{"old.h5"});
  BOOST_TEST(read_file("old.h5") == "precious");
}

BOOST_AUTO_TEST_CASE(bad_plugins_are_refused_without_running) {
  check_refused(run("missing.so"), "No such file");
  check_refused(run("./"), "not a regular file");
  write_file("text.so", "not a library");
  check_refused(run("text.so"), "not a shared library");
  check_refused(run("@foreign"), "does not export manypaths_plugin");
  check_refused(run("@other_version"), "interface version 1");
  std::string plugin = read_file(shipped_plugin("basket"));
  for (const std::size_t size :
       {std::size_t{20}, std::size_t{4096}, plugin.size() / 2, plugin.size() - 1}) {
    write_file("cut.so", plugin.substr(0, size));
    check_refused(run("cut.so"), "truncated");
  }
  plugin[18] = 40;  // e_machine: 32-bit Arm
  write_file("arm.so", plugin);
  check_refused(run("arm.so"), "another kind of processor");
}

BOOST_AUTO_TEST_CASE(outputs_that_exist_or_cannot_be_written) {
  write_file("taken.h5", "precious");
  write_file("killed.h5.partial", "precious");
  fs::create_directory("folder");
  check_refused(run("basket -o taken.h5"), "--force");
  check_refused(run("basket -o killed.h5"), "unfinished run");
  check_refused(run("basket -o folder --force"), "it is a folder");
  check_refused(run("basket -o no/such.h5"), "No such file");
  check_refused(run("basket -o taken.h5/below.h5"), "Not a directory");
  check_refused(execute(Words{"prlimit", "--fsize=1000000"} + run_command("basket -o big.h5")),
                "file size limit is 1 MB");
  BOOST_TEST(files() == (Words{"folder", "killed.h5.partial", "taken.h5"}));
  BOOST_TEST(read_file("taken.h5") + read_file("killed.h5.partial") == "preciousprecious");
}

BOOST_AUTO_TEST_CASE(a_result_never_takes_the_place_of_an_input_or_an_outputs_name) {
  for (const std::string inputs :
       {"mine.cpp", "gbm --params mine.cpp", "local_vol --table volatility=./mine.cpp"}) {
    write_file("mine.cpp", "rate = 1");
    check_refused(run(inputs + " -o mine.cpp --force"), "is an input of this run");
    BOOST_TEST(read_file("mine.cpp") == "rate = 1");
  }
  check_refused(run("gbm --output call,put"), "did you mean --outputs call,put?");
}

BOOST_AUTO_TEST_CASE(without_a_gpu_cuda_is_refused_and_auto_says_why) {
  const Words hidden{"env", "CUDA_VISIBLE_DEVICES="};
  check_refused(execute(hidden + run_command("basket --backend cuda -o r.h5")), "needs a GPU, but");
  BOOST_TEST(files().empty());
  const Finished automatic = execute(hidden + run_command("basket --paths 9 --backend auto"));
  BOOST_TEST(automatic.status == 0);
  BOOST_TEST(contains(automatic.err, "running on the CPU, since"));
  if (!built_with_cuda()) {
    check_refused(run("basket --generator curand"), "built without the CUDA toolkit");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
