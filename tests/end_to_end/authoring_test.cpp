#include <regex>

#include "device/cpu/processor.hpp"
#include "model/toolchain.hpp"
#include "support/cpu_check.hpp"
#include "support/estimate.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

void check_finding(const Finished& finished, const std::string& pattern) {
  BOOST_TEST(std::regex_search(finished.out, std::regex(pattern)), pattern << " in:\n"
                                                                           << finished.out
                                                                           << finished.err);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(authoring, ScratchFolder)

BOOST_AUTO_TEST_CASE(new_run_check_and_build) {
  BOOST_TEST(manypaths({"new", "decay"}).status == 0);
  check_refused(manypaths({"new", "decay"}), "File exists");
  check_refused(manypaths({"new", "a\"b"}), "must be letters");
  const auto json = run_json("decay.cpp --steps 100");
  BOOST_TEST(json["model"] == "decay");
  check_estimate(outputs_of(json)["x"], 1 - std::pow(0.98, 100));

  const Finished checked = manypaths({"check", "decay.cpp"});
  BOOST_TEST(checked.status == 0);
  check_finding(checked, best_simd() > 0 ? "ok +vectors" : "skipped +vectors");
  check_finding(checked, on_gpu() ? "ok +CPU = GPU" : "(ok|skipped) +CPU = GPU");

  BOOST_TEST(manypaths({"build", "decay.cpp"}).status == 0);
  write_file("notes.so", "precious");
  check_refused(manypaths({"build", "decay.cpp", "-o", "notes.so"}), "is no plugin");
  check_refused(manypaths({"build", "decay.cpp", "-o", "decay.cpp"}), "ends in .so");
  fs::remove("decay.cpp");
  BOOST_TEST(outputs_of(run_json("decay.so --steps 100")) == outputs_of(json));
  BOOST_TEST(files() == (Words{"decay.so", "notes.so"}));
}

BOOST_AUTO_TEST_CASE(a_bare_abs_keeps_its_fraction) {
  write_file("model.cpp", new_model("{.x = s.x,", "{.x = abs(-0.7 * p.level),"));
  BOOST_TEST(outputs_of(run_json("model.cpp --paths 1"))["x"]["mean"] == 0.7);
}

BOOST_AUTO_TEST_CASE(a_model_that_crashes_is_blamed) {
  write_file("model.cpp", new_model("{.x = 0}", "{.x = *static_cast<volatile double*>(nullptr)}"));
  const Finished crashed = run("model.cpp --paths 1 --backend cpu");
  BOOST_TEST((crashed.status == 1 && contains(crashed.err, "crashed")), crashed.err);
}

BOOST_AUTO_TEST_CASE(plugins_are_found_only_where_the_user_says) {
  fs::copy_file(shipped_plugin("gbm"), "mine.so");
  const auto with_path = [](const std::string& path, const std::string& model) {
    return execute(Words{"env", "MANYPATHS_PLUGIN_PATH=" + path} +
                   run_command(model + " --paths 99"));
  };
  check_refused(run("mine"), "no model 'mine'");
  check_refused(with_path(":/nowhere:", "mine"), "no model 'mine'");
  BOOST_TEST(with_path("/nowhere:.:" + fs::current_path().string(), "mine").status == 0);
  fs::rename("mine.so", "gbm.so");
  check_refused(with_path(".", "gbm"), "two plugins have the name 'gbm'");
}

BOOST_AUTO_TEST_CASE(check_catches_libm_failures_and_hidden_state) {
  write_file("stray.cpp", "#include <cmath>\n" + new_model("p.sigma *", "std::exp(s.x / 9) *"));
  const Finished stray = manypaths({"check", "stray.cpp"});
  BOOST_TEST(stray.status == 1);
  check_finding(stray, "FAILED +portable .*libm's exp");
  check_finding(stray, "(slow|skipped) +vectors");
  check_finding(stray, on_gpu() ? "FAILED +CPU = GPU" : "CPU = GPU");

  write_file("unset.cpp", new_model("return {.x = 0};", "Real unset; return {.x = unset + 1};"));
  check_finding(check_on_cpu("unset.cpp --paths 32"), "FAILED +compiler .*uninitialized");
  write_file("hidden.cpp",
             new_model("return {.x = 0};", "static int calls = 0; return {.x = 1.0 * calls++};"));
  check_finding(manypaths({"check", "hidden.cpp", "--paths", "32"}), "FAILED +repeatable");
  check_finding(check_on_cpu("lorenz96 --horizon 500"),
                "FAILED +finite .* trace lorenz96 --path 0");
}

BOOST_AUTO_TEST_CASE(containers_stay_in_registers_by_the_compilers_report,
                     *boost::unit_test::precondition([](auto) {
                       return find_nvcc().has_value();
                     })) {
  check_finding(manypaths({"check", test_file("containers.cpp"), "--steps", "99"}),
                R"(ok +kernel +\d+ registers, 0 bytes of spills and 0 bytes of local memory)");
  check_finding(manypaths({"check", test_file("large_state.cpp"), "--steps", "99"}),
                "slow +kernel .* 2,048 bytes of local memory .* state_in_shared_memory");
}

BOOST_AUTO_TEST_CASE(the_documented_models_build_and_run) {
  int models = 0;
  for (const std::string& block :
       code_blocks("README.md", "cpp") + code_blocks("models.md", "cpp")) {
    BOOST_TEST_INFO_SCOPE(block);
    write_file("example.cpp", block);
    const Finished checked = manypaths({"check", "example.cpp", "--paths", "200"});
    BOOST_TEST(checked.status == 0, checked.out << checked.err);
    ++models;
  }
  BOOST_TEST(models >= 5);
}

BOOST_AUTO_TEST_CASE(the_example_files_run_as_their_comments_say) {
  int examples = 0;
  for (const auto& entry : fs::directory_iterator(test_file(""))) {
    if (entry.path().extension() == ".toml") {
      const std::string text = read_file(entry.path());
      const std::string command(
          split(std::string_view(text).substr(text.find("manypaths run ") + 14), '\n')[0]);
      BOOST_TEST(run_json(command)["failed"] == 0);
      ++examples;
    }
  }
  BOOST_TEST(examples >= 4);
  const auto json =
      run_json("basket --set strike=5 --paths 1 --params " + test_file("basket_g7.toml"));
  BOOST_TEST(json["scenarios"][0]["parameters"]["strike"] == 5);
  BOOST_TEST(json["scenarios"][0]["parameters"]["correlation"][0][6] == 0.71);
}

BOOST_AUTO_TEST_CASE(bash_completes_commands_options_and_models) {
  const auto complete = [](const Words& typed) {
    return execute(Words{"bash", "-c", R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                          _manypaths "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}")",
                         test_file("completion.bash"), program()} +
                   typed)
        .out;
  };
  write_file("hello.cpp", "");
  BOOST_TEST(complete({"de"}) == "describe devices\n");
  BOOST_TEST(complete({"run", "he"}) == "hello.cpp heston\n");
  BOOST_TEST(complete({"run", "gbm", "--out"}) == "--output --outputs\n");
  BOOST_TEST(complete({"run", "gbm", "--backend", "c"}) == "cuda cpu\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
