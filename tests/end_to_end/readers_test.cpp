// The result file in other people's programs.
#include <boost/test/unit_test.hpp>

#include "support/program.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(readers, ScratchFolder)

BOOST_AUTO_TEST_CASE(h5py_and_xarray) {
  const Finished finished =
      run("basket --paths 5000 --steps 2 --set spots=90,100,110 -o r.h5 --json");
  write_file("r.json", finished.out);
  const Finished read = execute({python(), test_file("read_result.py"), "r.h5", "r.json"});
  BOOST_TEST(read.status == 0, read.err);
}

BOOST_AUTO_TEST_CASE(h5dump_and_ncdump) {
  BOOST_TEST_REQUIRE(run("@endings --paths 50 -o r.h5").status == 0);
  const Finished h5dump = execute({"h5dump", "r.h5"});
  BOOST_TEST((h5dump.status == 0 && contains(h5dump.out, "DATASET \"stop_step\"")), h5dump.err);
  const Finished ncdump = execute({"ncdump", "r.h5"});
  BOOST_TEST(ncdump.status == 0, ncdump.err);
  BOOST_TEST(contains(ncdump.out, "double final(scenario, output, path)"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
