#include "exec/pilot.hpp"

#include <algorithm>
#include <bit>
#include <manypaths/random/philox.hpp>
#include <map>

#include "core/limits.hpp"
#include "core/thread_pool.hpp"
#include "exec/engine.hpp"

namespace manypaths {
namespace {

// One of the run's paths from each of `count` equal stretches. Its place there is scrambled, so
// that rows which repeat a pattern cannot fall in step with it.
std::vector<std::uint64_t> source_paths(const Simulation& simulation, std::uint32_t count) {
  std::vector<std::uint64_t> paths;
  for (std::uint32_t i = 0; i < count; ++i) {
    const double share = (i + mp::Philox(0)({{i, 0, 0, 0}}).word[0] * 0x1p-32) / count;
    const auto position = static_cast<std::uint64_t>(share * static_cast<double>(simulation.paths));
    paths.push_back(simulation.first_path + std::min(position, simulation.paths - 1));
  }
  return paths;
}

class SampledStates : public InitialStates {
 public:
  SampledStates(const Simulation& simulation, std::size_t first_scenario, std::uint32_t count)
      : source_(simulation.initial),
        paths_(source_paths(simulation, count)),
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
  GridMaker(const Design& design, const SeriesPlan& plan, unsigned threads)
      : design_(design),
        plan_(plan),
        levels_(plan.pilot_levels()),
        threads_(threads),
        grids_(plan.probes()) {}

  void add(std::size_t probe, std::span<const double> values) {
    std::vector<double>& sample = waiting_[probe];
    sample.insert(sample.end(), values.begin(), values.end());
    if (sample.size() == design_.pilot_paths) {
      ready_.emplace_back(probe, std::move(waiting_.extract(probe).mapped()));
    }
    if (ready_.size() >= 512 && design_.weight.empty()) {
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
      const auto& [probe, sample] = ready_[i];
      grids_[probe] = make_grid(sample, levels_);
      if (const std::optional<std::size_t> weights = plan_.weight_probe(probe)) {
        weigh_grid(grids_[probe], sample,
                   std::ranges::find(ready_, *weights, &Sample::first)->second, levels_,
                   design_.likelihood_ratio);
      }
    });
    ready_.clear();
  }

  using Sample = std::pair<std::size_t, std::vector<double>>;  // a probe and its values

  const Design& design_;
  const SeriesPlan& plan_;
  std::span<const double> levels_;
  unsigned threads_;
  ThreadPool pool_;
  std::vector<HistogramGrid> grids_;
  std::map<std::size_t, std::vector<double>> waiting_;
  std::vector<Sample> ready_;
};

}  // namespace

Simulation pilot_of(const Simulation& simulation, std::size_t first_scenario, std::size_t scenarios,
                    std::uint32_t paths) {
  Simulation pilot(simulation.plugin);
  pilot.parameters = simulation.parameters;
  pilot.scenarios.rows = scenarios;
  pilot.tables = simulation.tables;
  pilot.seed = simulation.seed;
  pilot.paths = paths;
  pilot.first_step = simulation.first_step;
  pilot.steps = simulation.steps;
  pilot.dt = simulation.dt;
  pilot.calendar = simulation.calendar;
  pilot.generator =
      simulation.generator == Generator::sobol ? Generator::philox : simulation.generator;
  pilot.columns = simulation.columns;
  pilot.reduces = false;
  pilot.exercise = simulation.exercise.of_scenarios(first_scenario, scenarios);
  pilot.stores_paths = true;

  if (simulation.initial) {
    pilot.initial = std::make_shared<SampledStates>(simulation, first_scenario, paths);
  }
  std::vector<std::uint64_t> rows{0};
  if (simulation.path_parameters) {
    pilot.path_parameters.emplace().rows = paths;
    rows = source_paths(simulation, paths);
  }
  const auto pieces = static_cast<std::ptrdiff_t>(simulation.pieces_per_row());
  for (std::size_t scenario = first_scenario; scenario < first_scenario + scenarios; ++scenario) {
    for (const std::uint64_t path : rows) {
      const auto row = static_cast<std::ptrdiff_t>(scenario * simulation.rows_per_scenario() +
                                                   path / simulation.replicates);
      std::copy_n(simulation.constants.begin() + row * pieces, pieces,
                  std::back_inserter(pilot.constants));
    }
  }
  return pilot;
}

// A few steps without draws on demand cost next to nothing, however small the run is.
std::uint64_t pilot_size(const Simulation& simulation) {
  const bool is_affordable = simulation.paths >= most_pilot_paths / 2 ||
                             (simulation.paths >= 2048 && simulation.steps <= 2048) ||
                             (simulation.steps <= 64 && !simulation.plugin.draws_on_demand());
  return is_affordable || !SeriesPlan(simulation).needs_pilot()
             ? most_pilot_paths
             : std::bit_ceil(std::max<std::uint64_t>(simulation.paths, MP_TILE_LANES));
}

std::vector<HistogramGrid> run_pilot(const Simulation& simulation, const Resources& resources) {
  const SeriesPlan plan(simulation);
  if (!plan.needs_pilot()) {
    return {};
  }
  const auto pilot_paths = static_cast<std::uint32_t>(simulation.pilot_paths);
  GridMaker maker(simulation, plan, resources.threads != 0 ? resources.threads : available_cores());
  Resources one_batch = resources;
  one_batch.batch = pilot_paths;
  constexpr std::size_t scenarios_at_once = 16;
  for (std::size_t first = 0; first < simulation.scenarios.rows; first += scenarios_at_once) {
    Simulation pilot =
        pilot_of(simulation, first, std::min(scenarios_at_once, simulation.scenarios.rows - first),
                 pilot_paths);
    if (plan.cells() > 0 && simulation.times() > 0) {
      pilot.observe_every = simulation.observe_every;
      pilot.observed_steps = simulation.observed_steps;
      pilot.kept_paths = pilot_paths;
    }
    Engine engine(pilot, one_batch);
    engine.send_trajectories_to([&](const TrajectoryPiece& piece) {
      const std::vector<std::size_t>& observed = plan.columns_at(piece.time);
      maker.add(plan.probe(piece.time, first + piece.scenario,
                           std::ranges::find(observed, piece.column) - observed.begin()),
                piece.values);
    });
    engine.run_in_turn({0, pilot_paths}, [&](const PathBlock& block) {
      for (std::size_t scenario = 0; scenario < pilot.scenarios.rows; ++scenario) {
        for (std::size_t column = 0; column < block.columns.size(); ++column) {
          maker.add(plan.probe(plan.final_stage(), first + scenario, column),
                    {block.columns[column] + scenario * block.scenario_stride, block.paths.count});
        }
      }
    });
  }
  return maker.finish();
}

}  // namespace manypaths
