#include "backend/batch_runner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/numbers.hpp"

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
      scenario_stride_(divide_up(std::min(context.batch_size, simulation_.paths), 32) * 32),
      // Rows a power of two apart would share a few cache sets.
      stride_(simulation_.scenarios.rows * scenario_stride_ + 96),
      worker_(context.backend.make_worker(stride_)) {
  Backend& backend = context.backend;
  const auto rows = [&](std::size_t count) {
    return count == 0 ? nullptr : backend.allocate(count * stride_ * sizeof(double));
  };
  const bool single_job = !backend.uses_host_memory() && simulation_.observe_every == 0 &&
                          simulation_.steps <= backend.job_steps(stride_);
  const bool needs_state = !single_job || simulation_.initial || simulation_.saves_state ||
                           std::ranges::any_of(simulation_.columns, &Column::from_state);
  state_ = rows(needs_state ? simulation_.state_rows() : 0);
  outputs_ = rows(simulation_.output_rows());
  status_ = backend.allocate(stride_);
  steps_taken_ = rows(1);
  const std::size_t inner = context.observations_per_job - 1;
  observed_outputs_ = rows(inner * simulation_.output_rows());
  observed_state_ = rows(observes_state(simulation_) ? inner * simulation_.state_rows() : 0);
  const std::size_t fetched = (simulation_.stores_paths ? simulation_.columns.size() : 0) +
                              (simulation_.saves_state ? simulation_.state_rows() : 0);
  if (fetched > 0 && !backend.uses_host_memory()) {
    host_rows_ = backend.allocate_on_host(fetched * stride_ * sizeof(double));
  }
}

mp_job BatchRunner::first_job(Batch batch) const {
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
std::uint64_t BatchRunner::next_end(const mp_job& job, std::uint64_t running) const {
  const std::uint64_t every = job.observe_every;
  if (every != 0 && job.start != MP_START_CONTINUE) {
    return job.first_step;
  }
  const std::uint64_t end =
      running == 0 ? job.last_step
                   : std::min(job.last_step, job.first_step + context_.backend.job_steps(running));
  return every == 0
             ? end
             : std::min(end, (job.first_step / every + context_.observations_per_job) * every);
}

std::vector<BatchRunner::Snapshot> BatchRunner::snapshots_of(const mp_job& job) const {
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

BatchResult BatchRunner::run(Batch batch, Control& control) {
  mp_job job = first_job(batch);
  const std::vector<std::uint64_t> loaded_steps = load(job);
  BatchResult result;
  for (std::uint64_t running = job.scenarios * job.paths; job.first_step < job.last_step;) {
    if (control.cancelled) {
      return result;
    }
    job.end_step = next_end(job, running);
    result.tallies = worker_->advance(job, running, control);
    const std::vector<Snapshot> snapshots = snapshots_of(job);
    measure(snapshots, batch.count, result);
    for (const Snapshot& snapshot : snapshots) {
      keep_paths(snapshot, batch);
    }
    running = 0;
    for (const Tally& tally : result.tallies) {
      running += batch.count - tally.stopped - tally.failed;
    }
    job.first_step = job.end_step;
    job.start = MP_START_CONTINUE;
  }
  for (std::size_t scenario = 0; scenario < loaded_steps.size(); ++scenario) {
    result.tallies[scenario].path_steps -= loaded_steps[scenario];
  }
  fetch_paths(job, batch, result);
  return result;
}

// Returns the steps that each scenario's paths had already taken.
std::vector<std::uint64_t> BatchRunner::load(const mp_job& job) {
  std::vector<std::uint64_t> steps;
  std::vector<std::uint64_t> paths(simulation_.initial ? job.paths : 0);
  std::iota(paths.begin(), paths.end(), job.first_path);
  for (std::size_t scenario = 0; simulation_.initial && scenario < job.scenarios; ++scenario) {
    const StateBlock block = simulation_.initial->read(scenario, paths);
    const mp_job part = part_of(simulation_, job, scenario, 0, job.paths);
    const std::size_t row_bytes = job.paths * sizeof(double);
    worker_->copy({part.state, block.numbers.data(), row_bytes, simulation_.state_rows(),
                   stride_ * sizeof(double), row_bytes});
    worker_->copy({part.status, block.status.data(), job.paths});
    worker_->copy({part.steps_taken, block.steps_taken.data(), row_bytes});
    steps.push_back(
        std::accumulate(block.steps_taken.begin(), block.steps_taken.end(), std::int64_t{0}));
  }
  return steps;
}

void BatchRunner::measure(const std::vector<Snapshot>& snapshots, std::uint64_t paths,
                          BatchResult& result) {
  if (!simulation_.statistics.any || snapshots.empty()) {
    return;
  }
  const SeriesPlan& plan = context_.plan;
  std::vector<Series> series;
  std::vector<HistogramTask> tasks;
  for (const Snapshot& snapshot : snapshots) {
    const auto place = [&](std::size_t scenario, std::size_t column) {
      return locate(snapshot, scenario, column);
    };
    plan.add_series(snapshot.stage, place, context_.outlines, series);
    const std::vector<std::size_t>& columns = plan.columns_at(snapshot.stage);
    for (std::size_t i = 0;
         simulation_.statistics.histograms && i < simulation_.scenarios.rows * columns.size();
         ++i) {
      const std::size_t probe = plan.probe(snapshot.stage, 0, i);
      tasks.push_back({place(i / columns.size(), columns[i % columns.size()]),
                       as<double>(context_.edges) + probe * most_edges,
                       as<std::uint64_t>(context_.counts) + probe * histogram_cells,
                       static_cast<std::uint32_t>(context_.outlines[probe].edges.size())});
    }
  }
  const std::vector<Moments> moments = worker_->reduce(series, paths);
  result.moments.insert(result.moments.end(), moments.begin(), moments.end());
  if (!tasks.empty()) {
    worker_->count(tasks, paths);
  }
}

void BatchRunner::keep_paths(const Snapshot& snapshot, Batch batch) {
  if (batch.first >= simulation_.kept_paths || snapshot.stage == context_.plan.final_stage()) {
    return;
  }
  const std::uint64_t count = std::min(batch.count, simulation_.kept_paths - batch.first);
  const std::size_t scenarios = simulation_.scenarios.rows;
  std::vector<double> values(scenarios * count);
  for (const std::size_t column : context_.plan.columns_at(snapshot.stage)) {
    const std::size_t row_bytes = count * sizeof(double);
    worker_->copy({values.data(), locate(snapshot, 0, column), row_bytes, scenarios, row_bytes,
                   scenario_stride_ * sizeof(double)});
    std::ranges::replace_if(values, mp::is_nan, mp::not_a_number());
    for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
      context_.keep({scenario, column, snapshot.stage, batch.first,
                     std::span(values).subspan(scenario * count, count)});
    }
  }
}

void BatchRunner::fetch_paths(const mp_job& job, Batch batch, BatchResult& result) {
  PathBlock& block = result.paths;
  block.first = batch.first;
  block.count = batch.count;
  block.scenario_stride = scenario_stride_;
  const std::uint64_t entries = (job.scenarios - 1) * scenario_stride_ + batch.count;
  auto fetch = [&, host = as<double>(host_rows_)](const double* row) mutable -> const double* {
    if (host == nullptr) {
      return row;
    }
    worker_->copy({host, row, entries * sizeof(double)});
    return std::exchange(host, host + stride_);
  };
  for (std::size_t column = 0; simulation_.stores_paths && column < simulation_.columns.size();
       ++column) {
    block.columns.push_back(fetch(locate({0, job.outputs, job.state}, 0, column)));
  }
  for (std::size_t row = 0; simulation_.saves_state && row < simulation_.state_rows(); ++row) {
    block.state_rows.push_back(fetch(job.state + row * stride_));
  }
  const bool counts_running = simulation_.observe_every != 0 && simulation_.plugin.can_stop();
  if (simulation_.stores_paths || simulation_.saves_state || counts_running ||
      std::ranges::any_of(result.tallies, &Tally::failed)) {
    host_status_.resize(entries);
    host_steps_taken_.resize(entries);
    worker_->copy({host_status_.data(), job.status, entries});
    worker_->copy({host_steps_taken_.data(), job.steps_taken, entries * sizeof(std::int64_t)});
    block.status = host_status_.data();
    block.steps_taken = host_steps_taken_.data();
  }
  if (counts_running) {
    count_running(result);
  }
}

void BatchRunner::count_running(BatchResult& result) const {
  const PathBlock& block = result.paths;
  const std::size_t times = simulation_.times();
  for (std::size_t scenario = 0; scenario < simulation_.scenarios.rows; ++scenario) {
    std::vector<std::uint64_t> endings(times);
    for (std::uint64_t i = scenario * scenario_stride_;
         i < scenario * scenario_stride_ + block.count; ++i) {
      if (block.status[i] != MP_RUNNING) {
        ++endings[simulation_.time_index(block.steps_taken[i])];
      }
    }
    std::uint64_t running = block.count;
    for (const std::uint64_t ended : endings) {
      result.running.push_back(running -= ended);
    }
  }
}

}  // namespace manypaths
