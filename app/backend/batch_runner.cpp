#include "backend/batch_runner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/endings.hpp"
#include "core/clock.hpp"
#include "core/numbers.hpp"
#include "core/signals.hpp"

namespace manypaths {
namespace {

bool observes_state(const Simulation& simulation) {
  return std::ranges::any_of(simulation.columns,
                             [](const Column& c) { return c.from_state && c.observed; });
}

template <class Item>
Item* as(const Memory& memory) {
  return static_cast<Item*>(memory.get());
}

}  // namespace

std::uint64_t BatchRunner::path_bytes(const Simulation& simulation,
                                      std::size_t observations_per_job) {
  const std::size_t observed_rows =
      simulation.output_rows() + (observes_state(simulation) ? simulation.state_rows() : 0);
  return 8 * (simulation.state_rows() + simulation.output_rows() +
              (observations_per_job - 1) * observed_rows) +
         9;
}

BatchRunner::BatchRunner(const RunContext& context)
    : context_(context),
      simulation_(context.simulation),
      scenario_stride_(divide_up(std::min(context.capacity, simulation_.paths), 32) * 32),
      // Rows a power of two apart would share a few cache sets.
      stride_(simulation_.scenarios.rows * scenario_stride_ + 96),
      worker_(context.backend.make_worker(stride_)) {
  Backend& backend = context.backend;
  const auto rows = [&](std::size_t count) {
    return count == 0 ? nullptr : backend.allocate(count * stride_ * sizeof(double));
  };
  state_ = rows(simulation_.state_rows());
  outputs_ = rows(simulation_.output_rows());
  status_ = backend.allocate(stride_);
  steps_taken_ = rows(1);
  const std::size_t inner = context.observations_per_job - 1;
  observed_outputs_ = rows(inner * simulation_.output_rows());
  observed_state_ = rows(observes_state(simulation_) ? inner * simulation_.state_rows() : 0);
  if (simulation_.statistics.histograms) {
    cells_ = backend.allocate(context.plan.cells() * sizeof(std::uint64_t));
  }
  const std::size_t fetched = (simulation_.stores_paths ? simulation_.columns.size() : 0) +
                              (simulation_.saves_state ? simulation_.state_rows() : 0);
  if (fetched > 0 && !backend.uses_host_memory()) {
    host_rows_ = backend.allocate_on_host(fetched * stride_ * sizeof(double));
  }
}

mp_job BatchRunner::first_job(Range batch) const {
  mp_job job =
      make_job(simulation_, batch, context_.backend.features(), context_.placed_constants.get());
  job.tables = static_cast<const double*>(context_.placed_tables.get());
  job.table_numbers = context_.tables.size();
  job.stride = stride_;
  job.scenario_stride = scenario_stride_;
  job.state = as<double>(state_);
  job.outputs = as<double>(outputs_);
  job.status = as<std::uint8_t>(status_);
  job.steps_taken = as<std::int64_t>(steps_taken_);
  job.observed_outputs = as<double>(observed_outputs_);
  job.observed_state = as<double>(observed_state_);
  return job;
}

// An observed run's first job takes no steps: it only looks at the start.
std::uint64_t BatchRunner::next_end() const {
  const std::uint64_t every = job_.observe_every;
  if (every != 0 && !has_begun_) {
    return job_.first_step;
  }
  const std::uint64_t last =
      every == 0 ? job_.last_step
                 : std::min(job_.last_step,
                            (job_.first_step / every + context_.observations_per_job) * every);
  return running_ == 0 ? last : context_.pace.end_of_job(job_.first_step, last, job_steps_);
}

std::vector<BatchRunner::Snapshot> BatchRunner::snapshots() const {
  const mp_job& job = job_;
  std::vector<Snapshot> snapshots;
  if (job.observe_every != 0) {
    for (std::uint64_t i = 0; i < inner_times(job); ++i) {
      snapshots.push_back({simulation_.time_index(job.first_step + 1) + i,
                           job.observed_outputs + i * simulation_.output_rows() * stride_,
                           job.observed_state == nullptr
                               ? nullptr
                               : job.observed_state + i * simulation_.state_rows() * stride_});
    }
    if (const std::size_t time = simulation_.time_index(job.end_step);
        simulation_.step_at(time) == job.end_step) {
      snapshots.push_back({time, job.outputs, job.state});
    }
  }
  if (job.end_step == job.last_step) {
    snapshots.push_back({context_.plan.final_stage(), job.outputs, job.state});
  }
  return snapshots;
}

const double* BatchRunner::locate(const Snapshot& snapshot, std::size_t scenario,
                                  std::size_t column) const {
  const Column& source = simulation_.columns[column];
  return (source.from_state ? snapshot.state : snapshot.outputs) + source.row * stride_ +
         scenario * scenario_stride_;
}

BatchResult BatchRunner::run(Range batch) {
  Control control;
  for (begin({batch}); !is_done();) {
    throw_if_interrupted();
    advance(control);
  }
  return finish();
}

void BatchRunner::begin(Flight flight) {
  const std::vector<StateBlock> states = std::exchange(flight.states, {});
  const std::vector<std::uint64_t> cells = std::exchange(flight.so_far.cells, {});
  flight_ = std::move(flight);
  job_ = first_job(flight_.paths);
  has_begun_ = !states.empty();
  running_ = job_.scenarios * job_.paths;
  job_steps_ = context_.pace.opening(running_);
  if (has_begun_) {
    job_.start = MP_START_LOADED;
    job_.first_step = flight_.step;
    for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
      load(scenario, states[scenario]);
    }
  } else {
    for (const Range paths : subtrees_of(flight_.paths, simulation_.leaf())) {
      flight_.so_far.subtrees.push_back({paths, {}});
    }
    load_initial_states();
  }
  if (const std::size_t bytes = context_.plan.cells() * sizeof(std::uint64_t); !cells.empty()) {
    worker_->copy({cells_.get(), cells.data(), bytes});
  } else if (cells_) {
    worker_->clear(cells_.get(), bytes);
  }
}

void BatchRunner::advance(Control& control) {
  job_.end_step = next_end();
  const bool is_only_job = job_.start == MP_START_INIT && job_.end_step == job_.last_step;
  if (is_only_job && !context_.backend.uses_host_memory() && !simulation_.saves_state &&
      std::ranges::none_of(simulation_.columns, &Column::from_state)) {
    job_.state = nullptr;
  }
  const Stopwatch watch;
  std::vector<Tally> tallies = worker_->advance(job_, running_, control);
  if (control.cancelled) {
    return;
  }
  if (const std::uint64_t taken = job_.end_step - job_.first_step; taken > 0) {
    job_steps_ = context_.pace.adjusted(job_steps_, taken, watch.seconds());
    if (running_ == job_.scenarios * job_.paths) {
      context_.pace.learn(running_, job_steps_);
    }
  }
  const std::vector<Snapshot> seen = snapshots();
  if (simulation_.statistics.any && !seen.empty()) {
    measure(seen);
  }
  for (const Snapshot& snapshot : seen) {
    keep_paths(snapshot);
  }
  running_ = 0;
  for (std::size_t scenario = 0; scenario < tallies.size(); ++scenario) {
    running_ += job_.paths - tallies[scenario].stopped - tallies[scenario].failed;
    tallies[scenario].path_steps -= simulation_.initial ? flight_.loaded_steps[scenario] : 0;
  }
  flight_.so_far.tallies = std::move(tallies);
  flight_.step = job_.first_step = job_.end_step;
  job_.start = MP_START_CONTINUE;
  has_begun_ = true;
}

Flight BatchRunner::copy_out() {
  Flight flight = flight_;
  flight.so_far.cells = fetch_cells();
  const std::size_t row_bytes = job_.paths * sizeof(double);
  for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
    const mp_job part = part_of(simulation_, job_, scenario, 0, job_.paths);
    StateBlock& block = flight.states.emplace_back();
    block.numbers.resize(simulation_.state_rows() * job_.paths);
    block.status.resize(job_.paths);
    block.steps_taken.resize(job_.paths);
    worker_->copy({block.numbers.data(), part.state, row_bytes, simulation_.state_rows(), row_bytes,
                   stride_ * sizeof(double)});
    worker_->copy({block.status.data(), part.status, job_.paths});
    worker_->copy({block.steps_taken.data(), part.steps_taken, row_bytes});
  }
  return flight;
}

BatchResult BatchRunner::finish() {
  const PathBlock block = fetch_paths();
  BatchResult result{std::move(flight_.so_far), block};
  result.totals.cells = fetch_cells();
  note_endings(simulation_, block, result.totals);
  return result;
}

void BatchRunner::load(std::size_t scenario, const StateBlock& block) {
  const mp_job part = part_of(simulation_, job_, scenario, 0, job_.paths);
  const std::size_t row_bytes = job_.paths * sizeof(double);
  worker_->copy({part.state, block.numbers.data(), row_bytes, simulation_.state_rows(),
                 stride_ * sizeof(double), row_bytes});
  worker_->copy({part.status, block.status.data(), job_.paths});
  worker_->copy({part.steps_taken, block.steps_taken.data(), row_bytes});
}

void BatchRunner::load_initial_states() {
  std::vector<std::uint64_t> paths(simulation_.initial ? job_.paths : 0);
  std::iota(paths.begin(), paths.end(), job_.first_path);
  for (std::size_t scenario = 0; simulation_.initial && scenario < job_.scenarios; ++scenario) {
    const StateBlock block = simulation_.initial->read(scenario, paths);
    load(scenario, block);
    flight_.loaded_steps.push_back(
        std::accumulate(block.steps_taken.begin(), block.steps_taken.end(), std::int64_t{0}));
  }
}

void BatchRunner::measure(const std::vector<Snapshot>& snapshots) {
  for (Subtree& subtree : flight_.so_far.subtrees) {
    std::vector<Series> series;
    for (const Snapshot& snapshot : snapshots) {
      const auto place = [&](std::size_t scenario, std::size_t column) {
        return locate(snapshot, scenario, column) + (subtree.paths.first - flight_.paths.first);
      };
      context_.plan.add_series(snapshot.stage, place, context_.outlines, series);
    }
    std::ranges::copy(worker_->reduce(series, subtree.paths.count),
                      std::back_inserter(subtree.moments));
  }
  if (cells_) {
    count_cells(snapshots);
  }
  if (job_.end_step == job_.last_step && flight_.paths.first == simulation_.window().first) {
    measure_first_leaf(snapshots.back());
  }
}

void BatchRunner::measure_first_leaf(const Snapshot& last) {
  std::vector<Series> series;
  for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
    for (std::size_t column = 0; column < simulation_.columns.size(); ++column) {
      series.push_back({.a = locate(last, scenario, column)});
    }
  }
  flight_.so_far.first_leaf = worker_->reduce(series, std::min(job_.paths, simulation_.leaf()));
}

void BatchRunner::count_cells(const std::vector<Snapshot>& snapshots) {
  std::vector<HistogramTask> tasks;
  for (const Snapshot& snapshot : snapshots) {
    const std::vector<std::size_t>& columns = context_.plan.columns_at(snapshot.stage);
    for (std::size_t i = 0; i < job_.scenarios * columns.size(); ++i) {
      const std::size_t probe = context_.plan.probe(snapshot.stage, 0, i);
      tasks.push_back({locate(snapshot, i / columns.size(), columns[i % columns.size()]),
                       as<double>(context_.edges) + probe * most_edges,
                       as<std::uint64_t>(cells_) + probe * histogram_cells,
                       static_cast<std::uint32_t>(context_.outlines[probe].edges.size())});
    }
  }
  worker_->count(tasks, job_.paths);
}

void BatchRunner::keep_paths(const Snapshot& snapshot) {
  const auto [first, count] = flight_.paths.overlap({0, simulation_.kept_paths});
  if (count == 0 || snapshot.stage == context_.plan.final_stage()) {
    return;
  }
  const std::size_t scenarios = simulation_.scenarios.rows;
  std::vector<double> values(scenarios * count);
  for (const std::size_t column : context_.plan.columns_at(snapshot.stage)) {
    const std::size_t row_bytes = count * sizeof(double);
    worker_->copy({values.data(), locate(snapshot, 0, column), row_bytes, scenarios, row_bytes,
                   scenario_stride_ * sizeof(double)});
    std::ranges::replace_if(values, mp::is_nan, mp::not_a_number());
    for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
      context_.keep({scenario, column, snapshot.stage, first,
                     std::span(values).subspan(scenario * count, count)});
    }
  }
}

std::vector<std::uint64_t> BatchRunner::fetch_cells() {
  std::vector<std::uint64_t> cells(context_.plan.cells());
  if (!cells.empty()) {
    worker_->copy({cells.data(), cells_.get(), cells.size() * sizeof(std::uint64_t)});
  }
  return cells;
}

PathBlock BatchRunner::fetch_paths() {
  PathBlock block;
  block.paths = flight_.paths;
  block.scenario_stride = scenario_stride_;
  const std::uint64_t entries = (job_.scenarios - 1) * scenario_stride_ + job_.paths;
  auto fetch = [&, host = as<double>(host_rows_)](const double* row) mutable -> const double* {
    if (host == nullptr) {
      return row;
    }
    worker_->copy({host, row, entries * sizeof(double)});
    return std::exchange(host, host + stride_);
  };
  for (std::size_t column = 0; simulation_.stores_paths && column < simulation_.columns.size();
       ++column) {
    block.columns.push_back(fetch(locate({0, job_.outputs, job_.state}, 0, column)));
  }
  for (std::size_t row = 0; simulation_.saves_state && row < simulation_.state_rows(); ++row) {
    block.state_rows.push_back(fetch(job_.state + row * stride_));
  }
  if (simulation_.stores_paths || simulation_.saves_state ||
      (simulation_.observe_every != 0 && simulation_.can_stop) ||
      std::ranges::any_of(flight_.so_far.tallies, &Tally::failed)) {
    host_status_.resize(entries);
    host_steps_taken_.resize(entries);
    worker_->copy({host_status_.data(), job_.status, entries});
    worker_->copy({host_steps_taken_.data(), job_.steps_taken, entries * sizeof(std::int64_t)});
    block.status = host_status_.data();
    block.steps_taken = host_steps_taken_.data();
  }
  return block;
}

}  // namespace manypaths
