#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "support/long_run.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

Words run_shards(const std::string& arguments, int shards) {
  Words names;
  for (int shard = shards - 1; shard >= 0; --shard) {
    names.push_back(fmt::format("{}-of-{}.h5", shard, shards));
    run(fmt::format("{} --shard {}/{} --force -o {}", arguments, shard, shards, names.back()));
  }
  return names;
}

Finished merge(const Words& files) {
  return manypaths(Words{"merge", "--force", "-o", "r.h5"} + files);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(shards, ScratchFolder)

BOOST_AUTO_TEST_CASE(merged_shards_are_the_whole_run) {
  const std::string arguments =
      "@endings --paths 11111 --first-path 7 --steps 70 --observe-every 30 --observe x --set "
      "says_failed=9000 --sweep hazard=0,0.01" +
      everything;
  const std::string straight = fingerprint_of_run(arguments);
  for (const int count : {1, 3, 11}) {
    const Finished merged = merge(run_shards(arguments, count));
    BOOST_TEST((merged.status == 3 && contains(merged.err, "path 9000")), merged.err);
    BOOST_TEST(fingerprint("r.h5") == straight);
  }
  BOOST_TEST(execute(command("verify", "2-of-3.h5 --model @endings")).status == 0);
  execute(command("resume", "r.h5 --model @endings --paths 13000"));
  BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(replace_all(arguments, "11111", "13000")));
}

BOOST_AUTO_TEST_CASE(shards_carry_their_inputs_and_keep_rows_whole) {
  run_json("seir --paths 6000 --steps 3 --save-state -o start.h5");
  for (const std::string arguments : {"seir --initial start.h5 --path-params data/seir_draws.csv "
                                      "--replicates 3 --steps 5 --quantiles 0.5",
                                      "local_vol --table volatility=data/volatility_surface.csv "
                                      "--paths 5000 --steps 9 --no-paths"}) {
    BOOST_TEST(merge(run_shards(arguments, 3)).status == 0);
    BOOST_TEST(fingerprint("r.h5") == fingerprint_of_run(arguments));
    for (const std::string file : {"r.h5", "1-of-3.h5"}) {
      BOOST_TEST(execute(command("verify", file)).status == 0, file);
    }
  }
}

BOOST_AUTO_TEST_CASE(missing_repeated_and_foreign_shards_are_refused_by_name) {
  const std::string arguments = "gbm --paths 4096 --steps 4";
  run_shards(arguments, 4);
  check_refused(merge({"0-of-4.h5", "2-of-4.h5"}), "2 shards are missing: 1/4, 3/4");
  std::filesystem::copy_file("2-of-4.h5", "copy.h5");
  check_refused(merge({"2-of-4.h5", "0-of-4.h5", "copy.h5"}),
                "shard 2/4 is repeated: '2-of-4.h5' and 'copy.h5'");
  for (const auto& [change, cause] : {std::pair("--seed 1", "--seed is 1, not 0"),
                                      {"--set strike=90", "the parameter strike is 90, not 100"},
                                      {"--outputs call", "--outputs is call"},
                                      {"--no-paths", "--no-paths is on, not off"}}) {
    run_json(arguments + " --shard 1/4 --force -o odd.h5 " + change);
    check_refused(merge({"0-of-4.h5", "odd.h5", "2-of-4.h5", "3-of-4.h5"}),
                  std::string("'odd.h5' is of another run than '0-of-4.h5': ") + cause);
  }
  run_json(arguments + " -o whole.h5");
  check_refused(merge({"0-of-4.h5", "whole.h5"}), "not a shard");
  BOOST_TEST(!std::filesystem::exists("r.h5"));
}

BOOST_AUTO_TEST_CASE(shards_that_cannot_add_up_are_refused) {
  for (const auto& [options, cause] : {std::pair("--shard 4/4", "counts from 0"),
                                       {"--shard 4", "must be K/N"},
                                       {"--shard 0/65", "at most 64"},
                                       {"--shard 0/2 --seed random", "another seed"},
                                       {"--shard 0/2 --tolerance call=0.1", "all shards"}}) {
    check_refused(run(std::string("gbm -o r.h5 ") + options), cause);
  }
}

#ifndef MANYPATHS_HAS_MPI
BOOST_AUTO_TEST_CASE(without_mpi_a_launcher_is_refused_and_shards_are_suggested) {
  check_refused(execute(with_variable("OMPI_COMM_WORLD_SIZE=2", run_command("gbm"))), "--shard");
}
#endif

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
