#include "model/catalog.hpp"
#include "model/elf_check.hpp"
#include "plan/planning.hpp"
#include "run/trial.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

Plan small_run(const std::string& model) {
  RunSpec spec;
  spec.sampling.paths = 40;
  spec.grid.steps = 10;
  spec.outputs.stores_paths = true;
  return plan_run(Plugin(shipped_plugin(model)), spec, Resources{});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(abi)

BOOST_AUTO_TEST_CASE(a_plugin_exports_one_symbol_and_calls_no_libm) {
  BOOST_TEST(installed_plugins().size() >= 9U);
  for (const auto& [name, file] : installed_plugins()) {
    BOOST_TEST(check_plugin_file(file).exported == std::set<std::string>{MP_ENTRY_NAME});
    BOOST_TEST(Plugin(file).name() == name);
    BOOST_TEST(Plugin(file).libm_calls().empty());
    BOOST_TEST((Plugin(file).headers() && Plugin(file).table().definitions != nullptr), name);
  }
}

BOOST_AUTO_TEST_CASE(two_plugins_keep_apart_in_one_process) {
  Resources cpu;
  cpu.kind = BackendKind::cpu;
  const Plan basket = small_run("basket");
  const PathSample alone = sample_paths(basket, cpu);
  const Plan lorenz = small_run("lorenz96");
  BOOST_TEST(sample_paths(lorenz, cpu).paths[0].values != alone.paths[0].values);
  BOOST_TEST(first_difference(alone, sample_paths(basket, cpu), basket.outputs.columns) == "");
  BOOST_TEST(contains(std::string(basket.model.plugin.source()), "struct Basket"));
  BOOST_TEST(contains(std::string(lorenz.model.plugin.source()), "struct Lorenz96"));
}

BOOST_AUTO_TEST_CASE(extensions_are_found_by_name) {
  const Plugin plugin(shipped_plugin("gbm"));
  BOOST_TEST(plugin.extension<mp_probe>(MP_EXTENSION_PROBE) != nullptr);
  BOOST_TEST(plugin.extension<mp_probe>("manypaths.probe/999") == nullptr);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
