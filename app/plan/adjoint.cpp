#include "plan/adjoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "design/packing.hpp"
#include "design/preparer.hpp"
#include "exec/path_sample.hpp"
#include "exec/pilot.hpp"
#include "plan/inputs.hpp"
#include "plan/variants.hpp"

namespace manypaths {
namespace {

// A step's code is compiled once for each few of its inputs, and must stay in registers.
constexpr std::size_t most_state_numbers = 32;
constexpr std::size_t most_constant_words = 512;
constexpr std::size_t most_plan_numbers = 1 << 25;

std::size_t words_of(const Plugin& plugin) {
  return divide_up(plugin.table().constants_bytes, sizeof(double));
}

std::size_t sets_of(const Simulation& simulation) {
  return simulation.scenarios.rows * simulation.constant_sets();
}

// A pass takes as many outputs as leave their sums room in a GPU's registers, shared evenly among
// the passes.
std::size_t outputs_at_once(const Simulation& simulation, std::size_t directions) {
  const std::size_t each =
      simulation.state_rows() + directions + (simulation.table_sensitivities.empty() ? 0 : 4);
  const std::size_t columns = simulation.columns.size();
  return divide_up(columns, divide_up(columns, std::clamp<std::size_t>(108 / each, 1, 4)));
}

// Why the run can have no adjoint pass; empty if it can.
std::string what_bars_adjoint(const Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  if (plugin.is_single()) {
    return "the steps are in float32";
  }
  if (plugin.can_stop() || plugin.draws_on_demand() || plugin.table().uniforms_per_step > 0) {
    return "the model stops paths, or draws uniforms or on demand, so its paths can jump";
  }
  if (simulation.path_parameters || simulation.initial ||
      simulation.generator == Generator::curand) {
    return "the run has --path-params, --initial or --generator curand";
  }
  if (simulation.differences || !plugin.derivatives()) {
    return "the derivatives are taken by differences, as asked or for want of derivative code";
  }
  if (plugin.offers(MP_CALL_EXERCISE)) {
    return "the model has early exercise";
  }
  if (simulation.state_rows() > most_state_numbers || words_of(plugin) > most_constant_words) {
    return fmt::format("the model has over {} numbers of state or {} constants", most_state_numbers,
                       most_constant_words);
  }
  if (sets_of(simulation) * simulation.columns.size() * (simulation.sensitivities.size() + 1) *
          words_of(plugin) >
      most_plan_numbers) {
    return "the run has too many scenarios and step sizes";
  }
  return "";
}

// In plain runs, a pathwise derivative takes about 1.5. The adjoint pass takes about 4, and 2 for
// each group of outputs. It must also save the time of its compiling, in which a core takes a
// state's numbers through about 2 x 10^10 steps. The two differ by rounding, so no machine's speed
// enters.
bool adjoint_is_cheaper(const Simulation& simulation) {
  constexpr double compiling_in_number_steps = 2e10;
  const std::size_t count = simulation.sensitivities.size();
  const std::size_t groups =
      divide_up(simulation.columns.size(), outputs_at_once(simulation, count));
  const double saved_runs = 1.5 * static_cast<double>(count) - static_cast<double>(4 + 2 * groups);
  const double number_steps =
      static_cast<double>(simulation.paths * simulation.steps) *
      static_cast<double>(simulation.scenarios.rows * simulation.state_rows());
  return count >= 8 && saved_runs * number_steps > compiling_in_number_steps;
}

// Whether moving the table changes any scenario's constants.
bool prepare_reads(const Simulation& simulation, std::size_t slot) {
  if (simulation.plugin.calendar().takes_run == 0) {
    return false;
  }
  Simulation moved = simulation;
  moved.tables[slot].table = simulation.tables[slot].table.moved(1e-6);
  Notices unheard;
  prepare_all_constants(moved, unheard);
  return !std::ranges::equal(simulation.constants, moved.constants, {}, &ConstantsPiece::bytes,
                             &ConstantsPiece::bytes);
}

// The pass reads all curves or surfaces of a wanted one's array through their index.
void check_array_is_indexed(const Simulation& simulation, const std::string& wanted) {
  for (std::size_t slot = 0; slot < simulation.tables.size(); ++slot) {
    const NamedTable& other = simulation.tables[slot];
    if (field_name_of(other.name) == field_name_of(wanted) && !simulation.plugin.is_field(slot) &&
        goes_as_grid(simulation.plugin, slot, other.table)) {
      refuse(
          "--sensitivity {}: {} has over {} values, too many for an array of tables in an adjoint "
          "pass; declare it as a table of its own",
          wanted, other.name, with_commas(most_indexed_values));
    }
  }
}

void check_tables(const Simulation& simulation) {
  std::uint64_t sums = 0;
  for (std::size_t slot = 0; slot < simulation.tables.size(); ++slot) {
    const NamedTable& named = simulation.tables[slot];
    if (std::ranges::count(simulation.table_sensitivities, named.name) == 0) {
      continue;
    }
    sums += named.table.size() * simulation.columns.size() * simulation.scenarios.rows;
    if (slot >= 64 || sums > most_tally_cells) {
      refuse(
          "--sensitivity {}: a run takes the derivatives by a model's first 64 tables, and up to "
          "{} over all nodes, outputs and scenarios; use --outputs",
          named.name, with_commas(most_tally_cells));
    }
    check_array_is_indexed(simulation, named.name);
    if (prepare_reads(simulation, slot)) {
      refuse(
          "--sensitivity {}: the model reads that table in prepare, where its nodes have no "
          "derivatives; read it in the step",
          named.name);
    }
  }
}

// A derivative is expected to be about an output's size over the table's, and 2^-48 of that is a
// unit.
std::vector<double> node_quanta(const Simulation& simulation) {
  std::vector<double> sizes(simulation.columns.size());
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    Simulation trial = pilot_of(simulation, scenario, 1, 64);
    trial.steps = std::min(trial.steps, most_trial_steps);
    for (const SampledPath& path : sample_paths(trial, one_core()).paths) {
      std::ranges::transform(sizes, path.values, sizes.begin(), [](double size, double value) {
        return std::fmax(size, std::abs(value));
      });
    }
  }
  const auto exponent = [](double size) {
    return std::isnormal(size) ? std::clamp(std::ilogb(size), -100, 100) : 0;
  };
  std::vector<double> quanta;
  for (const std::string& name : simulation.table_sensitivities) {
    const InputTable& table = std::ranges::find(simulation.tables, name, &NamedTable::name)->table;
    for (const double size : sizes) {
      quanta.push_back(
          std::ldexp(1.0, exponent(size) - exponent(std::max(-table.least, table.most)) - 48));
    }
  }
  return quanta;
}

// The derivatives of the constants that move, by {word, parameter}, with one for each set.
using Jacobian = std::map<std::pair<std::size_t, std::size_t>, std::vector<double>>;

Jacobian jacobian_of_prepare(Simulation& simulation, const std::string& layout) {
  Jacobian jacobian;
  const std::size_t sets = sets_of(simulation);
  for (std::size_t parameter = 0; parameter < simulation.adjoint_parameters(); ++parameter) {
    const Constants paired =
        derivatives_of_constants(simulation, simulation.sensitivities[parameter]);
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

}  // namespace

void choose_adjoint(const RunSpec& spec, Simulation& simulation) {
  const bool has_tables = !simulation.table_sensitivities.empty();
  const std::string obstacle = what_bars_adjoint(simulation);
  if (!obstacle.empty() && (has_tables || spec.adjoint)) {
    refuse("{} needs an adjoint pass, and there is none where {}",
           has_tables ? "--sensitivity " + simulation.table_sensitivities[0] : "--adjoint",
           obstacle);
  }
  if (spec.pathwise && simulation.differences) {
    refuse("--pathwise cannot be had where {}", obstacle);
  }
  // The pass gives the final derivatives alone.
  const bool is_observed = simulation.times() > 0;
  simulation.adjoint = !simulation.sensitivities.empty() &&
                       (spec.adjoint || (obstacle.empty() && !spec.pathwise && !is_observed &&
                                         (has_tables || adjoint_is_cheaper(simulation))));
  if (is_observed && simulation.has_adjoint_pass()) {
    simulation.notes.note("final_sensitivities",
                          "the adjoint pass gives derivatives at the last step alone");
  }
  if (has_tables) {
    check_tables(simulation);
    simulation.node_quanta = node_quanta(simulation);
  }
}

void plan_adjoint(Simulation& simulation, const AdjointCompiler& compile) {
  if (const std::string obstacle = what_bars_adjoint(simulation); !obstacle.empty()) {
    refuse("the run has an adjoint pass, and there is none where {}", obstacle);
  }
  const std::size_t words = words_of(simulation.plugin);
  std::string layout(words, 'r');
  if (simulation.plugin.derivatives().value().table().constants_bytes !=
      2 * words * sizeof(double)) {
    const Plugin finder = compile("#define MP_ADJOINT_WIDTH 1\n", false);
    layout = Preparer(simulation, finder).find_layout(parameters_of(simulation, 0));
  }
  Directions directions = choose_directions(jacobian_of_prepare(simulation, layout),
                                            simulation.adjoint_parameters(), sets_of(simulation));
  std::uint64_t tables = 0;
  for (const NodeSums& sums : simulation.node_sums()) {
    tables |= std::uint64_t{1} << sums.table;
  }
  // Compilers fold the zeros of wide Jets only in a small model.
  const std::size_t inputs = (tables != 0 ? 2 : 0) + simulation.state_rows() + directions.count;
  const std::size_t widest = words + simulation.state_rows() <= 32 ? 12 : 4;
  const std::size_t outputs = outputs_at_once(simulation, directions.count);
  simulation.plugin =
      compile(fmt::format("#define MP_ADJOINT_WIDTH {}\n#define MP_ADJOINT_LAYOUT L{}\n#define "
                          "MP_ADJOINT_SEEDS S{}\n"
                          "#define MP_ADJOINT_OUTPUTS {}\n#define MP_ADJOINT_TABLES {}ULL\n",
                          divide_up(inputs, divide_up(inputs, widest)), layout, directions.seeds,
                          outputs, tables),
              true);
  simulation.adjoint_plan = {outputs, directions.count, std::move(directions.numbers)};
}

}  // namespace manypaths
