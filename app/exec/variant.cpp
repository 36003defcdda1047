#include "exec/variant.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

bool observes_state(const Simulation& simulation) {
  return std::ranges::any_of(simulation.columns,
                             [](const Column& c) { return c.from_state && c.observed; });
}

std::size_t inner_observations(const Simulation& simulation, std::size_t observations_per_job) {
  return simulation.observe_every == 0 ? 0 : observations_per_job - 1;
}

}  // namespace

std::uint64_t Variant::path_bytes(const Simulation& simulation, std::size_t observations_per_job) {
  const std::size_t observed_rows =
      simulation.output_rows() + (observes_state(simulation) ? simulation.state_rows() : 0);
  return 8 * (simulation.state_rows() + simulation.output_rows() +
              inner_observations(simulation, observations_per_job) * observed_rows) +
         9;
}

Variant::Variant(Backend& backend, const PlacedInputs& inputs, std::uint64_t capacity,
                 std::size_t observations_per_job)
    : simulation_(inputs.simulation()),
      blank_(inputs.job()),
      saved_rows_(simulation_.state_rows() +
                  (simulation_.splits() ? simulation_.output_rows() : 0)),
      reads_state_(backend.uses_host_memory() || simulation_.saves_state ||
                   simulation_.islands > 0 ||
                   std::ranges::any_of(simulation_.columns, &Column::from_state)) {
  blank_.scenario_stride = divide_up(std::min(capacity, simulation_.paths), 32) * 32;
  // Rows a power of two apart would share a few cache sets.
  blank_.stride = blank_.scenarios * blank_.scenario_stride + 96;
  worker_ = backend.make_worker(simulation_, stride());
  const auto allocate = [&]<class Item>(Item*& array, std::size_t rows) {
    if (rows > 0) {
      array = static_cast<Item*>(
          memory_.emplace_back(backend.allocate(rows * stride() * sizeof(Item))).get());
    }
  };
  const std::size_t inner = inner_observations(simulation_, observations_per_job);
  // Jobs that end at each observation make none on the way. Nor do those of a run that has left its
  // observations out, as a search does.
  blank_.observe_every = inner > 0 ? blank_.observe_every : 0;
  allocate(blank_.state, simulation_.state_rows() + simulation_.output_rows());
  blank_.outputs = blank_.state + simulation_.state_rows() * stride();
  allocate(blank_.status, 1);
  allocate(blank_.steps_taken, 1);
  allocate(blank_.observed_outputs, inner * simulation_.output_rows());
  allocate(blank_.observed_state,
           observes_state(simulation_) ? inner * simulation_.state_rows() : 0);
  if (const std::size_t bytes = tally_bytes(simulation_); bytes > 0) {
    blank_.tallies.words =
        static_cast<std::uint64_t*>(memory_.emplace_back(backend.allocate(bytes)).get());
    host_tallies_ = backend.uses_host_memory() ? nullptr : backend.allocate_on_host(bytes);
  }
}

void Variant::begin(Range batch, std::uint64_t step, std::span<const StateBlock> states) {
  job_ = batch_job(simulation_, blank_, batch);
  job_.start = states.empty() ? MP_START_INIT : MP_START_LOADED;
  job_.first_step = job_.end_step = step << simulation_.level;
  has_advanced_ = false;
  if (job_.tallies.words != nullptr) {
    worker_->clear(job_.tallies.words, tally_bytes(simulation_));
  }
  running_ = job_.scenarios * job_.paths;
  const std::size_t row_bytes = job_.paths * sizeof(double);
  for (std::size_t scenario = 0; scenario < states.size(); ++scenario) {
    std::optional<StateBlock> moved;
    if (states[scenario].numbers.size() != saved_rows_ * job_.paths) {
      moved = simulation_.in_own_layout(states[scenario]);
    }
    const StateBlock& block = moved ? *moved : states[scenario];
    const mp_job part = part_of(simulation_, job_, scenario, 0, job_.paths);
    worker_->copy({part.state, block.numbers.data(), row_bytes, saved_rows_,
                   stride() * sizeof(double), row_bytes});
    worker_->copy({part.status, block.status.data(), job_.paths});
    worker_->copy({part.steps_taken, block.steps_taken.data(), row_bytes});
  }
}

std::vector<PathCounts> Variant::advance_to(std::uint64_t step, Control& control) {
  if (std::exchange(has_advanced_, true)) {
    job_.start = MP_START_CONTINUE;
  }
  job_.first_step = std::exchange(job_.end_step, step << simulation_.level);
  if (job_.start == MP_START_INIT && job_.end_step == job_.last_step && !reads_state_) {
    job_.state = nullptr;
  }
  std::vector<PathCounts> path_counts = worker_->advance(job_, running_, control);
  running_ = 0;
  for (const PathCounts& counts : path_counts) {
    running_ += job_.paths - counts.stopped - counts.failed;
  }
  return path_counts;
}

void Variant::copy_out(std::vector<StateBlock>& states) {
  const std::size_t row_bytes = job_.paths * sizeof(double);
  for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
    const mp_job part = part_of(simulation_, job_, scenario, 0, job_.paths);
    StateBlock& block = states.emplace_back();
    block.numbers.resize(saved_rows_ * job_.paths);
    block.status.resize(job_.paths);
    block.steps_taken.resize(job_.paths);
    worker_->copy({block.numbers.data(), part.state, row_bytes, saved_rows_, row_bytes,
                   stride() * sizeof(double)});
    worker_->copy({block.status.data(), part.status, job_.paths});
    worker_->copy({block.steps_taken.data(), part.steps_taken, row_bytes});
  }
}

TallySums Variant::fetch_tallies() {
  if (!host_tallies_) {
    return read_tally_words(simulation_, job_.tallies.words);
  }
  worker_->copy({host_tallies_.get(), job_.tallies.words, tally_bytes(simulation_)});
  return read_tally_words(simulation_, static_cast<const std::uint64_t*>(host_tallies_.get()));
}

std::vector<const double*> Variant::columns() const {
  std::vector<const double*> rows(simulation_.columns.size());
  std::ranges::transform(simulation_.columns, rows.begin(),
                         [&](const Column& column) { return locate(std::nullopt, 0, column); });
  return rows;
}

const double* Variant::locate(std::optional<std::uint64_t> inner, std::size_t scenario,
                              const Column& column) const {
  const double* rows = column.from_state ? blank_.state : blank_.outputs;
  if (inner) {
    rows = column.from_state
               ? blank_.observed_state + *inner * simulation_.state_rows() * stride()
               : blank_.observed_outputs + *inner * simulation_.output_rows() * stride();
  }
  const std::size_t row = (column.row + 1) * simulation_.plugin.doubles_per_number() - 1;
  return rows + row * stride() + scenario * blank_.scenario_stride;
}

}  // namespace manypaths
