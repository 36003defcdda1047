#include "methods/split/method.hpp"

#include <manypaths/kernels.h>
#include <cmath>

#include "device/placement.hpp"
#include "methods/exclusions.hpp"
#include "methods/split/selection.hpp"
#include "plan/codecs.hpp"
#include "report/csv_writer.hpp"
#include "run/coupled_paths.hpp"
#include "run/trial.hpp"
#include "store/hdf5_reader.hpp"
#include "store/identity.hpp"

namespace manypaths {
namespace {

// The least of the best scores of a few trial paths; infinity if none has one.
double ordinary_score(const Trial& trial, double goal) {
  Plan small =
      trial.from_init(1, MP_TILE_LANES, std::min(trial.plan().grid.steps, max_trial_steps));
  small.model.own_rows = trial.plan().model.own_rows;
  const Workload work = small.workload();
  const Resources resources = with_pools(trial.one_thread(), small.model.plugin);
  std::string why_not_gpu;
  const std::unique_ptr<Backend> backend = choose_backend(work, resources, why_not_gpu);
  const PlacedInputs inputs(work.programs[0], backend.get());
  CoupledPaths paths(*backend, small, inputs, MP_TILE_LANES, 1);
  paths.begin({0, MP_TILE_LANES}, 0, {});
  mp_job job = paths.job();
  job.end_step = job.last_step;
  paths.worker().call(job, call_of(MP_CALL_SPLITTING_STEP, &goal));
  double lowest = mp::infinity;
  for (const double best : std::span(job.outputs + MP_SPLITTING_BEST * job.stride, job.paths)) {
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

// Writes one row for each threshold.
void export_thresholds(const Results& results, CsvWriter& csv) {
  csv.header({"level", "probability", "std_error"});
  for (std::size_t i = 0, count = results.length("score_level"); i < results.scenarios() * count;
       ++i) {
    csv.begin(i / count);
    csv.cell(results.at("score_level", {i % count}));
    csv.cell(results.arrays.at("level_probability_mean")[i]);
    csv.cell(results.arrays.at("level_probability_std_error")[i]);
    csv.end();
  }
}

}  // namespace

void Split::add_traits(RunTraits& traits) const {
  IslandMethod::add_traits(traits);
  traits.leader = "split";
  traits.has_known_length = false;
  traits.path_cost = 16;
  traits.needs_declared_state = true;
  traits.kernel_features |= MP_KERNEL_SPLITTING_STEP;
}

std::vector<RunOption> Split::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {{"level", "L", "the score to reach; in a rising list, the others are reported on the way",
           islands, path, value(&Split::levels)},
          IslandMethod::options()[0]};
}

std::optional<MethodCommand> Split::command() const {
  return MethodCommand{
      "split",
      "Find the chance of a rare event by multilevel splitting on the model's score",
      "manypaths split double_well --set diffusion=0.05 --horizon 2 --steps 200 --level 1",
      {{"level", ""},
       {"paths", "paths of one island (default 4096)"},
       {"islands", ""},
       {"steps", ""},
       {"set", ""},
       {"output,o", ""}}};
}

std::string Split::why_refuses(const RunOption& option) const {
  const std::string reason = find_exclusion(
      {{"outputs save-state quantiles", "it gives probabilities, and no outputs or states"}},
      option);
  return reason.empty() ? IslandMethod::why_refuses(option) : reason;
}

void Split::complete(RunSpec& spec) {
  if (is_used() && levels.text().empty()) {
    refuse("split needs --level, the score whose chance it is to find");
  }
  IslandMethod::complete(spec);
}

// Its paths have no outputs, and keep the rows of MP_CALL_SPLITTING_STEP in their place.
void Split::adopt(Plan& plan, const std::function<AxisLengths()>& /*lengths*/) {
  if (!is_used()) {
    return;
  }
  if (!plan.model.plugin.offers(MP_CALL_SPLITTING_STEP)) {
    refuse(
        "{} has no score of this form to split on: MP_FN static Real score(const State& s, const "
        "Parameters& p, auto& at), where p is what any prepare returns",
        plan.model.plugin.name());
  }
  plan.model.own_rows = MP_SPLITTING_ROWS + plan.state_rows();
}

// A single level gets round ones below it, from where ordinary paths get to.
void Split::tune(const RunSpec& spec, const Resources& resources, Plan& plan) {
  std::vector<double> given;
  for (const double level : levels.reals("--level")) {
    given.push_back(level + 0.0);
  }
  if (!strictly_rises(given)) {
    refuse("--level is {}, but its levels must rise", quote(levels.text()));
  }
  if (const Trial trial(plan, resources); given.size() == 1) {
    thresholds = round_numbers(trial.recall("ordinary score " + levels.text(),
                                            [&] { return ordinary_score(trial, given[0]); }),
                               given[0]);
  }
  std::ranges::copy(given, std::back_inserter(thresholds));
  IslandMethod::tune(spec, resources, plan);
}

std::size_t Split::record_width(const Plan& /*plan*/) const {
  return split_record::probabilities + thresholds.size();
}

std::vector<ExportedTable> Split::exports() const {
  return {{"levels", "split", [](const Plan& plan) { return plan.methods.get<Split>().is_used(); },
           export_thresholds}};
}

void Split::read(const h5::Reader& reader, Plan& plan) {
  IslandMethod::read(reader, plan);
  if (is_used()) {
    thresholds = reader.numbers<double>("score_level");
    if (!strictly_rises(thresholds)) {
      reader.damaged("score_level");
    }
  }
}

void Split::identify(const Plan& /*plan*/, Identity& identity) const {
  identity.push_back({"the list of levels", in_words(thresholds)});
}

std::unique_ptr<Method> make_split(const Method* original) { return new_or_copy<Split>(original); }

}  // namespace manypaths
