#include "support/estimate.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(kernels, ScratchFolder)

BOOST_AUTO_TEST_CASE(shipped_kernels_use_no_local_memory) {
  for (const char* model : {"basket", "lorenz96"}) {
    for (const char* memory : {"global", "constant"}) {
      const auto kernel = nlohmann::json::parse(
          manypaths({"describe", model, "--params-memory", memory, "--json"}).out)["kernel"];
      BOOST_TEST(kernel["local_bytes"] == 0, model << " " << kernel);
      BOOST_TEST((kernel["registers"] > 24 && kernel["occupancy"] > 0));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_block_that_does_not_fit_is_refused_with_the_largest_that_does) {
  check_refused(run("basket --block-size 1024 -o r.h5"), "the largest block that fits is 512");
  check_refused(run("basket --device 99 -o r.h5"), "--device is 99");
  BOOST_TEST(files().empty());
  BOOST_TEST(outputs_of(run_json("basket --block-size 512")) == outputs_of(run_json("basket")));
}

BOOST_AUTO_TEST_CASE(auto_takes_the_gpu_unless_the_plugin_has_no_kernel) {
  BOOST_TEST(run_json("basket --backend auto")["backend"] == "cuda");
  BOOST_TEST(contains(run("@cpu_only --paths 9 --backend auto").err, "built without GPU code"));
  check_refused(run("@cpu_only"), "built without GPU code");
}

BOOST_AUTO_TEST_CASE(many_batches_equal_the_cpu) {
  const std::string model = "basket --paths 5000001 --steps 3 ";
  BOOST_TEST(outputs_of(run_json(model)) == outputs_of(run_json(model + "--backend cpu")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
