#include <boost/test/unit_test.hpp>

#include "device/backend.hpp"
#include "model/compiler.hpp"
#include "support/program.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_CASE(a_source_compiled_for_sobol_has_a_kernel_for_its_pilot, ScratchFolder) {
  BuildOptions options;
  options.architectures = {"90-real"};
  options.only_kernel = kernel_features({}, {.generator = Generator::sobol}, false, false);
  const Plugin plugin(
      Compiler(test_file("digital.cpp"), options).build(std::filesystem::current_path()).library);
  Resources resources;
  for (const ParamsMemory memory : {ParamsMemory::global, ParamsMemory::constant}) {
    resources.params_memory = memory;
    BOOST_TEST(kernel_of(Simulation(plugin), resources) == plugin.table().cuda->features);
  }
  BOOST_TEST(kernel_of(Simulation(Plugin(shipped_plugin("gbm"))), {}) == MP_FEATURE_CUDA);
}

}  // namespace manypaths::test
