#include "methods/derivatives/method.hpp"

#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "methods/derivatives/adjoint.hpp"
#include "methods/derivatives/checks.hpp"
#include "methods/derivatives/node_differences.hpp"
#include "methods/derivatives/schemes.hpp"
#include "methods/derivatives/targets.hpp"
#include "model/toolchain.hpp"
#include "plan/codecs.hpp"
#include "stats/series_layout.hpp"

namespace manypaths {
namespace {

OptionCodec bump_codec() {
  return {OptionCodec::Kind::list,
          [](RunSpec& spec, const OptionValue& given, const std::string& what) {
            auto& derivatives = spec.methods.get<Derivatives>();
            if (given.name.empty() && given.only_text().find('=') == std::string::npos) {
              derivatives.bump = to_real(codec::only_item(given), what);
            } else {
              derivatives.absolute_bumps.push_back(given.text());
            }
          },
          [](const RunSpec& spec) {
            const auto& derivatives = spec.methods.get<Derivatives>();
            codec::Values values = codec::values_of(derivatives.absolute_bumps);
            if (values.empty() || derivatives.bump != Derivatives().bump) {
              values.insert(values.begin(), OptionValue{{derivatives.bump}});
            }
            return values;
          }};
}

// A plan keeps the tables apart.
OptionCodec sensitivity_codec() {
  OptionCodec names = codec::names(&Derivatives::sensitivities);
  names.get = [](const RunSpec& spec) {
    std::vector<std::string> all = spec.methods.get<Derivatives>().sensitivities;
    std::ranges::copy(spec.methods.get<Derivatives>().table_sensitivities, std::back_inserter(all));
    return codec::values_of(all);
  };
  return names;
}

}  // namespace

std::vector<std::size_t> wanted_tables(const Plan& plan) {
  const std::vector<NamedTable>& tables = plan.inputs.tables;
  std::vector<std::size_t> places;
  for (const std::string& name : derivatives_of(plan).table_sensitivities) {
    places.push_back(std::ranges::find(tables, name, &NamedTable::name) - tables.begin());
  }
  return places;
}

std::uint64_t wanted_nodes(const Plan& plan) {
  std::uint64_t nodes = 0;
  for (const std::size_t table : wanted_tables(plan)) {
    nodes += plan.inputs.tables[table].table.size();
  }
  return nodes;
}

std::vector<NodeSums> node_sums(const Plan& plan) {
  const Derivatives& derivatives = derivatives_of(plan);
  if (!derivatives.has_adjoint_tables()) {
    return {};
  }
  const std::vector<NamedTable>& tables = plan.inputs.tables;
  std::vector<NodeSums> all;
  std::size_t first_sum = plan.outputs.meshes.empty() ? 0 : plan.outputs.meshes.back().end_sum();
  for (const std::size_t table : wanted_tables(plan)) {
    for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
      const std::size_t nodes = tables[table].table.size();
      all.push_back({table, column, nodes, first_sum, derivatives.node_quanta[all.size()]});
      first_sum += nodes + MP_EXTRA_SUMS;
    }
  }
  return all;
}

void add_node_ranges(Plan& plan) {
  for (const NodeSums& own : node_sums(plan)) {
    plan.outputs.score_ranges.push_back(
        {own.first_sum, own.nodes,
         fmt::format("a derivative of {} by a node of {} is above {:.2g}, far beyond what the "
                     "sizes of the two let one expect; the model may be chaotic",
                     plan.outputs.columns[own.column].name, plan.inputs.tables[own.table].name,
                     0x1p96 * own.quantum)});
  }
}

void Derivatives::add_traits(RunTraits& traits) const {
  traits.has_pass |= has_adjoint_pass();
  traits.needs_declared_state |= has_adjoint_pass();
  if (!differences && !sensitivities.empty() && !adjoint) {
    traits.duals = DualUse::paths;
  } else if (has_adjoint_pass()) {
    traits.duals = DualUse::trials;
  }
}

std::vector<RunOption> Derivatives::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"sensitivity", "NAME,NAME",
       "derivatives of every mean by these parameters, or by every node of these tables",
       estimators, results, sensitivity_codec()},
      {"adjoint", "", "take them by an adjoint pass, as is done anyway for many", estimators,
       results, flag(&Derivatives::adjoint), "adjoint"},
      {"pathwise", "", "take them forwards, one by one, however many they are", estimators, results,
       flag(&Derivatives::pathwise)},
      {"differences", "", "take them by central differences, as a payoff with a jump needs",
       estimators, results, flag(&Derivatives::differences), "differences"},
      {"second-order", "NAME,NAME", "second derivatives by these parameters, such as gamma",
       estimators, results, names(&Derivatives::second_order), "second_order"},
      {"bump", "SHARE|NAME=AMOUNT", "how far a difference moves its parameter (default 0.01 of it)",
       estimators, results, bump_codec()},
  };
}

// Beside --second-order, --bump may be meant for that alone.
void Derivatives::complete(RunSpec& spec) {
  if (is_used()) {
    require_statistics(spec);
  }
  differences |= spec.has("bump") && second_order.empty();
  if (differences && sensitivities.empty()) {
    refuse("--differences and --bump say how to take a --sensitivity, which is missing");
  }
  if ((adjoint || pathwise) && sensitivities.empty()) {
    refuse("--adjoint and --pathwise say how to take a --sensitivity, which is missing");
  }
  if (std::ranges::count(std::array{differences, adjoint, pathwise}, true) > 1) {
    refuse(
        "--differences or --bump, --adjoint and --pathwise are three ways to take a --sensitivity; "
        "keep one");
  }
  if (!(bump > 0 && bump < 1)) {
    refuse("--bump is {}, but must lie between 0 and 1", bump);
  }
}

void Derivatives::resolve(const RunSpec& spec, Plan& plan) {
  if (is_used() || !absolute_bumps.empty()) {
    resolve_sensitivities(spec, plan);
  }
}

void Derivatives::check(const Plan& plan) const {
  const bool is_single = plan.model.plugin.is_single();
  if (is_single && is_used() && bump < 1e-3) {
    refuse(
        "--bump is {}, and float32 would lose so small a move in its rounding; take at least "
        "0.001, or --precision double",
        bump);
  }
  if (is_single && !second_order.empty()) {
    refuse(
        "float32 would lose the differences of --second-order in its rounding; use --precision "
        "double");
  }
  if (plan.inputs.initial && is_used()) {
    refuse(
        "--sensitivity cannot go with --initial: how the given states depend on the parameters is "
        "not known");
  }
}

void Derivatives::tune(const RunSpec& spec, const Resources& resources, Plan& plan) {
  const bool is_asked_for = adjoint;
  choose_schemes(resources, has_failed_pass_, plan);
  could_go_forwards_ =
      has_adjoint_pass() && !is_asked_for && wanted_nodes(plan) <= max_differenced_nodes;
  time_sensitivities = plan.grid.times() > 0 && !sensitivities.empty() && !adjoint;
  if (time_sensitivities && SeriesLayout(plan).size() > max_series) {
    time_sensitivities = false;
    plan.notes.note("final_sensitivities",
                    "derivatives at every observation would take too many sums, so they are at the "
                    "last step alone; use --observe");
  }
  check_derivatives(spec, resources, plan);
}

void Derivatives::add_code(const Resources& resources, const Events& events, Plan& plan) {
  // The GPU is worth more than the pass.
  if (could_go_forwards_ && !find_nvcc() && wants_gpu(plan.model.plugin, resources)) {
    refuse("{}", no_nvcc);
  }
  if (has_adjoint_pass()) {
    compile_adjoint(resources, events, plan);
  }
}

bool Derivatives::fall_back(const InputError& error, const Events& events, RunSpec& spec) const {
  if (could_go_forwards_) {
    events.note(
        fmt::format("taking {}, since there can be no adjoint pass: {}",
                    table_sensitivities.empty() ? "pathwise derivatives" : "forward differences",
                    error.what()));
    spec.methods.get<Derivatives>().pathwise |= table_sensitivities.empty();
    spec.methods.get<Derivatives>().has_failed_pass_ = true;
  }
  return could_go_forwards_;
}

// A file of format 1.1 has no sums for the bias of its differences. A short run starts again.
void Derivatives::extend(std::uint64_t /*paths*/, Plan& plan) {
  constexpr double short_run = 1 << 30;
  bias_sums |= moved_count() > 0 && !plan.methods.traits().has_stage &&
               static_cast<double>(plan.sampling.paths * plan.grid.steps) < short_run;
}

void Derivatives::keep_to_final_means() {
  table_sensitivities.clear();
  time_sensitivities = false;
}

std::unique_ptr<Method> make_derivatives(const Method* original) {
  return new_or_copy<Derivatives>(original);
}

}  // namespace manypaths
