#include "plan/row_code.hpp"

#include "core/digest.hpp"
#include "device/cuda/gpu.hpp"
#include "device/early_compile.hpp"
#include "model/builds.hpp"
#include "model/cache.hpp"
#include "model/origin.hpp"
#include "plan/planning.hpp"

namespace manypaths {
namespace {

// The time that a job for each row would lose: its start, and the idle lanes of its last tile.
double seconds_lost_to_rows(const Plan& plan, const Resources& resources) {
  constexpr double core_seconds_per_row = 3e-7;
  constexpr double core_seconds_per_idle_step = 2e-9;
  const std::uint64_t replicates = plan.program().replicates;
  // A search has only a cap on its paths, which it seldom comes near.
  const std::uint64_t paths = plan.sampling.searching
                                  ? std::min<std::uint64_t>(plan.sampling.paths, 1 << 20)
                                  : plan.sampling.window().count;
  const std::uint64_t rows = paths / replicates * plan.scenarios() * (1 + plan.coupled.size());
  const std::uint64_t idle_lanes = (MP_TILE_LANES - replicates % MP_TILE_LANES) % MP_TILE_LANES;
  return static_cast<double>(rows) *
         (core_seconds_per_row +
          static_cast<double>(idle_lanes * plan.grid.steps) * core_seconds_per_idle_step) /
         resources.thread_count();
}

// Runs that are each too short to pay for the compiler add up their losses.
std::optional<Plugin> row_code_that_pays(const Plugin& plugin, const BuildOptions& options,
                                         double seconds, const Events& events) {
  constexpr double seconds_to_compile = 2;
  if (std::optional<Plugin> found = find_compiled(plugin, options)) {
    return found;
  }
  const std::string account = sha256(plugin.source()) + " path rows";
  const double lost = add_to_account(account, seconds);
  if (lost <= seconds_to_compile) {
    return std::nullopt;
  }
  add_to_account(account, -lost);  // so that after a failure, not every later run tries again
  return compile_again(plugin, options, events);
}

}  // namespace

Plan with_row_code(Plan plan, const Resources& resources, const Events& events) {
  const Plugin plugin = plan.model.plugin;
  BuildOptions options = plugin.origin().options();
  if (!plan.program().has_path_rows || plugin.reads_path_rows() || options.debug ||
      plugin.offers(MP_CALL_EXERCISE) || plugin.prepared_bytes() > 0 ||
      wants_gpu(plugin, resources)) {
    return plan;
  }
  // Below this, even looking into the cache would cost more than it saves.
  const double seconds = seconds_lost_to_rows(plan, resources);
  if (seconds < 1e-3) {
    return plan;
  }
  options.path_rows = true;
  options.derivatives &= plan.methods.traits().duals != DualUse::nothing;
  options.single = plugin.is_single() ? 1 : 0;
  try {
    const std::optional<Plugin> code =
        row_code_that_pays(plugin, for_this_run(options, resources), seconds, events);
    if (!code) {
      return plan;
    }
    Plan quick = plan;
    quick.model.plugin = plugin.is_single() ? code->in_singles().value() : *code;
    quick = completed(std::move(quick));
    quick.notes = plan.notes;
    return quick;
  } catch (const InputError&) {
    return plan;  // without a compiler, the usual code serves
  }
}

}  // namespace manypaths
