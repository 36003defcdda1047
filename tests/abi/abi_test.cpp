#include <manypaths/detail/sized.hpp>

#include "device/jobs.hpp"
#include "exec/path_sample.hpp"
#include "model/catalog.hpp"
#include "model/elf_check.hpp"
#include "plan/plan.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

Simulation small_run(const std::string& model) {
  RunSpec spec;
  spec.paths = 40;
  spec.steps = 10;
  spec.stores_paths = true;
  return plan_simulation(Plugin(shipped_plugin(model)), spec);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(abi)

BOOST_AUTO_TEST_CASE(a_plugin_exports_one_symbol_and_calls_no_libm) {
  BOOST_TEST(installed_plugins().size() >= 9U);
  for (const auto& [name, file] : installed_plugins()) {
    BOOST_TEST(check_plugin_file(file).exported == std::set<std::string>{MP_ENTRY_NAME});
    BOOST_TEST(Plugin(file).name() == name);
    BOOST_TEST(Plugin(file).libm_calls().empty());
  }
}

BOOST_AUTO_TEST_CASE(two_plugins_keep_apart_in_one_process) {
  Resources cpu;
  cpu.kind = BackendKind::cpu;
  const Simulation basket = small_run("basket");
  const PathSample alone = sample_paths(basket, cpu);
  const Simulation lorenz = small_run("lorenz96");
  BOOST_TEST(sample_paths(lorenz, cpu).paths[0].values != alone.paths[0].values);
  BOOST_TEST(first_difference(alone, sample_paths(basket, cpu), basket.columns) == "");
  BOOST_TEST(contains(std::string(basket.plugin.source()), "struct Basket"));
  BOOST_TEST(contains(std::string(lorenz.plugin.source()), "struct Lorenz96"));
}

BOOST_AUTO_TEST_CASE(a_plugin_refuses_a_feature_that_it_lacks) {
  constexpr std::uint64_t later_feature = std::uint64_t{1} << 40;
  const Simulation simulation = small_run("gbm");
  const Plugin& plugin = simulation.plugin;
  mp_message message{};
  mp_job job = batch_job(
      simulation,
      blank_job(simulation, MP_FEATURE_CPU | later_feature, simulation.constants.data()), {0, 1});
  check_refuses(
      [&] { plugin.check(plugin.table().cpu(MP_SIMD_SCALAR)->start(&job, &message), message); },
      "lacks a feature");
  if (plugin.table().cuda != nullptr) {
    job.features = MP_FEATURE_CUDA | later_feature;
    const mp_launch launch{};
    check_refuses(
        [&] { plugin.check(plugin.table().cuda->launch(&job, &launch, &message), message); },
        "lacks a feature");
  }
}

// A later program's job is longer than this plugin's, and an earlier one's may be shorter.
BOOST_AUTO_TEST_CASE(structs_are_taken_from_their_size_in_1_0_upwards) {
  struct Later {
    std::uint64_t size, known, added;
  };
  const std::array<std::uint64_t, 3> earlier{16, 5, 99};
  const Later read = mp::detail::read_sized(reinterpret_cast<const Later*>(earlier.data()));
  BOOST_TEST((read.known == 5 && read.added == 0));

  const Simulation simulation = small_run("gbm");
  mp_job job = blank_job(simulation, MP_FEATURE_CPU, simulation.constants.data());
  mp_message message{};
  for (const auto& [size, code] :
       {std::pair(MP_JOB_SIZE_1_0, MP_OK), {4096, MP_OK}, {MP_JOB_SIZE_1_0 - 8, MP_REFUSED}}) {
    job.size = size;
    BOOST_TEST(simulation.plugin.cpu_code(MP_SIMD_SCALAR)->start(&job, &message) == code);
  }
}

BOOST_AUTO_TEST_CASE(extensions_are_found_by_name_and_a_released_plugin_has_none) {
  const Plugin now(shipped_plugin("gbm"));
  BOOST_TEST((now.probed() && now.headers() && now.headers()->empty()));
  BOOST_TEST(now.extension<mp_probe>("manypaths.probe/999") == nullptr);
  const Plugin released(test_file("plugin_1_0.so"));
  BOOST_TEST((!released.probed() && !released.headers()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
