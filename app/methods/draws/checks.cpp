#include "methods/draws/checks.hpp"

#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "methods/draws/written_law.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {
namespace {

const mp_parameter& rule_of_drawn(const Plugin& plugin, const std::string& name) {
  const auto field = std::ranges::find(plugin.parameters(), field_name_of(name), &Field::name);
  if (field == plugin.parameters().end()) {
    refuse_unknown_parameter(plugin, name, "--draw");
  }
  return plugin.table().parameters[field - plugin.parameters().begin()];
}

// Sets the values that the model takes. In float32, they must also keep their size and their sign.
void set_allowed_range(const mp_parameter& rule, bool is_single, Draw& draw, std::string& words) {
  const double largest =
      is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const bool is_open = (rule.rules & MP_RULE_ABOVE_MIN) != 0;
  draw.least = std::max(is_open ? std::nextafter(rule.min, largest) : rule.min, -largest);
  draw.most = std::min(rule.max, largest);
  words = describe_rule(rule).empty() ? "finite" : describe_rule(rule);
  if (is_single) {
    if (draw.law.least >= 0) {
      draw.law.least = std::max<double>(draw.law.least, std::numeric_limits<float>::min());
    }
    words += " in float32";
  }
}

// The run fails at the first draw that leaves the range. One that is likely to is refused at once.
void check_tails(const DrawSet& set, std::size_t index, const Plan& plan) {
  const std::uint64_t paths = plan.sampling.searching ? 1 << 20 : plan.sampling.paths;
  const double rarest =
      std::clamp(0.1 * static_cast<double>(plan.sampling.replicates) / static_cast<double>(paths),
                 0x1p-53, 1e-4);
  const DrawnParameter& parameter = set.parameters[index];
  for (const double probability : {0.5, 1e-2, 1e-4, rarest}) {
    for (const bool is_low : {true, false}) {
      const double value = set.quantile(index, is_low ? probability : 1 - probability);
      if (is_low ? value < set.draws[index].least : value > set.draws[index].most) {
        refuse(
            "--draw: {} must be {}, but one in {} draws from {} is {:.6g} or {}; choose a law that "
            "stays in range, such as uniform, lognormal, gamma or beta",
            parameter.name, parameter.range, with_commas(std::llround(1 / probability)),
            parameter.law, value, is_low ? "less" : "more");
      }
    }
  }
}

}  // namespace

DrawSet match_laws(const std::vector<OptionValue>& laws, const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  DrawSet set;
  ParameterTable medians{{}, {}, 1, {}, "--draw", {}};
  for (const OptionValue& given : laws) {
    const std::size_t index = set.draws.size();
    const mp_parameter& rule = rule_of_drawn(plugin, given.name);
    const WrittenLaw written(given.only_text(), "--draw " + given.name);
    if ((rule.rules & MP_RULE_WHOLE) != 0) {
      refuse("--draw: {} must be {}, and no law gives whole numbers; use --sweep or --path-params",
             given.name, describe_rule(rule));
    }
    const std::size_t table = set.tables.size();
    Draw& draw = set.draws.emplace_back(Draw{written.make(set.tables), table, 0, 0, false});
    set.parameters.push_back({given.name, written.text()});
    set_allowed_range(rule, plugin.is_single(), draw, set.parameters.back().range);
    draw.can_leave =
        set.quantile(index, 0x1p-53) < draw.least || set.quantile(index, 1 - 0x1p-53) > draw.most;
    check_tails(set, index, plan);
    medians.names.push_back(given.name);
    medians.values.push_back(set.quantile(index, 0.5));
  }
  const AxisLengths& lengths = plan.model.parameters.lengths;
  const Varier varier(plugin, lengths, medians);
  if (const std::string name = varier.overlap(Varier(plugin, lengths, plan.inputs.scenarios));
      !name.empty()) {
    refuse("{} is both drawn and varied between scenarios; keep one", name);
  }
  for (std::size_t i = 0; i < set.parameters.size(); ++i) {
    set.parameters[i].offsets = varier.offsets(i);
  }
  return set;
}

void check_draw_options(const RunSpec& spec, bool has_indices) {
  const auto refuse_with = [](bool conflicts, const char* own, const char* other, const char* why) {
    if (conflicts) {
      refuse("{} cannot go with {}: {}", own, other, why);
    }
  };
  const bool is_sobol = spec.noise.generator == Generator::sobol;
  const std::uint64_t replicates = spec.sampling.replicates;
  refuse_with(spec.has_path_parameters(), "--draw", "--path-params",
              "both give each path its parameters; put the draws in that file");
  refuse_with(spec.outputs.saves_state, "--draw", "--save-state",
              "a run that went on from those states would lack their draws; use --path-params");
  for (const char* option : {"sensitivity", "second-order"}) {
    refuse_with(spec.has(option), "--draw", fmt::format("--{}", option).c_str(),
                "the search for jumps cannot try every draw; compare scenarios with --sweep");
  }
  refuse_with(spec.noise.antithetic && is_sobol, "--draw with --generator sobol", "--antithetic",
              "Sobol points already balance the draws; keep one");
  refuse_with(has_indices && spec.has_initial_states(), "--sobol-indices", "--initial",
              "the given states have a share of the variance that no second sample can measure");
  refuse_with(has_indices && !spec.outputs.weight.empty(), "--sobol-indices", "--weight",
              "the indices would be those of the paths without their weights");
  if (spec.noise.antithetic && replicates > 1 && replicates % 2 != 0) {
    refuse("--antithetic needs both paths of a pair to share their draws; make --replicates even");
  }
  if (is_sobol && spec.sampling.leaf() % sobol_replicates != 0) {
    refuse("--replicates is {}, which Sobol's {} replicates cannot share; take a power of two",
           replicates, sobol_replicates);
  }
}

std::uint64_t paths_per_whole_draws(const Sampling& sampling, const Noise& noise) {
  return sampling.replicates *
         (noise.generator == Generator::sobol && sampling.replicates > 1 ? sobol_replicates : 1);
}

void require_whole_draws(const char* option, std::uint64_t count, const Plan& plan) {
  if (const std::uint64_t unit = paths_per_whole_draws(plan.sampling, plan.noise);
      count % unit != 0) {
    refuse("{} is {}, but with --replicates {} must be a multiple of {}; the nearest are {} and {}",
           option, count, plan.sampling.replicates, unit, count / unit * unit,
           (count / unit + 1) * unit);
  }
}

}  // namespace manypaths
