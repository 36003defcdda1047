#include "plan/fixed_lengths.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/limits.hpp"
#include "device/cuda/gpu.hpp"
#include "device/early_compile.hpp"
#include "device/kernel_shape.hpp"
#include "model/builds.hpp"
#include "model/cache.hpp"
#include "model/origin.hpp"
#include "plan/planning.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

constexpr double compile_seconds = 1.2;

// Below this, even looking into the cache would cost more than it saves.
constexpr double least_seconds = 2e-4;

// What an unused number of the state or the outputs costs each path, as measured on
// tests/models/book.cpp. With many of them, the rest of the state is not in registers either.
constexpr double core_seconds_per_number = 4e-9;
constexpr double core_seconds_per_step = 1e-8;
constexpr double gpu_seconds_per_number = 1.5e-11;
constexpr double gpu_seconds_per_step = 1e-11;

std::size_t unused_numbers(const std::vector<Field>& fields, const AxisLengths& lengths) {
  std::size_t unused = 0;
  for (const Field& field : fields) {
    unused += field.capacity() - field.shape(lengths)[0] * field.shape(lengths)[1];
  }
  return unused;
}

// Returns no axes unless every axis of the state that has room to spare can be fixed. A
// checkpoint's states then have either all the declared numbers or just those in use.
std::map<std::string, std::int64_t> axes_to_fix(const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  std::map<std::string, std::int64_t> fixed;
  for (int axis = 0; axis < std::ssize(plugin.axes()); ++axis) {
    const auto& [name, least, room] = plugin.axes()[axis];
    const std::int64_t length = plan.model.parameters.lengths[axis];
    if (length == room) {
      continue;
    }
    if (length > 0 && std::ranges::count(plugin.origin().fixable_axes(plugin), name) > 0) {
      fixed[name] = length;
    } else if (std::ranges::any_of(plugin.state(), [&](const Field& field) {
                 return std::ranges::count(field.axes, axis) > 0;
               })) {
      return {};
    }
  }
  return fixed;
}

// These keep or compute numbers by their places in the declared state.
bool needs_declared_state(const Plan& plan) {
  return plan.outputs.saves_state || plan.inputs.initial ||
         plan.methods.traits().needs_declared_state;
}

double lost_seconds(const Plan& plan, const Resources& resources, bool is_on_gpu) {
  const AxisLengths& lengths = plan.model.parameters.lengths;
  const auto unused = static_cast<double>(unused_numbers(plan.model.plugin.state(), lengths) +
                                          unused_numbers(plan.model.plugin.outputs(), lengths));
  // A search has only a cap on its paths, which it seldom comes near.
  const auto paths = static_cast<double>(
      (plan.sampling.searching ? std::min<std::uint64_t>(plan.sampling.paths, 1 << 20)
                               : plan.sampling.window().count) *
      plan.scenarios() * (1 + plan.coupled.size()));
  const double steps = static_cast<double>(plan.grid.steps) * std::min(1.0, unused / 100);
  return is_on_gpu ? paths * (unused * gpu_seconds_per_number + steps * gpu_seconds_per_step)
                   : paths * (unused * core_seconds_per_number + steps * core_seconds_per_step) /
                         resources.thread_count();
}

// Runs that are each too short to pay for the compiler add up their losses, so a loop of them
// compiles once it has lost as much as that costs. On a GPU, a model's first kernel must be
// compiled anyway; if it then gets other lengths, it gets the general one.
std::optional<Plugin> code_that_pays(const Plan& plan, const BuildOptions& options,
                                     const Resources& resources, const Events& events) {
  const Plugin& plugin = plan.model.plugin;
  const bool is_on_gpu = wants_gpu(plugin, resources);
  std::vector<KernelShape> kernels;
  if (is_on_gpu) {
    kernels.push_back(kernel_shape(plan.program(), resources));
    kernels[0].architectures = {architecture_of(find_gpus().gpus[resources.device])};
  }
  const double seconds = lost_seconds(plan, resources, is_on_gpu);
  if (!is_on_gpu && seconds < least_seconds) {
    return std::nullopt;
  }
  std::optional<Plugin> found = find_compiled(plugin, options);
  if (found && (!is_on_gpu || found->origin().has_binary(*found, kernels[0]))) {
    return found;
  }
  std::string account = sha256(plugin.source());
  if (is_on_gpu && !plugin.origin().has_binary(plugin, kernels[0]) &&
      add_to_account(fmt::format("{} {}", account, kernels[0].features), 1) == 1) {
    return compile_again(plugin, options, events, on_expected_gpu(kernels, resources));
  }
  for (const auto& [axis, length] : options.fixed_axes) {
    account += fmt::format(" {} {}", axis, length);
  }
  const double lost = seconds >= least_seconds ? add_to_account(account, seconds) : 0;
  if (lost <= compile_seconds) {
    return std::nullopt;
  }
  try {
    return compile_again(plugin, options, events, on_expected_gpu(kernels, resources));
  } catch (const InputError&) {
    add_to_account(account, -lost);  // so that not every later run tries again
    throw;
  }
}

Plan with_plugin(const Plan& declared, const Plugin& plugin) {
  Plan fixed = declared;
  fixed.model.plugin = plugin;
  fixed.model.parameters = {declared.model.parameters.lengths,
                            std::vector<double>(total_capacity(plugin.parameters()))};
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const std::vector<double> values =
        declared.model.parameters.of(declared.model.plugin.parameters()[i]);
    const std::vector<std::size_t> places =
        offsets_in_use(plugin.parameters()[i], fixed.model.parameters.lengths);
    for (std::size_t k = 0; k < places.size(); ++k) {
      fixed.model.parameters.values[places[k]] = values[k];
    }
  }
  fixed = completed(std::move(fixed));
  fixed.notes = declared.notes;
  return fixed;
}

// A second line of defence, behind what the source's text shows.
bool give_the_same_paths(const Plan& one, const Plan& other, const Resources& resources) {
  const auto sample = [&](const Plan& plan) {
    const Trial trial(plan, resources);
    return trial.sample(trial.from_init(1, 4, std::min<std::uint64_t>(plan.grid.steps, 256)));
  };
  return first_difference(sample(one), sample(other), one.outputs.columns).empty();
}

}  // namespace

Plan with_fixed_lengths(Plan plan, const Resources& resources, const Events& events) {
  const Plugin& plugin = plan.model.plugin;
  BuildOptions options = plugin.origin().options();
  options.fixed_axes = axes_to_fix(plan);
  if (options.fixed_axes.empty() || needs_declared_state(plan) || options.debug) {
    return plan;
  }
  options.derivatives &= plan.methods.traits().duals == DualUse::paths;
  options.single = plugin.is_single() ? 1 : 0;
  options = for_this_run(options, resources);
  try {
    const std::optional<Plugin> code = code_that_pays(plan, options, resources, events);
    if (!code) {
      return plan;
    }
    Plan fixed = with_plugin(plan, plugin.is_single() ? code->in_singles().value() : *code);
    if (wants_gpu(plugin, resources)) {
      inspect_kernel(fixed.program(), resources);
    }
    if (code->origin().has_passed_trial || give_the_same_paths(plan, fixed, resources)) {
      code->origin().has_passed_trial = true;
      return fixed;
    }
  } catch (const InputError&) {
    // Without a compiler, or with a source that needs its room, the general code serves.
    return plan;
  }
  return plan;
}

}  // namespace manypaths
