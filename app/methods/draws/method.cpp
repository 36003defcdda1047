#include "methods/draws/method.hpp"

#include "core/text.hpp"
#include "device/preparer.hpp"
#include "methods/draws/checks.hpp"
#include "methods/draws/written_law.hpp"
#include "plan/codecs.hpp"
#include "plan/inputs.hpp"

namespace manypaths {
namespace {

constexpr std::size_t max_drawn = 1024;
constexpr std::size_t max_drawn_with_indices = 256;

// A law is kept in its canonical spelling, so that the shards of a run agree however they wrote it.
OptionCodec law_codec() {
  OptionCodec laws = codec::named_values(&Draws::laws, "NAME=LAW");
  laws.set = [](RunSpec& spec, const OptionValue& given, const std::string& what) {
    const OptionValue named = given.named(what, "NAME=LAW, such as 'rate=uniform(0,1)'");
    const WrittenLaw law(OptionValue{named.items}.text(), what + " " + printable(named.name));
    spec.methods.get<Draws>().laws.push_back({{law.text()}, named.name});
  };
  return laws;
}

// The model's prepare may refuse a draw or warn of it, and the user should hear of that at once.
void try_first_draws(const DrawSource& source, Plan& plan) {
  const std::uint64_t replicates = source.paths_per_row();
  const std::uint64_t rows =
      std::min<std::uint64_t>(divide_up(plan.sampling.paths, replicates), 256);
  const Preparer prepare(plan.model.plugin, plan.grid, plan.inputs.tables);
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::uint64_t path = plan.sampling.first_path + row * replicates;
    const Parameters parameters =
        source.parameters_of(row % plan.scenarios(), path, row_variants::first_sample);
    try {
      prepare(parameters, &plan.model.notices);
    } catch (const InputError& error) {
      source.refuse_path(parameters, path, error);
    }
  }
}

// Whether a change of a parameter can hand the model's random numbers to other draws or events. A
// model whose noise is all on demand may have its own rejection loop or Gillespie's method.
bool has_shifting_draws(const Plugin& plugin) {
  return plugin.draws_on_demand() && (plugin.samples_by_rejection() || plugin.repeats_steps() ||
                                      plugin.table().normals_per_step == 0);
}

// Philox under another key gives the second sample of the noise. Under Sobol, another scramble of
// the same points would not be independent enough of the first.
Noise second_noise(Noise noise) {
  noise.seed ^= 0xa54ff53a5f1d36f1;
  noise.generator = noise.plain().generator;
  return noise;
}

}  // namespace

void Draws::add_traits(RunTraits& traits) const {
  traits.makes_rows = true;
  traits.path_cost += has_indices ? laws.size() + 2 : 0;
}

std::vector<RunOption> Draws::options() const {
  return {
      {"draw", "NAME=LAW",
       "each path draws this parameter from uniform(a,b), normal(mean,sd), "
       "lognormal(median,sigma), loguniform(a,b), gamma(shape,scale) or beta(a,b)",
       OptionTopic::inputs, OptionRole::path, law_codec(), "draw"},
      {"sobol-indices", "", "each drawn parameter's share of each output's variance",
       OptionTopic::statistics, OptionRole::results, codec::flag(&Draws::has_indices),
       "sobol_indices"},
  };
}

void Draws::complete(RunSpec& spec) {
  if (!is_used()) {
    if (has_indices) {
      refuse("--sobol-indices applies to the parameters of --draw, which is missing");
    }
    return;
  }
  if (const std::size_t most = has_indices ? max_drawn_with_indices : max_drawn;
      laws.size() > most) {
    refuse("{} are drawn, and a run {}takes {}", counted(laws.size(), "parameter"),
           has_indices ? "with --sobol-indices " : "", with_commas(most));
  }
  if (has_indices) {
    require_statistics(spec);
  }
  check_draw_options(spec, has_indices);
  const std::uint64_t unit = paths_per_whole_draws(spec.sampling, spec.noise);
  spec.default_paths = divide_up(spec.default_paths, unit) * unit;
}

void Draws::adopt(Plan& plan, const std::function<AxisLengths()>& /*lengths*/) {
  if (is_used()) {
    has_noise = std::exchange(plan.model.is_random, true);
    has_totals_of_mean = has_shifting_draws(plan.model.plugin);
  }
}

// Wherever the plan needs one value of a drawn parameter, it has the median.
void Draws::resolve(const RunSpec& spec, Plan& plan) {
  if (!is_used()) {
    return;
  }
  if (plan.model.plugin.offers(MP_CALL_EXERCISE)) {
    refuse(
        "--draw cannot go with {}: each draw would need an exercise rule of its own; use --sweep",
        plan.model.plugin.name());
  }
  if (spec.whole_units) {
    require_whole_draws("--paths", plan.sampling.paths, plan);
    require_whole_draws("--first-path", plan.sampling.first_path, plan);
  }
  plan.inputs.drawn = names();
  const DrawSet set = match_laws(laws, plan);
  for (std::size_t i = 0; i < set.parameters.size(); ++i) {
    for (const std::size_t offset : set.parameters[i].offsets) {
      plan.model.parameters.values[offset] = set.quantile(i, 0.5);
    }
  }
  for (const ParameterValue& setting : spec.parameters) {
    if (setting.origin.starts_with("--set") &&
        std::ranges::count(plan.inputs.drawn, setting.name) > 0 &&
        setting.rows.size() * setting.rows[0].size() == 1) {
      plan.notes.warn("overridden_setting",
                      setting.name + " varies in this run, which overrides its --set",
                      {setting.name});
    }
  }
}

void Draws::check(const Plan& plan) const {
  if (!has_noise && plan.sampling.replicates > 1) {
    refuse(
        "--replicates would repeat the same path, since {} draws no random numbers; leave it out",
        plan.model.plugin.name());
  }
}

void Draws::add_programs(Plan& plan) {
  const auto source = std::make_shared<DrawSource>(match_laws(laws, plan), plan);
  plan.inputs.constants_source = source;
  try_first_draws(*source, plan);
  if (!has_indices) {
    return;
  }
  const auto add = [&](std::size_t variant, bool has_second_noise) {
    PathProgram& program = plan.coupled.emplace_back(coupled_program(plan));
    program.row_variant = variant;
    // All programs then share one kernel, whichever their generator is.
    program.features |= program.noise.generator == Generator::sobol ? MP_FEATURE_SHAPED_NOISE : 0;
    program.noise = has_second_noise ? second_noise(program.noise) : program.noise;
  };
  add(row_variants::second_sample, true);
  for (std::size_t parameter = 0; parameter < laws.size(); ++parameter) {
    add(row_variants::mixed + parameter, false);
  }
  if (has_noise) {
    add(row_variants::first_sample, true);
  }
}

void Draws::extend(std::uint64_t paths, Plan& plan) { require_whole_draws("--paths", paths, plan); }

std::vector<const Statistic*> Draws::statistics() const { return {sobol_indices_statistic()}; }

void Draws::summarise(const Results& /*results*/, RunSummary& summary) const {
  summary.lines.push_back(printable("drawn: " + first_few(texts_of(laws))));
  for (const OptionValue& law : laws) {
    summary.json.emplace_back("draws/" + replace_all(replace_all(law.name, "~", "~0"), "/", "~1"),
                              law.only_text());
  }
}

std::vector<ExportedTable> Draws::exports() const {
  return {{"sobol-indices", "--sobol-indices",
           [](const Plan& plan) { return plan.methods.get<Draws>().has_indices; },
           export_sobol_indices}};
}

std::vector<Fact> Draws::facts(Plan& /*plan*/) {
  if (!is_used()) {
    return {};
  }
  return {{"has_noise", &has_noise}, {"has_totals_of_mean", &has_totals_of_mean}};
}

std::vector<std::string> Draws::write(LayoutWriter& /*writer*/, const Plan& /*plan*/) const {
  return is_used() ? std::vector<std::string>{"draws", "drawn_parameter"}
                   : std::vector<std::string>{};
}

void Draws::read(const h5::Reader& /*reader*/, Plan& plan) { plan.inputs.drawn = names(); }

std::vector<std::string> Draws::names() const {
  std::vector<std::string> found(laws.size());
  std::ranges::transform(laws, found.begin(), &OptionValue::name);
  return found;
}

std::unique_ptr<Method> make_draws(const Method* original) { return new_or_copy<Draws>(original); }

}  // namespace manypaths
