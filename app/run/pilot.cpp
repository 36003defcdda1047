#include "run/pilot.hpp"

#include <algorithm>
#include <bit>
#include <manypaths/random/philox.hpp>
#include <map>

#include "core/limits.hpp"
#include "core/thread_pool.hpp"
#include "device/constants_source.hpp"
#include "run/engine.hpp"

namespace manypaths {
namespace {

// One of the run's paths from each of `count` equal stretches. Its place there is scrambled, so
// that rows which repeat a pattern cannot fall in step with it.
std::vector<std::uint64_t> source_paths(const Plan& plan, std::uint32_t count) {
  std::vector<std::uint64_t> paths;
  for (std::uint32_t i = 0; i < count; ++i) {
    const double share = (i + mp::Philox(0)({{i, 0, 0, 0}}).word[0] * 0x1p-32) / count;
    const auto position =
        static_cast<std::uint64_t>(share * static_cast<double>(plan.sampling.paths));
    paths.push_back(plan.sampling.first_path + std::min(position, plan.sampling.paths - 1));
  }
  return paths;
}

class SampledStates : public InitialStates {
 public:
  SampledStates(const Plan& plan, std::size_t first_scenario, std::uint32_t count)
      : source_(plan.inputs.initial),
        paths_(source_paths(plan, count)),
        first_scenario_(first_scenario) {}

  [[nodiscard]] StateBlock read(std::size_t scenario,
                                std::span<const std::uint64_t> paths) const override {
    return source_->read(first_scenario_ + scenario,
                         std::span(paths_).subspan(paths[0], paths.size()));
  }

 private:
  std::shared_ptr<const InitialStates> source_;
  std::vector<std::uint64_t> paths_;
  std::size_t first_scenario_;
};

// Samples wait here until there are enough to sort on all cores. Under weights, all wait until the
// end.
class GridMaker {
 public:
  GridMaker(const Plan& plan, const SeriesLayout& layout, unsigned threads)
      : plan_(plan),
        layout_(layout),
        levels_(layout.pilot_probabilities()),
        threads_(threads),
        grids_(layout.slots()) {}

  void add(std::size_t slot, std::span<const double> values) {
    std::vector<double>& sample = waiting_[slot];
    sample.insert(sample.end(), values.begin(), values.end());
    if (sample.size() == plan_.outputs.pilot_paths) {
      ready_.emplace_back(slot, std::move(waiting_.extract(slot).mapped()));
    }
    if (ready_.size() >= 512 && plan_.outputs.weight.empty()) {
      sort_ready();
    }
  }

  std::vector<HistogramGrid> finish() {
    sort_ready();
    return std::move(grids_);
  }

 private:
  void sort_ready() {
    pool_.share_out(threads_, ready_.size(), [&](std::size_t /*thread*/, std::uint64_t i) {
      const auto& [slot, sample] = ready_[i];
      grids_[slot] = make_grid(sample, levels_);
      if (const std::optional<std::size_t> weights = layout_.weight_slot(slot)) {
        weigh_grid(grids_[slot], sample,
                   std::ranges::find(ready_, *weights, &Sample::first)->second, levels_,
                   plan_.outputs.likelihood_ratio);
      }
    });
    ready_.clear();
  }

  using Sample = std::pair<std::size_t, std::vector<double>>;  // a slot and its values

  const Plan& plan_;
  const SeriesLayout& layout_;
  std::span<const double> levels_;
  unsigned threads_;
  ThreadPool pool_;
  std::vector<HistogramGrid> grids_;
  std::map<std::size_t, std::vector<double>> waiting_;
  std::vector<Sample> ready_;
};

}  // namespace

Plan small_plan(const Plan& plan, Range scenarios, std::span<const std::uint64_t> rows) {
  Plan small;
  small.model = plan.model;
  small.inputs.scenarios.rows = scenarios.count;
  small.inputs.tables = plan.inputs.tables;
  small.grid = plan.grid.unobserved();
  small.outputs.columns = plan.outputs.columns;
  small.outputs.reduces = false;
  const std::size_t rule_numbers = plan.model.rule.size() / plan.scenarios();
  const auto rule = std::span(plan.model.rule)
                        .subspan(scenarios.first * rule_numbers, scenarios.count * rule_numbers);
  small.model.rule.assign(rule.begin(), rule.end());
  small.model.own_rows = 0;
  const std::size_t pieces = plan.pieces_per_row();
  Constants constants;
  for (std::size_t scenario = scenarios.first; scenario < scenarios.end(); ++scenario) {
    for (const std::uint64_t row : rows) {
      std::ranges::copy(
          std::span(*plan.model.constants)
              .subspan((scenario * plan.inputs.rows_per_scenario() + row) * pieces, pieces),
          std::back_inserter(constants));
    }
  }
  small.model.constants = std::make_shared<Constants>(std::move(constants));
  return small;
}

Plan pilot_of(const Plan& plan, std::size_t first_scenario, std::size_t scenarios,
              std::uint32_t paths) {
  std::vector<std::uint64_t> rows =
      plan.inputs.path_parameters ? source_paths(plan, paths) : std::vector<std::uint64_t>{0};
  for (std::uint64_t& row : rows) {
    row /= plan.sampling.replicates;
  }
  Plan pilot = small_plan(plan, {first_scenario, scenarios}, rows);
  pilot.noise = plan.noise.plain();
  pilot.sampling.paths = paths;
  if (plan.inputs.initial) {
    pilot.inputs.initial = std::make_shared<SampledStates>(plan, first_scenario, paths);
  }
  if (plan.inputs.path_parameters) {
    pilot.inputs.path_parameters.emplace().rows = paths;
  }
  if (plan.inputs.constants_source) {
    pilot.inputs.constants_source =
        plan.inputs.constants_source->for_pilot({first_scenario, scenarios});
  }
  return pilot;
}

// A few steps without draws on demand cost next to nothing, however small the run is.
std::uint64_t pilot_size(const Plan& plan) {
  const bool is_affordable = plan.sampling.paths >= max_pilot_paths / 2 ||
                             (plan.sampling.paths >= 2048 && plan.grid.steps <= 2048) ||
                             (plan.grid.steps <= 64 && !plan.model.plugin.draws_on_demand());
  return is_affordable || !SeriesLayout(plan).needs_pilot()
             ? max_pilot_paths
             : std::bit_ceil(std::max<std::uint64_t>(plan.sampling.paths, MP_TILE_LANES));
}

std::vector<HistogramGrid> run_pilot(const Plan& plan, const Resources& resources) {
  const SeriesLayout layout(plan);
  if (!layout.needs_pilot()) {
    return {};
  }
  const auto pilot_paths = static_cast<std::uint32_t>(plan.outputs.pilot_paths);
  GridMaker maker(plan, layout, resources.thread_count());
  Resources one_batch = resources;
  one_batch.batch = pilot_paths;
  constexpr std::size_t scenarios_at_once = 16;
  for (std::size_t first = 0; first < plan.scenarios(); first += scenarios_at_once) {
    Plan pilot =
        pilot_of(plan, first, std::min(scenarios_at_once, plan.scenarios() - first), pilot_paths);
    if (layout.cells() > 0 && plan.grid.times() > 0) {
      pilot.grid.observe_every = plan.grid.observe_every;
      pilot.grid.observed_steps = plan.grid.observed_steps;
      pilot.outputs.kept_paths = pilot_paths;
    }
    Engine engine(pilot, one_batch);
    engine.send_trajectories_to([&](const TrajectoryPiece& piece) {
      const std::vector<std::size_t>& observed = layout.columns_at(piece.time);
      maker.add(layout.slot(piece.time, first + piece.scenario,
                            std::ranges::find(observed, piece.column) - observed.begin()),
                piece.values);
    });
    engine.run_in_turn({0, pilot_paths}, [&](const BatchResult& batch) {
      const PathBlock& block = batch.block;
      for (std::size_t scenario = 0; scenario < pilot.scenarios(); ++scenario) {
        for (std::size_t column = 0; column < block.columns.size(); ++column) {
          maker.add(layout.slot(layout.final_stage(), first + scenario, column),
                    {block.columns[column] + scenario * block.scenario_stride, block.paths.count});
        }
      }
    });
  }
  return maker.finish();
}

}  // namespace manypaths
