#include "run/batch_runner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/clock.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "device/jobs.hpp"
#include "run/job_end.hpp"
#include "run/path_outcomes.hpp"

namespace manypaths {
namespace {

template <class Item>
Item* as(const Memory& memory) {
  return static_cast<Item*>(memory.get());
}

}  // namespace

std::uint64_t BatchRunner::path_bytes(const Plan& plan, const DeviceLimits& limits,
                                      std::size_t observations_per_job) {
  std::uint64_t bytes = limits.extra_path_bytes +
                        CoupledPaths::path_bytes(plan, plan.program(), observations_per_job);
  for (const PathProgram& program : plan.coupled) {
    bytes += CoupledPaths::path_bytes(plan, program, observations_per_job);
  }
  for (const Method* method : plan.methods.used()) {
    bytes += method->pass_bytes(plan, limits);
  }
  if (plan.inputs.constants_source) {
    bytes +=
        plan.inputs.constants_source->path_bytes(plan.pieces_per_row(), 1 + plan.coupled.size());
  }
  return bytes;
}

BatchRunner::BatchRunner(const RunContext& context) : context_(context), plan_(context.plan) {
  Backend& backend = context.backend;
  for (const PlacedInputs& placed : context.inputs) {
    programs_.emplace_back(backend, plan_, placed, context.capacity, context.observations_per_job,
                           context.stateless_capacity);
  }
  for (const Method* method : plan_.methods.used()) {
    pass_ = pass_ ? std::move(pass_) : method->make_pass(context, programs_[0]);
  }
  if (!plan_.outputs.records.empty()) {
    recorder_ = std::make_unique<Recorder>(context, programs_[0].worker(), programs_[0].stride());
  }
  if (plan_.inputs.constants_source) {
    rows_ = plan_.inputs.constants_source->open(backend, context.work.programs,
                                                std::min(context.capacity, plan_.sampling.paths));
  }
  if (context.layout.cells() > 0) {
    cells_ = backend.allocate(context.layout.cells() * sizeof(std::uint64_t));
  }
  const std::size_t fetched = (plan_.outputs.stores_paths ? plan_.outputs.columns.size() : 0) +
                              (plan_.outputs.saves_state ? plan_.state_rows() : 0);
  if (fetched > 0 && !backend.uses_host_memory()) {
    host_rows_ = backend.allocate_on_host(fetched * programs_[0].stride() * sizeof(double));
  }
}

std::uint64_t BatchRunner::running() const {
  return std::ranges::max_element(programs_, {}, &CoupledPaths::running)->running();
}

std::vector<BatchRunner::Snapshot> BatchRunner::snapshots() const {
  const mp_job& job = programs_[0].job();
  std::vector<Snapshot> snapshots;
  if (plan_.grid.times() > 0) {
    for (std::uint64_t i = 0; i < inner_times(job); ++i) {
      snapshots.push_back({plan_.grid.time_index(job.first_step + 1) + i, i});
    }
    for (std::size_t time = plan_.grid.time_index(job.end_step);
         time < plan_.grid.times() && plan_.grid.step_at(time) == job.end_step; ++time) {
      snapshots.push_back({time});
    }
  }
  if (job.end_step == job.last_step) {
    snapshots.push_back({context_.layout.final_stage()});
  }
  return snapshots;
}

const double* BatchRunner::locate(const Snapshot& snapshot, std::size_t scenario,
                                  std::size_t column) const {
  return programs_[0].locate(snapshot.inner, scenario, plan_.outputs.columns[column]);
}

void BatchRunner::begin(BatchState batch) {
  std::vector<StateBlock> states = std::exchange(batch.states, {});
  const std::vector<std::uint64_t> cells = std::exchange(batch.so_far.cells, {});
  batch_ = std::move(batch);
  has_begun_ = !states.empty();
  lacks_rows_ = rows_ != nullptr;
  seconds_ = has_begun_ ? mp::infinity : 0;  // what it took before is not known
  if (!has_begun_) {
    batch_.step = plan_.grid.first_step;
    batch_.so_far.checksums.paths = batch_.paths.count;
    for (const Range paths : subtrees_of(batch_.paths, plan_.sampling.leaf())) {
      batch_.so_far.subtrees.push_back({paths, {}});
    }
    states = initial_states();
  }
  const std::size_t each = states.size() / programs_.size();
  under_way_.reset();
  furthest_loaded_step_ = 0;
  for (std::size_t program = 0; program < programs_.size(); ++program) {
    const auto own = std::span(states).subspan(program * each, each);
    programs_[program].begin(batch_.paths, batch_.step, own);
    const std::uint64_t parts = std::uint64_t{1} << context_.inputs[program].program().refinement;
    for (const StateBlock& block : own) {
      furthest_loaded_step_ =
          std::max(furthest_loaded_step_, divide_up(block.steps_begun(), parts));
    }
  }
  if (recorder_) {
    recorder_->begin(batch_.paths, batch_.so_far.record_rows);
  }
  job_steps_ = context_.sizer.opening(running());
  if (const std::size_t bytes = context_.layout.cells() * sizeof(std::uint64_t); !cells.empty()) {
    worker().copy({cells_.get(), cells.data(), bytes});
  } else if (cells_) {
    worker().clear(cells_.get(), bytes);
  }
}

void BatchRunner::make_rows(const Control& control) {
  rows_->make(worker(), batch_.paths, control);
  for (std::size_t program = 0; program < programs_.size(); ++program) {
    programs_[program].use_rows(rows_->rows_of(program), rows_->rows_per_scenario());
  }
}

// Takes each program that has not yet done so to the job's end. Returns false if the job was paused
// or cancelled.
bool BatchRunner::step_programs(Job& job, Control& control) {
  const Stopwatch watch;
  for (; job.programs_done < programs_.size() && !control.cancelled; ++job.programs_done) {
    Control uncounted;
    const bool is_first = job.programs_done == 0;
    const std::vector<PathCounts> own =
        is_first ? programs_[0].advance_to(job.end, control, recorder_.get())
                 : programs_[job.programs_done].advance_to(job.end, uncounted);
    if (own.empty()) {
      break;
    }
    if (is_first) {
      job.path_counts = own;
    }
    // The cost of a stratum is that of all its programs.
    for (std::size_t scenario = 0; !is_first && plan_.sampling.stratum && scenario < own.size();
         ++scenario) {
      job.path_counts[scenario].path_steps += own[scenario].path_steps;
    }
  }
  job.seconds += watch.seconds();
  return job.programs_done == programs_.size() && !control.cancelled;
}

void BatchRunner::advance(Control& control) {
  if (std::exchange(lacks_rows_, false)) {
    make_rows(control);
    if (control.cancelled) {
      return;
    }
  }
  if (!under_way_) {
    const BatchPosition position{batch_.step, has_begun_, furthest_loaded_step_, job_steps_};
    under_way_ =
        Job{.end = next_job_end(context_, position, programs_, pass_.get(), recorder_.get()),
            .running_before = running()};
  }
  if (!step_programs(*under_way_, control)) {
    return;
  }
  Job job = *std::exchange(under_way_, std::nullopt);
  const std::uint64_t end = job.end;
  const std::uint64_t entries = plan_.scenarios() * batch_.paths.count;
  if (pass_) {
    pass_->after_job(control);
  }
  if (control.cancelled) {
    return;
  }
  seconds_ += job.seconds;
  if (end > batch_.step) {
    job_steps_ = context_.sizer.adjusted(job_steps_, end - batch_.step, job.seconds);
    if (job.running_before == entries) {
      context_.sizer.learn(entries, job_steps_);
    }
  }
  batch_.step = end;
  if (job.running_before > 0 && running() == 0) {
    context_.sizer.learn_all_ended(entries, end - plan_.grid.first_step, seconds_);
  }
  if (is_done()) {
    context_.sizer.learn_whole(entries, seconds_);
  }
  has_begun_ = true;
  const std::vector<Snapshot> seen = snapshots();
  if (context_.layout.size() > 0 && !seen.empty()) {
    measure(seen);
  }
  for (const Snapshot& snapshot : seen) {
    keep_paths(snapshot);
    if (snapshot.stage != context_.layout.final_stage()) {
      observed(snapshot.stage);
    }
  }
  for (std::size_t scenario = 0; scenario < batch_.loaded_steps.size(); ++scenario) {
    job.path_counts[scenario].path_steps -= batch_.loaded_steps[scenario];
  }
  batch_.so_far.path_counts = std::move(job.path_counts);
}

// A checkpoint has no place for the observations that a paused job has made on its way. It also
// needs the states of every program, and a program has none before its first job.
bool BatchRunner::can_save_paused_job() const {
  const bool has_inner_observations = inner_times(programs_[0].job()) > 0;
  const bool all_have_states = has_begun_ || under_way_->programs_done + 1 >= programs_.size();
  return !has_inner_observations && all_have_states;
}

BatchState BatchRunner::copy_out() {
  if (under_way_ && !can_save_paused_job()) {
    return {batch_.paths};
  }
  BatchState batch = batch_;
  batch.so_far.cells = fetch_cells();
  if (recorder_) {
    batch.so_far.record_rows = recorder_->flush();
  }
  add_scores(batch.so_far.scores, programs_[0].fetch_scores());
  for (CoupledPaths& program : programs_) {
    program.copy_out(batch.states);
  }
  return batch;
}

BatchResult BatchRunner::finish() {
  const PathBlock block = fetch_paths();
  BatchResult result{std::move(batch_.so_far), block};
  result.totals.cells = fetch_cells();
  if (recorder_) {
    result.totals.record_rows = recorder_->finish();
  }
  add_scores(result.totals.scores, programs_[0].fetch_scores());
  note_path_outcomes(plan_, block, result.totals);
  // Beside a few failures, the steps of all paths would take long to fetch.
  if (block.steps_taken == nullptr) {
    for (FailedPath& failed : result.totals.first_failures) {
      const std::uint64_t entry =
          failed.scenario * block.scenario_stride + failed.position - block.paths.first;
      worker().copy({&failed.step, programs_[0].job().steps_taken + entry, sizeof failed.step});
    }
  }
  return result;
}

std::vector<StateBlock> BatchRunner::initial_states() {
  std::vector<StateBlock> states;
  std::vector<std::uint64_t> paths(plan_.inputs.initial ? batch_.paths.count : 0);
  std::iota(paths.begin(), paths.end(), plan_.sampling.first_path + batch_.paths.first);
  for (std::size_t scenario = 0; plan_.inputs.initial && scenario < plan_.scenarios(); ++scenario) {
    const StateBlock& block = states.emplace_back(plan_.inputs.initial->read(scenario, paths));
    batch_.loaded_steps.push_back(
        std::accumulate(block.steps_taken.begin(), block.steps_taken.end(), std::int64_t{0}));
  }
  return states;
}

void BatchRunner::measure(const std::vector<Snapshot>& snapshots) {
  for (Subtree& subtree : batch_.so_far.subtrees) {
    const std::uint64_t offset = subtree.paths.first - batch_.paths.first;
    const auto from_pass = [&](std::size_t index, std::size_t scenario, std::size_t column) {
      return pass_->locate(index, scenario, column) + offset;
    };
    std::vector<Series> series;
    for (const Snapshot& snapshot : snapshots) {
      const auto place = [&](std::size_t program, std::size_t scenario, std::size_t column) {
        return programs_[program].locate(snapshot.inner, scenario, plan_.outputs.columns[column]) +
               offset;
      };
      context_.layout.add_series(
          snapshot.stage, {plan_, place, context_.grids, from_pass, subtree.paths.first}, series);
    }
    std::ranges::copy(worker().reduce(series, subtree.paths.count),
                      std::back_inserter(subtree.moments));
  }
  if (cells_) {
    count_cells(snapshots);
  }
  if (is_done() && batch_.paths.first == plan_.sampling.window().first) {
    measure_first_leaf(snapshots.back());
  }
}

void BatchRunner::measure_first_leaf(const Snapshot& last) {
  std::vector<Series> series;
  for (std::size_t scenario = 0; scenario < plan_.scenarios(); ++scenario) {
    for (std::size_t column = 0; column < plan_.outputs.columns.size(); ++column) {
      series.push_back({.a = locate(last, scenario, column)});
    }
  }
  batch_.so_far.first_leaf =
      worker().reduce(series, std::min(batch_.paths.count, plan_.sampling.leaf()));
}

void BatchRunner::count_cells(const std::vector<Snapshot>& snapshots) {
  const std::optional<std::size_t> weight = plan_.outputs.weight_column();
  std::vector<HistogramTask> tasks;
  for (const Snapshot& snapshot : snapshots) {
    const std::vector<std::size_t>& columns = context_.layout.columns_at(snapshot.stage);
    for (std::size_t i = 0; i < plan_.scenarios() * columns.size(); ++i) {
      const std::size_t slot = context_.layout.slot(snapshot.stage, 0, i);
      tasks.push_back({locate(snapshot, i / columns.size(), columns[i % columns.size()]),
                       as<double>(context_.edges) + slot * max_edges,
                       as<std::uint64_t>(cells_) + slot * context_.layout.slot_cells(),
                       static_cast<std::uint32_t>(context_.grids[slot].edges.size()),
                       weight ? locate(snapshot, i / columns.size(), *weight) : nullptr});
    }
  }
  worker().count(tasks, batch_.paths.count);
}

void BatchRunner::keep_paths(const Snapshot& snapshot) {
  const auto [first, count] = batch_.paths.overlap({0, plan_.outputs.kept_paths});
  if (count == 0 || snapshot.stage == context_.layout.final_stage()) {
    return;
  }
  const std::size_t scenarios = plan_.scenarios();
  std::vector<double> values(scenarios * count);
  for (const std::size_t column : context_.layout.columns_at(snapshot.stage)) {
    const std::size_t row_bytes = count * sizeof(double);
    worker().copy({values.data(), locate(snapshot, 0, column), row_bytes, scenarios, row_bytes,
                   programs_[0].job().scenario_stride * sizeof(double)});
    std::ranges::replace_if(values, mp::is_nan, mp::not_a_number());
    for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
      const TrajectoryPiece piece{scenario, column, snapshot.stage, first,
                                  std::span(values).subspan(scenario * count, count)};
      batch_.so_far.checksums.add(PathArray::trajectory,
                                  piece.row(plan_.outputs.columns.size(), plan_.grid.times()),
                                  first, piece.values);
      context_.keep(piece);
    }
  }
}

std::vector<std::uint64_t> BatchRunner::fetch_cells() {
  std::vector<std::uint64_t> cells(context_.layout.cells());
  if (!cells.empty()) {
    worker().copy({cells.data(), cells_.get(), cells.size() * sizeof(std::uint64_t)});
  }
  return cells;
}

PathBlock BatchRunner::fetch_paths() {
  const mp_job& job = programs_[0].job();
  PathBlock block;
  block.paths = batch_.paths;
  block.scenario_stride = job.scenario_stride;
  const std::uint64_t entries = entries_of(job);
  auto fetch = [&, host = as<double>(host_rows_)](const double* row) mutable -> const double* {
    if (host == nullptr) {
      return row;
    }
    worker().copy({host, row, entries * sizeof(double)});
    return std::exchange(host, host + job.stride);
  };
  for (std::size_t column = 0; plan_.outputs.stores_paths && column < plan_.outputs.columns.size();
       ++column) {
    block.columns.push_back(fetch(locate({0}, 0, column)));
  }
  for (std::size_t row = 0; plan_.outputs.saves_state && row < plan_.state_rows(); ++row) {
    block.state_rows.push_back(fetch(job.state + row * job.stride));
  }
  if (plan_.outputs.stores_paths && !plan_.inputs.drawn.empty()) {
    block.draws = rows_->fetch_draws(worker(), block.scenario_stride);
  }
  const bool needs_steps = plan_.outputs.stores_paths || plan_.outputs.saves_state ||
                           (plan_.grid.times() > 0 && plan_.counts_running());
  if (needs_steps || std::ranges::any_of(batch_.so_far.path_counts, &PathCounts::failed)) {
    host_status_.resize(entries);
    worker().copy({host_status_.data(), job.status, entries});
    block.status = host_status_.data();
  }
  if (needs_steps) {
    host_steps_taken_.resize(entries);
    worker().copy({host_steps_taken_.data(), job.steps_taken, entries * sizeof(std::int64_t)});
    block.steps_taken = host_steps_taken_.data();
  }
  return block;
}

}  // namespace manypaths
