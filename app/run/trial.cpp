#include "run/trial.hpp"

#include "core/digest.hpp"
#include "core/limits.hpp"
#include "device/constants_source.hpp"
#include "run/engine.hpp"
#include "run/pilot.hpp"

namespace manypaths {

PathSample sample_paths(const Plan& plan, const Resources& resources) {
  Engine engine(plan, resources);
  PathSample sample{plan.sampling.first_path, {}};
  engine.run_in_turn({0, plan.sampling.paths}, [&](const BatchResult& batch) {
    const PathBlock& result = batch.block;
    for (std::uint64_t i = 0; i < result.paths.count; ++i) {
      sample.paths.push_back({result.status[i], result.steps_taken[i], {}});
      for (const double* column : result.columns) {
        sample.paths.back().values.push_back(column[i]);
      }
    }
  });
  return sample;
}

std::string first_difference(const PathSample& whole, const PathSample& part,
                             const std::vector<Column>& columns) {
  for (std::uint64_t i = 0; i < part.paths.size(); ++i) {
    const std::uint64_t path = part.first_path + i;
    const SampledPath& a = whole.paths.at(path - whole.first_path);
    const SampledPath& b = part.paths[i];
    if (a.status != b.status || a.steps_taken != b.steps_taken) {
      return fmt::format("path {} ends with status {} at step {}, against status {} at step {}",
                         path, a.status, a.steps_taken, b.status, b.steps_taken);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (mp::detail::to_bits(a.values[column]) != mp::detail::to_bits(b.values[column])) {
        return fmt::format("{} of path {} is {}, against {}", columns[column].name, path,
                           a.values[column], b.values[column]);
      }
    }
  }
  return "";
}

Resources Trial::all_threads() const {
  Resources own = resources_;
  own.kind = BackendKind::cpu;
  return own;
}

Resources Trial::one_thread() const {
  Resources own;
  own.stop = resources_.stop;
  own.kind = BackendKind::cpu;
  own.threads = 1;
  return own;
}

Plan Trial::from_init(std::size_t scenarios, std::uint64_t paths, std::uint64_t steps) const {
  Plan small = small_plan(plan_, {0, scenarios}, std::array<std::uint64_t, 1>{});
  small.sampling.paths = paths;
  small.grid.first_step = 0;
  small.grid.steps = steps;
  return small;
}

// Starting and observing a path, and the statistics of it, cost as much as some tens of steps.
std::uint64_t Trial::paths_within(std::uint64_t path_steps, std::uint64_t most) const {
  return std::clamp<std::uint64_t>(path_steps / plan_.scenarios() / (plan_.grid.steps + 32),
                                   MP_TILE_LANES, most);
}

void Trial::run(const Plan& small, const std::function<void(BatchResult&)>& use) const {
  Engine(small, one_thread()).run_in_turn({0, small.sampling.paths}, use);
}

void Trial::share(std::size_t count, const std::function<void(std::size_t)>& work) const {
  ThreadPool(plan_.model.plugin.stack_bytes())
      .share_out(std::min<std::size_t>(resources_.thread_count(), count), count,
                 [&](std::size_t /*thread*/, std::uint64_t i) {
                   throw_if_stopped();
                   work(i);
                 });
}

void Trial::share_scenarios(std::uint64_t paths, const std::function<void(Range)>& work) const {
  const std::uint64_t all = plan_.scenarios();
  const std::uint64_t numbers = paths * (plan_.state_rows() + plan_.output_rows());
  const std::uint64_t each =
      std::clamp<std::uint64_t>((1 << 17) / numbers, 1, divide_up(all, resources_.thread_count()));
  share(divide_up(all, each),
        [&](std::size_t i) { work(Range{0, all}.overlap({i * each, each})); });
}

std::string Trial::noise_and_paths() const {
  const auto& [seed, generator, antithetic, independent] = plan_.noise;
  return fmt::format(" {} {} {} {} {} {}", seed, name_of(generator), antithetic, independent,
                     plan_.sampling.first_path, plan_.sampling.paths);
}

// A library stays loaded, so the address of a model's table stands for its code.
std::string Trial::key_of(const std::string& question) const {
  const PlannedModel& model = plan_.model;
  const Inputs& inputs = plan_.inputs;
  const TimeGrid& grid = plan_.grid;
  QuickHash hash;
  hash.add(fmt::format("{} {} {} {} {} {} {} {}", fmt::ptr(&model.plugin.table()), grid.first_step,
                       grid.steps, grid.dt, grid.observe_every, plan_.sampling.replicates,
                       inputs.initial_digest, question));
  hash.add(model.parameters.lengths, model.parameters.values, *model.constants, model.rule,
           grid.calendar.segments(), grid.observed_steps);
  for (const auto& [name, times] : grid.calendar.events()) {
    hash.add(name, times);
  }
  for (const ParameterTable* rows :
       {&inputs.scenarios, inputs.path_parameters ? &*inputs.path_parameters : &inputs.scenarios}) {
    hash.add(pack(rows->names), rows->values, pack(rows->rows));
  }
  for (const NamedTable& named : inputs.tables) {
    const InputTable& table = named.table;
    hash.add(table.is_copied() ? table.values.bytes() : std::as_bytes(std::span(table.hash)),
             pack(table.origin));
    for (const InputTable::Axis& axis : table.axes) {
      hash.add(axis.nodes, pack(axis.stride) + pack(axis.period));
    }
  }
  for (const Column& column : plan_.outputs.columns) {
    hash.add(column.name);
  }
  return hash.digest() + (inputs.path_parameters ? " with rows" : "") +
         (inputs.constants_source ? inputs.constants_source->description() : "");
}

std::string model_check(const Trial& trial) {
  const Plan& plan = trial.plan();
  if (!plan.model.plugin.libm_calls().empty()) {
    return "";
  }
  return trial.recall("model check", [&] {
    Plan small = trial.from_init(1, 8, std::min<std::uint64_t>(plan.grid.steps, 4));
    small.model.rule.clear();  // the hash is of the model alone
    std::string bits;
    for (const SampledPath& path : trial.sample(small).paths) {
      bits += pack(path.values);
    }
    return sha256(bits).substr(0, 16);
  });
}

}  // namespace manypaths
