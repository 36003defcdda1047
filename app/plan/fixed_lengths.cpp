#include "plan/fixed_lengths.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/limits.hpp"
#include "device/cuda/gpu.hpp"
#include "device/early_compile.hpp"
#include "device/kernel_shape.hpp"
#include "exec/path_sample.hpp"
#include "model/builds.hpp"
#include "model/cache.hpp"
#include "model/origin.hpp"
#include "plan/plan.hpp"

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

// Empty unless every axis of the state that has room to spare can be fixed. A checkpoint's states
// then have either all the declared numbers or just those in use.
std::map<std::string, std::int64_t> axes_to_fix(const Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  std::map<std::string, std::int64_t> fixed;
  for (int axis = 0; axis < std::ssize(plugin.axes()); ++axis) {
    const auto& [name, least, room] = plugin.axes()[axis];
    const std::int64_t length = simulation.parameters.lengths[axis];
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
bool needs_declared_state(const Simulation& simulation) {
  return simulation.saves_state || simulation.initial || simulation.splits() ||
         simulation.has_adjoint_pass() || simulation.plugin.offers(MP_CALL_EXERCISE);
}

double lost_seconds(const Simulation& simulation, const Resources& resources, bool is_on_gpu) {
  const AxisLengths& lengths = simulation.parameters.lengths;
  const auto unused = static_cast<double>(unused_numbers(simulation.plugin.state(), lengths) +
                                          unused_numbers(simulation.plugin.outputs(), lengths));
  // A search for a tolerance has only a cap on its paths, which it seldom comes near.
  const auto paths =
      static_cast<double>((simulation.searching ? std::min<std::uint64_t>(simulation.paths, 1 << 20)
                                                : simulation.window().count) *
                          simulation.scenarios.rows * simulation.variants());
  const double steps = static_cast<double>(simulation.steps) * std::min(1.0, unused / 100);
  return is_on_gpu ? paths * (unused * gpu_seconds_per_number + steps * gpu_seconds_per_step)
                   : paths * (unused * core_seconds_per_number + steps * core_seconds_per_step) /
                         (resources.threads != 0 ? resources.threads : available_cores());
}

// Runs that are each too short to pay for the compiler add up their losses, so a loop of them
// compiles once it has lost as much as that costs. On a GPU, a model's first kernel must be
// compiled anyway; if it then gets other lengths, it gets the general one.
std::optional<Plugin> code_that_pays(const Simulation& simulation, const BuildOptions& options,
                                     const Resources& resources, const Events& events) {
  const Plugin& plugin = simulation.plugin;
  const bool is_on_gpu = wants_gpu(plugin, resources);
  std::vector<KernelShape> kernels;
  if (is_on_gpu) {
    kernels.push_back(kernel_shape(simulation, resources));
    kernels[0].architectures = {architecture_of(find_gpus().gpus[resources.device])};
  }
  const double seconds = lost_seconds(simulation, resources, is_on_gpu);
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

Simulation with_plugin(const Simulation& declared, const Plugin& plugin) {
  Simulation fixed(plugin);
  static_cast<Design&>(fixed) = declared;
  fixed.parameters = {declared.parameters.lengths,
                      std::vector<double>(total_capacity(plugin.parameters()))};
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const std::vector<double> values = declared.parameters.of(declared.plugin.parameters()[i]);
    const std::vector<std::size_t> places =
        offsets_in_use(plugin.parameters()[i], fixed.parameters.lengths);
    for (std::size_t k = 0; k < places.size(); ++k) {
      fixed.parameters.values[places[k]] = values[k];
    }
  }
  fixed.declared_state = declared.plugin.state();
  complete_plan(fixed, declared.column_names(), declared.observed_names(), control_texts(declared));
  fixed.notes = declared.notes;
  return fixed;
}

// A second line of defence, behind what the source's text shows.
bool give_the_same_paths(const Simulation& one, const Simulation& other) {
  const auto sample = [](const Simulation& simulation) {
    return sample_paths(trial_of(simulation, 1, 4, std::min<std::uint64_t>(simulation.steps, 256)),
                        one_core());
  };
  return first_difference(sample(one), sample(other), one.columns).empty();
}

}  // namespace

void fix_axis_lengths(Simulation& simulation, const Resources& resources, const Events& events) {
  const Plugin& plugin = simulation.plugin;
  BuildOptions options = plugin.origin().options();
  options.fixed_axes = axes_to_fix(simulation);
  // A fused build rounds as its compiler likes.
  if (options.fixed_axes.empty() || needs_declared_state(simulation) || options.debug ||
      options.fused) {
    return;
  }
  options.derivatives &= simulation.carries_derivatives(1);
  options.single = plugin.is_single() ? 1 : 0;
  options = for_this_run(options, resources);
  try {
    const std::optional<Plugin> code = code_that_pays(simulation, options, resources, events);
    if (!code) {
      return;
    }
    Simulation fixed =
        with_plugin(simulation, plugin.is_single() ? code->in_singles().value() : *code);
    if (wants_gpu(plugin, resources)) {
      inspect_kernel(fixed, resources);
    }
    if (code->origin().has_passed_trial || give_the_same_paths(simulation, fixed)) {
      code->origin().has_passed_trial = true;
      simulation = std::move(fixed);
    }
  } catch (const InputError&) {
    return;  // without a compiler, or with a source that needs its room, the general code serves
  }
}

}  // namespace manypaths
