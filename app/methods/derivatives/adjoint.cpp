#include "methods/derivatives/adjoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "device/early_compile.hpp"
#include "device/kernel_shape.hpp"
#include "device/preparer.hpp"
#include "methods/derivatives/coupled_programs.hpp"
#include "model/origin.hpp"
#include "plan/inputs.hpp"
#include "run/pilot.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

// A step's code is compiled once for each few of its inputs, and must stay in registers.
constexpr std::size_t max_state_numbers = 32;
constexpr std::size_t max_constant_words = 512;
constexpr std::size_t max_plan_numbers = 1 << 25;

std::size_t words_of(const Plugin& plugin) {
  return divide_up(plugin.table().constants_bytes, sizeof(double));
}

std::size_t sets_of(const Plan& plan) { return plan.scenarios() * plan.constant_sets(); }

// The size of each column, on a few paths of every scenario.
std::vector<double> largest_outputs(const Trial& trial) {
  const Plan& plan = trial.plan();
  std::vector<double> sizes(plan.outputs.columns.size());
  std::mutex mutex;
  trial.share(plan.scenarios(), [&](std::size_t scenario) {
    Plan small = pilot_of(plan, scenario, 1, 64);
    small.grid.steps = std::min(small.grid.steps, max_trial_steps);
    const PathSample sample = trial.sample(small);
    const std::scoped_lock lock(mutex);
    for (const SampledPath& path : sample.paths) {
      std::ranges::transform(sizes, path.values, sizes.begin(), [](double size, double value) {
        return std::fmax(size, std::abs(value));
      });
    }
  });
  return sizes;
}

// A derivative is expected to be about an output's size over the table's, and 2^-48 of that is a
// unit.
std::vector<double> node_quanta(const Trial& trial) {
  const Plan& plan = trial.plan();
  const std::vector<double> sizes = trial.recall("sizes of outputs" + trial.noise_and_paths(),
                                                 [&] { return largest_outputs(trial); });
  const auto exponent = [](double size) {
    return std::isnormal(size) ? std::clamp(std::ilogb(size), -100, 100) : 0;
  };
  std::vector<double> quanta;
  for (const std::string& name : derivatives_of(plan).table_sensitivities) {
    const InputTable& table = std::ranges::find(plan.inputs.tables, name, &NamedTable::name)->table;
    for (const double size : sizes) {
      quanta.push_back(
          std::ldexp(1.0, exponent(size) - exponent(std::max(-table.least, table.most)) - 48));
    }
  }
  return quanta;
}

// The derivatives of the constants that move, by {word, parameter}, with one for each set.
using Jacobian = std::map<std::pair<std::size_t, std::size_t>, std::vector<double>>;

Jacobian jacobian_of_prepare(Plan& plan, const std::string& layout) {
  Jacobian jacobian;
  const std::size_t sets = sets_of(plan);
  for (std::size_t parameter = 0; parameter < derivatives_of(plan).adjoint_parameters();
       ++parameter) {
    const Constants paired =
        derivatives_of_constants(plan, derivatives_of(plan).sensitivities[parameter]);
    for (std::size_t set = 0; set < sets; ++set) {
      const std::byte* place =
          std::as_bytes(std::span(paired).subspan(set * (paired.size() / sets))).data();
      for (std::size_t word = 0; word < layout.size(); ++word, place += sizeof(double)) {
        double slope = 0;
        if (layout[word] == 'r') {
          std::memcpy(&slope, place += sizeof(double), sizeof slope);
        }
        if (slope != 0) {
          jacobian.try_emplace({word, parameter}, sets).first->second[set] = slope;
        }
      }
    }
  }
  return jacobian;
}

struct Directions {
  std::size_t count = 0;
  std::string seeds;            // as MP_ADJOINT_SEEDS has them
  std::vector<double> numbers;  // as AdjointPlan has them
};

// One direction for each parameter that moves anything, if those are fewer than the constants that
// move, and seldom move the same ones. Otherwise one for each of those constants.
Directions choose_directions(const Jacobian& jacobian, std::size_t parameters, std::size_t sets) {
  std::set<std::size_t> words;
  std::set<std::size_t> movers;
  for (const auto& [entry, slopes] : jacobian) {
    words.insert(entry.first);
    movers.insert(entry.second);
  }
  const bool by_parameter = movers.size() < words.size() && jacobian.size() <= 2 * words.size();
  const std::set<std::size_t>& chosen = by_parameter ? movers : words;
  const std::size_t seeds = by_parameter ? jacobian.size() : words.size();
  const std::size_t each = seeds + parameters * chosen.size();
  Directions directions{chosen.size(), "", std::vector<double>(sets * each)};
  std::size_t next = 0;
  for (const auto& [entry, slopes] : jacobian) {
    const auto [word, parameter] = entry;
    const std::size_t direction =
        std::distance(chosen.begin(), chosen.find(by_parameter ? parameter : word));
    const std::size_t seed = by_parameter ? next : direction;
    if (seed == next) {
      directions.seeds += fmt::format("_{}x{}", word, direction);
      ++next;
    }
    for (std::size_t set = 0; set < sets; ++set) {
      double* own = &directions.numbers[set * each];
      own[seed] = by_parameter ? slopes[set] : 1;
      own[seeds + parameter * chosen.size() + direction] = by_parameter ? 1 : slopes[set];
    }
  }
  return directions;
}

// The model has already compiled without adjoint code. So an error here usually means that it keeps
// a value in a double where it should use Real.
Plugin compile_with(const Plan& plan, std::string definitions, const Resources& resources,
                    const Events& events, const LikelyKernels& likely) {
  BuildOptions options = for_this_run(plan.model.plugin.origin().options(), resources);
  options.derivatives = false;
  options.single = 0;
  options.adjoint = std::move(definitions);
  try {
    return compile_again(plan.model.plugin, options, events,
                         options.is_cpu_only ? nullptr : likely);
  } catch (const CompileError& error) {
    throw InputError(fmt::format("with the adjoint pass's derivatives in place of Real, {}; use "
                                 "Real for every number that comes from a table or a parameter",
                                 error.what()),
                     error.details());
  }
}

// A letter for each 8 bytes of the constants. `finder` has MP_EXTENSION_ADJOINT.
std::string find_layout(const Plan& plan, const Plugin& finder) {
  const Preparer prepare(finder, plan.grid, plan.inputs.tables);
  const Parameters parameters = plan.parameters_of(0);
  std::string layout(words_of(finder), 'o');
  mp_message message{};
  finder.check(finder.extension<mp_adjoint>(MP_EXTENSION_ADJOINT)
                   ->find_layout(parameters.lengths.data(), parameters.values.data(),
                                 prepare.first_dt(), &prepare.run(), layout.data(), &message),
               message);
  return layout;
}

}  // namespace

// A pass takes as many outputs as leave their sums room in a GPU's registers, shared evenly among
// the passes.
std::size_t outputs_at_once(const Plan& plan, std::size_t directions) {
  const std::size_t each =
      plan.state_rows() + directions + (derivatives_of(plan).has_adjoint_tables() ? 4 : 0);
  const std::size_t columns = plan.outputs.columns.size();
  return divide_up(columns, divide_up(columns, std::clamp<std::size_t>(108 / each, 1, 4)));
}

std::string what_bars_adjoint(const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  if (plugin.is_single()) {
    return "the steps are in float32";
  }
  if (plugin.can_stop() || plugin.draws_on_demand() || plugin.table().uniforms_per_step > 0) {
    return "the model stops paths, or draws uniforms or on demand, so its paths can jump";
  }
  if (plan.inputs.path_parameters || plan.inputs.initial ||
      plan.noise.generator == Generator::curand) {
    return "the run has --path-params, --initial or --generator curand";
  }
  if (derivatives_of(plan).differences || !plugin.derivatives()) {
    return "the derivatives are taken by differences, as asked or for want of derivative code";
  }
  if (plugin.offers(MP_CALL_EXERCISE)) {
    return "the model has early exercise";
  }
  if (plugin.prepared_bytes() > 0) {
    return "the model has a prepare_step";
  }
  if (plan.state_rows() > max_state_numbers || words_of(plugin) > max_constant_words) {
    return fmt::format("the model has over {} numbers of state or {} constants", max_state_numbers,
                       max_constant_words);
  }
  if (sets_of(plan) * plan.outputs.columns.size() *
          (derivatives_of(plan).sensitivities.size() + 1) * words_of(plugin) >
      max_plan_numbers) {
    return "the run has too many scenarios and step sizes";
  }
  return "";
}

void add_node_sums(const Resources& resources, Plan& plan) {
  derivatives_of(plan).node_quanta = node_quanta(Trial(plan, resources));
  add_node_ranges(plan);
}

void compile_adjoint(const Resources& resources, const Events& events, Plan& plan) {
  if (const std::string obstacle = what_bars_adjoint(plan); !obstacle.empty()) {
    refuse("the run has an adjoint pass, and there is none where {}", obstacle);
  }
  const std::size_t words = words_of(plan.model.plugin);
  std::string layout(words, 'r');
  if (plan.model.plugin.derivatives().value().table().constants_bytes !=
      2 * words * sizeof(double)) {
    const Plugin finder =
        compile_with(plan, "#define MP_ADJOINT_WIDTH 1\n", resources, events, nullptr);
    layout = find_layout(plan, finder);
  }
  Directions directions = choose_directions(
      jacobian_of_prepare(plan, layout), derivatives_of(plan).adjoint_parameters(), sets_of(plan));
  std::uint64_t tables = 0;
  for (const NodeSums& sums : node_sums(plan)) {
    tables |= std::uint64_t{1} << sums.table;
  }
  // Compilers fold the zeros of wide Jets only in a small model.
  const std::size_t inputs = (tables != 0 ? 2 : 0) + plan.state_rows() + directions.count;
  const std::size_t widest = words + plan.state_rows() <= 32 ? 12 : 4;
  const std::size_t outputs = outputs_at_once(plan, directions.count);
  plan.model.plugin = compile_with(
      plan,
      fmt::format("#define MP_ADJOINT_WIDTH {}\n#define MP_ADJOINT_LAYOUT L{}\n#define "
                  "MP_ADJOINT_SEEDS S{}\n"
                  "#define MP_ADJOINT_OUTPUTS {}\n#define MP_ADJOINT_TABLES {}ULL\n",
                  divide_up(inputs, divide_up(inputs, widest)), layout, directions.seeds, outputs,
                  tables),
      resources, events, on_expected_gpu({kernel_shape(plan.program(), resources)}, resources));
  derivatives_of(plan).adjoint_plan = {outputs, directions.count, std::move(directions.numbers)};
}

}  // namespace manypaths
