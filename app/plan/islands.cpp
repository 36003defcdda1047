#include "plan/islands.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "exec/path_sample.hpp"
#include "exec/variant.hpp"
#include "plan/filter_data.hpp"
#include "stats/islands.hpp"

namespace manypaths {
namespace {

// The least of the best scores of a few trial paths; infinity if none has one.
double ordinary_score(const Simulation& simulation, double goal) {
  Simulation trial =
      trial_of(simulation, 1, MP_TILE_LANES, std::min(simulation.steps, most_trial_steps));
  trial.method = simulation.method;
  const Resources resources = with_pools(one_core(), trial);
  std::string why_not_gpu;
  const std::unique_ptr<Backend> backend = choose_backend(trial, resources, why_not_gpu);
  const PlacedInputs inputs(trial, backend.get());
  Variant paths(*backend, inputs, trial.paths, 1);
  paths.begin({0, trial.paths}, 0, {});
  mp_job job = paths.job();
  job.end_step = job.last_step;
  paths.worker().call(job, call_of(MP_CALL_CLIMB, &goal));
  double lowest = mp::infinity;
  for (const double best : std::span(job.outputs + MP_CLIMB_BEST * job.stride, job.paths)) {
    lowest = std::isfinite(best) ? std::min(lowest, best) : lowest;
  }
  return lowest;
}

// Up to 20 multiples of 1, 2 or 5 times a power of ten, from `low` to below `high`.
std::vector<double> round_numbers(double low, double high) {
  const auto decimal = [](double digits, int exponent) {
    return parse_real(fmt::format("{:.0f}e{}", digits, exponent), "a level");
  };
  const double least_gap = (high - low) / 20;
  if (!(least_gap > 1e-9 * std::abs(high)) || !std::isnormal(least_gap)) {
    return {};
  }
  const std::string written = fmt::format("{:e}", least_gap);
  const int exponent = std::stoi(written.substr(written.find('e') + 1));
  constexpr std::array factors{1.0, 2.0, 5.0, 10.0};
  const double factor =
      *std::ranges::find_if(factors, [&](double f) { return decimal(f, exponent) >= least_gap; });
  std::vector<double> numbers;
  for (auto k = std::llround(std::ceil(low / decimal(factor, exponent)));; ++k) {
    const double number = decimal(static_cast<double>(k) * factor, exponent);
    if (number >= high) {
      return numbers;
    }
    numbers.push_back(number);
  }
}

}  // namespace

void check_model_suits_method(const Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  if (simulation.filters() && !plugin.offers(MP_CALL_LOG_LIKELIHOOD)) {
    refuse(
        "{} cannot be filtered; add MP_DATA(...) and MP_FN static Real log_likelihood(const State& "
        "s, const Parameters& p, const Data& data, auto& at)",
        plugin.name());
  }
  if (simulation.splits() && !plugin.offers(MP_CALL_CLIMB)) {
    refuse(
        "{} has no score of this form to split on: MP_FN static Real score(const State& s, const "
        "Parameters& p, auto& at), where p is what any prepare returns",
        plugin.name());
  }
}

std::vector<std::string> data_names(const Simulation& simulation) {
  std::vector<std::string> names;
  for (const Field& field : simulation.plugin.data()) {
    std::ranges::transform(elements(field, simulation.parameters.lengths),
                           std::back_inserter(names), &Element::name);
  }
  return names;
}

void plan_filter(const RunSpec& spec, Simulation& simulation) {
  const std::vector<std::string> names = simulation.data.names = data_names(simulation);
  if (std::ranges::count(names, "time") > 0) {
    refuse(
        "the MP_DATA of {} has a number named time, which is the data's own column; read it as "
        "at.time()",
        simulation.plugin.name());
  }
  read_filter_data(spec, simulation);
}

// Splitting numbers a path's generations from its bit 32 on.
void choose_islands(Simulation& simulation) {
  if (simulation.paths < 2) {
    refuse("--paths is 1, but an island needs at least 2");
  }
  const std::uint64_t most = simulation.splits() ? std::uint64_t{1} << 32 : independent_path_step;
  if (simulation.paths > most / simulation.islands) {
    refuse("{} of {} are more than the {} paths that {} can number",
           counted(simulation.islands, "island"), counted(simulation.paths, "path"),
           with_commas(most), simulation.method);
  }
  simulation.paths *= simulation.islands;
  simulation.stores_paths = false;
}

void choose_score_levels(const RunSpec& spec, Simulation& simulation) {
  std::vector<double> levels;
  for (const std::string_view text : split(spec.levels, ',')) {
    levels.push_back(parse_real(text, "--level") + 0.0);
  }
  if (std::ranges::adjacent_find(levels, std::ranges::greater_equal()) != levels.end()) {
    refuse("--level is {}, but its levels must rise", quote(spec.levels));
  }
  if (levels.size() == 1) {
    simulation.score_levels = round_numbers(ordinary_score(simulation, levels[0]), levels[0]);
  }
  std::ranges::copy(levels, std::back_inserter(simulation.score_levels));
}

void check_island_records(const Simulation& simulation) {
  constexpr double most_bytes = 1e9;
  const std::size_t width = record_width(simulation);
  if (const double bytes = 8 * static_cast<double>(simulation.islands * simulation.scenarios.rows) *
                           static_cast<double>(width);
      bytes > most_bytes) {
    refuse(
        "the results of {} x {} x {} take {}, and the limit is {}; take fewer of those, or of "
        "--outputs and --quantiles",
        counted(simulation.islands, "island"), counted(simulation.scenarios.rows, "scenario"),
        counted(width, "number"), byte_size(bytes), byte_size(most_bytes));
  }
}

}  // namespace manypaths
