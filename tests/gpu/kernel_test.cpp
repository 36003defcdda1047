#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"
#include "support/estimate.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(kernels, ScratchFolder)

BOOST_AUTO_TEST_CASE(shipped_kernels_with_large_states_use_no_local_memory) {
  for (const char* model : {"basket", "basket --params-memory constant", "lorenz96",
                            "lorenz96 --params-memory constant"}) {
    const auto kernel =
        nlohmann::json::parse(manypaths(Words{"describe", "--json"} + words(model)).out)["kernel"];
    BOOST_TEST(kernel["local_bytes"] == 0, model << " " << kernel);
    BOOST_TEST((kernel["registers"] > 24 && kernel["occupancy"] > 0));
  }
}

// The small models spill a few registers to make room for more threads, seir keeps a few aside
// while it calls its sampler, and reactions indexes its 12 counts.
BOOST_AUTO_TEST_CASE(the_other_shipped_kernels_use_little) {
  for (const char* model :
       {"barrier", "double_well", "gbm", "heston", "local_vol", "merton", "seir", "reactions"}) {
    BOOST_TEST(nlohmann::json::parse(
                   manypaths({"describe", "--json", model}).out)["kernel"]["local_bytes"] <= 96,
               model);
  }
}

BOOST_AUTO_TEST_CASE(sixty_four_blocks_of_1024_threads_give_the_same_bits) {
  for (const std::string model :
       {"basket", "basket --generator fast", "gbm --precision single", "double_well", "seir",
        "data/linear.cpp", "data/heston_euler.cpp --antithetic", "basket --antithetic"}) {
    const std::string arguments = model + " --paths 65536 --steps 200";
    BOOST_TEST(
        outputs_of(run_json(arguments + " --block-size 1024")) == outputs_of(run_json(arguments)),
        model);
  }
}

// Below and above each size at which they move to another memory, with and without noise.
BOOST_AUTO_TEST_CASE(parameters_of_any_size_give_the_bits_of_the_cpu) {
  const std::string linear = read_file(test_file("linear.cpp"));
  for (const std::string terms : {"7", "2000", "9000", "40000"}) {
    const std::string sized = replace_all(linear, "terms = 2000", "terms = " + terms);
    write_file("plain.cpp", sized);
    write_file(
        "noisy.cpp",
        replace_all(replace_all(sized, "MP_STATE(x[n]);",
                                "MP_STATE(x[n]); static constexpr mp::Noise noise{.brownian = 1};"),
                    "% terms]", "% terms] * in.dw(0)"));
    for (const std::string model : {"plain.cpp", "noisy.cpp"}) {
      const std::string arguments =
          model + " --paths 3000 --steps 70 --set forcing[5]=3 --sweep matrix[11][2]=0.1,0.2";
      BOOST_TEST(
          run_json(arguments)["scenarios"] == run_json(arguments + " --backend cpu")["scenarios"],
          model << " " << terms);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_binomials_shortcut_changes_no_draw_at_any_size) {
  for (const std::string size : {"300", "1e4", "1e7", "1e12"}) {
    const std::string arguments =
        "seir --paths 8192 --steps 100 --set transmission=0.1 --set population=" + size;
    BOOST_TEST(
        outputs_of(run_json(arguments)) == outputs_of(run_json(arguments + " --backend cpu")),
        size);
  }
}

BOOST_AUTO_TEST_CASE(a_missing_device_is_refused_and_a_larger_block_changes_nothing) {
  check_refused(run("basket --device 99 -o r.h5"), "--device is 99");
  BOOST_TEST(files().empty());
  BOOST_TEST(outputs_of(run_json("basket --block-size 512")) == outputs_of(run_json("basket")));
}

BOOST_AUTO_TEST_CASE(with_little_free_memory_the_batch_shrinks) {
  const std::string arguments = "@large_state --paths 2^20 --steps 8 --batch 2^20";
  const nlohmann::json roomy = outputs_of(run_json(arguments));
  // Another process needs about 0.6 GB of this for its context.
  constexpr std::uint64_t left = 1200 << 20;
  std::size_t free = 0;
  std::size_t total = 0;
  BOOST_REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  const auto taken = device_array<std::byte>(free - left);
  BOOST_TEST(outputs_of(run_json(arguments)) == roomy);
}

BOOST_AUTO_TEST_CASE(auto_takes_the_gpu_unless_the_plugin_has_no_kernel) {
  BOOST_TEST(run_json("basket --backend auto")["backend"] == "cuda");
  BOOST_TEST(contains(run("@cpu_only --paths 9 --backend auto").err, "built without GPU code"));
  check_refused(run("@cpu_only"), "built without GPU code");
}

BOOST_AUTO_TEST_CASE(a_state_in_shared_memory_gives_the_same_bits) {
  write_file("shared.cpp", "#define SHARED true\n" + read_file(test_file("large_state.cpp")));
  const auto kernel =
      nlohmann::json::parse(manypaths({"describe", "shared.cpp", "--json"}).out)["kernel"];
  BOOST_TEST(kernel["local_bytes"] == 0);
  BOOST_TEST(outputs_of(run_json("shared.cpp --paths 5000")) ==
             outputs_of(run_json("@large_state --paths 5000")));
  check_refused(run("shared.cpp --block-size 256 --quiet"),
                "of shared memory; the largest block that fits is");
}

BOOST_AUTO_TEST_CASE(local_memory_beyond_the_card_is_refused_with_the_arithmetic) {
  const auto gpu = find_gpus().gpus.at(0);
  const std::uint64_t sites =
      gpu.memory_bytes / gpu.multiprocessors / gpu.threads_per_multiprocessor / 8;
  write_file("huge.cpp",
             fmt::format("#define SITES {}\n", sites) + read_file(test_file("large_state.cpp")));
  check_refused(run("huge.cpp --quiet"),
                fmt::format("threads x {} multiprocessors =", gpu.multiprocessors));
}

BOOST_AUTO_TEST_CASE(many_batches_equal_the_cpu) {
  const std::string model = "basket --paths 5000001 --steps 3 ";
  BOOST_TEST(outputs_of(run_json(model)) == outputs_of(run_json(model + "--backend cpu")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
