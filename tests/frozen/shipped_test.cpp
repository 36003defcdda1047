// Released results, shards and killed runs of the shipped models, whose sources may have changed.
#include <boost/test/unit_test.hpp>

#include "core/text.hpp"
#include "support/diagnostics.hpp"
#include "support/long_run.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

struct ReleasedFiles : ScratchFolder {
  ReleasedFiles() {
    BOOST_TEST_REQUIRE(execute({"tar", "-xf", test_file("shipped_1_0.tar.xz")}).status == 0);
  }
};

void must_pass(const Words& line) {
  const Finished finished = execute(line);
  BOOST_TEST_REQUIRE(finished.status == 0, shell_command(line) << ": " << finished.err);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(shipped_1_0, ReleasedFiles)

BOOST_AUTO_TEST_CASE(they_verify_resume_merge_and_extend) {
  const std::string runs = read_file("runs.txt");
  for (const std::string_view line : split(trim(runs), '\n')) {
    const std::string name(split(line, ' ')[0]);
    const std::string arguments(line.substr(name.size()));
    if (name.starts_with("wrong_")) {
      continue;
    }
    BOOST_TEST_INFO_SCOPE(name);
    const std::string released = ResultReader(name + ".h5").hash();
    must_pass(command("verify", name + ".h5 --all"));

    const Finished resumed = execute(command("resume", name + "_killed.h5 --json"));
    BOOST_TEST_REQUIRE(resumed.status == 0, resumed.err);
    BOOST_TEST(nlohmann::json::parse(resumed.out)["resumed_path_steps"] > 0);
    BOOST_TEST(ResultReader(name + "_killed.h5").hash() == released);
    must_pass(command("verify", name + "_killed.h5 --sample 64"));

    run_json(arguments + " --shard 1/2 --force -o new_1.h5");
    for (const std::string& second : {name + "_1.h5", std::string("new_1.h5")}) {
      must_pass({program(), "merge", name + "_0.h5", second, "--force", "-o", "merged.h5"});
      BOOST_TEST(ResultReader("merged.h5").hash() == released);
      must_pass(command("verify", "merged.h5 --sample 64"));
    }

    must_pass(command("resume", name + ".h5 --paths 2200"));
    BOOST_TEST(fingerprint(name + ".h5") ==
               fingerprint_of_run(replace_all(arguments, "2100", "2200")));
  }
}

BOOST_AUTO_TEST_CASE(those_with_wrong_numbers_open_but_are_not_continued) {
  for (const std::string name : {"wrong_heston", "wrong_seir"}) {
    must_pass({program(), "show", name + ".h5"});
    check_refused(execute(command("verify", name + ".h5")), "has been corrected since");
    check_refused(execute(command("resume", name + "_killed.h5")), "has been corrected since");
  }
  run_json("heston --steps 1500 --set xi=1e-13 --outputs call --paths 2100 --shard 1/2 -o new.h5");
  check_refused(manypaths(words("merge wrong_heston_0.h5 new.h5 -o r.h5")), "the model's source");
  run_json(
      "barrier --steps 1500 --set rebate=1 --outputs out_call,hit --paths 2100 --set direction=1 "
      "--shard 1/2 -o up.h5");
  check_refused(manypaths(words("merge barrier_0.h5 up.h5 -o r.h5")), "the model's source");
}

BOOST_AUTO_TEST_CASE(their_notes_get_codes) {
  BOOST_TEST(warns_of(run_json("gbm --steps 2 --initial after_sobol.h5"), "sobol_states"));
}

BOOST_AUTO_TEST_CASE(a_setting_that_a_file_lacks_takes_its_default) {
  const std::string whole = manypaths(words("show merton.h5 --json")).out;
  tamper("merton.h5",
         "[f.attrs.pop(a) for a in 'antithetic bump check_step notes tolerance shard shards "
         "generator fused'.split()]");
  BOOST_TEST(manypaths(words("show merton.h5 --json")).out == whole);
  must_pass(command("verify", "merton.h5 --sample 64"));
  tamper("merton.h5", "del f.attrs['seed']");
  check_refused(manypaths(words("show merton.h5")), "the attribute seed");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
