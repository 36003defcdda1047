#include <fmt/format.h>
#include <boost/test/unit_test.hpp>

#include "device/cpu/processor.hpp"
#include "support/program.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

ResultReader result_of(const std::string& arguments) {
  const Finished finished = run(arguments + " -o result.h5 --force");
  BOOST_TEST_REQUIRE((finished.status == 0 || finished.status == 3), finished.err);
  return ResultReader("result.h5");
}

// Such a run compiles its model anew for each vector width.
bool recompiles_a_shipped_model(const std::string& line) {
  return !contains(line, ".cpp") &&
         (contains(line, "--precision single") || contains(line, "--adjoint"));
}

// The constant bank has no room for a row for each path.
Words ways_to_run(const std::string& line = "") {
  if (on_gpu()) {
    return {"",
            fmt::format("--block-size 32 --params-memory {} --batch 1024",
                        contains(line, "--path-params") || contains(line, "--draw") ? "global"
                                                                                    : "constant"),
            "--block-size 100 --params-memory zero-copy --batch 5000", "--backend cpu"};
  }
  Words ways{"--threads 1 --batch 1024", "--threads 5 --batch 5000"};
  // The test models take float32 to every width, and test_adjoint.py has a scalar adjoint pass.
  if (recompiles_a_shipped_model(line)) {
    return ways;
  }
  for (int simd = 0; simd < best_simd(); ++simd) {
    ways.push_back(std::string("--simd ") + simd_names[simd]);
  }
  return ways;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(same_bits, ScratchFolder)

BOOST_AUTO_TEST_CASE(every_way_to_run_gives_the_hashes_recorded_on_a_gpu) {
  int runs = 0;
  for (const std::string& line : fixture_lines("recorded_hashes.txt") +
                                     fixture_lines("recorded_hashes_1_1.txt") +
                                     fixture_lines("recorded_hashes_1_2.txt")) {
    const std::size_t space = line.find(' ');
    for (const std::string& way : ways_to_run(line)) {
      const std::string arguments = line.substr(space + 1) + " " + way;
      const std::string hash = result_of(arguments).hash();
      BOOST_TEST(hash == line.substr(0, space), "got " << hash << " " << arguments);
      ++runs;
    }
  }
  BOOST_TEST(runs > 0);
}

BOOST_AUTO_TEST_CASE(a_complex_product_is_not_fused) {
  std::filesystem::copy_file(test_file("rotations.cpp"), "m.cpp");
  const std::string arguments = "m.cpp --paths 100 --steps 20 ";
  const std::string hash = result_of(arguments + "--backend cpu --simd scalar").hash();
  for (const std::string& way : ways_to_run()) {
    BOOST_TEST(result_of(arguments + way).hash() == hash, way);
  }
}

BOOST_AUTO_TEST_CASE(a_path_alone_equals_the_path_in_a_crowd) {
  const std::string chaos = "lorenz96 --horizon 10 ";
  const std::vector<double> crowd = result_of(chaos + "--paths 3000").final("x[3]");
  BOOST_TEST(result_of(chaos + "--paths 1 --first-path 2077").final("x[3]") ==
             std::vector{crowd[2077]});
  BOOST_TEST(result_of(chaos + "--paths 1 --seed 1").final("x[3]")[0] != crowd[1]);
  BOOST_TEST(crowd[0] != crowd[1]);
}

BOOST_AUTO_TEST_CASE(what_is_stored_never_changes_a_result) {
  const std::string basket = "basket --paths 3000 --steps 5 ";
  const std::vector<double> calls = result_of(basket).final("call");
  const double mean = ResultReader("result.h5").numbers("final_mean")[12];
  BOOST_TEST(result_of(basket + "--outputs state,call --no-reduce").final("call") == calls);
  BOOST_TEST(result_of(basket + "--outputs call --no-paths").numbers("final_mean")[0] == mean);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
