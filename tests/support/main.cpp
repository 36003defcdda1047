// The entry point of every test program.
#define BOOST_TEST_MODULE manypaths
#define BOOST_TEST_NO_MAIN
#include <boost/test/unit_test.hpp>

#include <iostream>

#include "device/cuda/gpu.hpp"
#include "support/program.hpp"

int main(int argc, char** argv) {
  if (manypaths::test::on_gpu()) {
    if (const auto& found = manypaths::find_gpus(); found.gpus.empty()) {
      std::cout << "SKIPPED: these tests need a GPU, but " << found.why_none << "\n";
      constexpr int skipped = 77;
      return skipped;
    }
  }
  return boost::unit_test::unit_test_main(init_unit_test, argc, argv);
}
