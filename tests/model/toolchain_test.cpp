// Compilers other than the usual ones, played by scripts.
#include "model/toolchain.hpp"

#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include "support/long_run.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

std::string write_script(const std::string& name, const std::string& body) {
  write_file(name, "#!/bin/sh\n" + body + "\n");
  std::filesystem::permissions(name, std::filesystem::perms::owner_all);
  return std::filesystem::absolute(name);
}

// It knows the cards from Turing to Hopper, and refuses every host compiler.
std::string write_old_nvcc() {
  return write_script("nvcc", R"sh([ "$1" = --list-gpu-code ] && exec printf 'sm_75\nsm_80\nsm_90\n'
echo "$@" >> "$(dirname "$0")/nvcc.log"
echo 'host_config.h:1:2: error: #error -- unsupported GNU version!' >&2
exit 1)sh");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(toolchains, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_card_that_nvcc_does_not_know_gets_ptx_or_nothing) {
  BOOST_TEST(
      NvccAbilities(write_old_nvcc()).supported(words("61-real 80-real 100-real 120-real")) ==
      words("80-real 90-virtual"));
}

BOOST_AUTO_TEST_CASE(an_nvcc_that_does_not_work_leaves_the_cpu_with_the_reason) {
  write_file("m.cpp", new_model());
  const Words variables{"env", "MANYPATHS_NVCC=" + write_old_nvcc(), "MANYPATHS_CXX=g++",
                        program()};
  const Finished built = execute(variables + words("build m.cpp"));
  BOOST_TEST((built.status == 0 && contains(built.err, "unsupported GNU version")), built.err);
  BOOST_TEST(contains(read_file("nvcc.log"), "-ccbin /"));
  run_json("./m.so --paths 9 --backend cpu");
  const Finished finished = execute(variables + words("run m.cpp --paths 9"));
  BOOST_TEST(finished.status == 0, finished.err);
  BOOST_TEST((!on_gpu() || contains(finished.err, "unsupported GNU version")), finished.err);
}

BOOST_AUTO_TEST_CASE(flags_follow_the_models_compiler) {
  write_file("m.cpp", new_model());
  for (const auto& [macro, is_gnu] : {std::pair("__other__", true), {"__clang__", false}}) {
    const std::string compiler =
        write_script(macro, fmt::format(R"sh([ "$1" = -dM ] && echo '#define {} 1'
echo "$@" >> "$0.log"
exec g++ "$@")sh",
                                        macro));
    BOOST_TEST(execute(with_variable("MANYPATHS_CXX=" + compiler,
                                     run_command("m.cpp --paths 9 --backend cpu")))
                   .status == 0);
    BOOST_TEST(contains(read_file(compiler + ".log"), "-ffp-contract=off"));
    BOOST_TEST(contains(read_file(compiler + ".log"), "-fno-tree-vectorize") == is_gnu);
  }
}

BOOST_AUTO_TEST_CASE(a_compile_error_is_reported_while_sigchld_is_ignored) {
  write_file("m.cpp", new_model("MP_STATE(x);", "MP_STATE(x); no_such_type y;"));
  const Finished finished = execute(Words{"env", "--ignore-signal=CHLD"} + run_command("m.cpp"));
  BOOST_TEST((finished.status == 2 && contains(finished.err, "no_such_type")), finished.err);
}

BOOST_AUTO_TEST_CASE(a_table_of_five_axes_is_the_first_error) {
  write_file("m.cpp",
             new_model("MP_STATE(x);", R"(MP_STATE(x); MP_TABLES((u, "t, w, z, y, x", 0, ""));)"));
  BOOST_TEST(contains(run("m.cpp").err, "does not compile: the table u names more than four axes"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
