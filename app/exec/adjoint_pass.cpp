#include "exec/adjoint_pass.hpp"

#include <algorithm>
#include <manypaths/detail/clock.hpp>
#include <utility>

#include "core/numbers.hpp"

namespace manypaths {
namespace {

// A stretch that is longer than the tape is cut into up to this many.
constexpr std::uint64_t most_pieces = 32;

std::size_t parameter_count(const Design& design) {
  return design.adjoint ? design.sensitivities.size() : 0;
}

// What one group of outputs is given in every scenario.
std::vector<double> group_heading(const Simulation& simulation, std::size_t first_column) {
  const std::size_t outputs = simulation.adjoint_plan.outputs_at_once;
  std::vector<double> numbers(1 + outputs * (1 + simulation.tables.size() * MP_PULL_TABLE_NUMBERS));
  numbers[0] = static_cast<double>(parameter_count(simulation));
  for (std::size_t i = 0; i < outputs; ++i) {
    numbers[1 + i] = -1;
    if (first_column + i < simulation.columns.size()) {
      const Column& column = simulation.columns[first_column + i];
      numbers[1 + i] =
          static_cast<double>(column.row + (column.from_state ? simulation.output_rows() : 0));
    }
  }
  for (const NodeSums& sums : simulation.node_sums()) {
    if (Range{first_column, outputs}.holds({sums.column, 1})) {
      double* own =
          &numbers[1 + outputs +
                   (sums.table * outputs + sums.column - first_column) * MP_PULL_TABLE_NUMBERS];
      own[MP_PULL_FIRST_SUM] = static_cast<double>(sums.first_sum);
      own[MP_PULL_NODES] = static_cast<double>(sums.nodes);
      own[MP_PULL_UNITS] = 1 / sums.quantum;
    }
  }
  numbers.resize(divide_up(numbers.size(), 2) * 2);
  return numbers;
}

}  // namespace

std::vector<double> pack_adjoint_inputs(const Simulation& simulation) {
  const AdjointPlan& plan = simulation.adjoint_plan;
  std::vector<std::vector<double>> headings;
  for (std::size_t first = 0; first < simulation.columns.size(); first += plan.outputs_at_once) {
    headings.push_back(group_heading(simulation, first));
  }
  const std::size_t sets = simulation.scenarios.rows * simulation.constant_sets();
  const std::size_t each = plan.numbers.size() / sets;
  std::vector<double> packed;
  for (std::size_t set = 0; set < sets; ++set) {
    for (const std::vector<double>& heading : headings) {
      std::ranges::copy(heading, std::back_inserter(packed));
      std::ranges::copy(std::span(plan.numbers).subspan(set * each, each),
                        std::back_inserter(packed));
      packed.resize(divide_up(packed.size(), 2) * 2);
    }
  }
  return packed;
}

AdjointPass::Sizes::Sizes(const Simulation& simulation)
    : state(simulation.state_rows()),
      outputs(simulation.output_rows()),
      entry(state + simulation.plugin.table().normals_per_step),
      tape_steps(64 * std::clamp<std::uint64_t>(8 / entry, 1, 4)),
      groups(divide_up(simulation.columns.size(), simulation.adjoint_plan.outputs_at_once)),
      adjoint(simulation.adjoint_plan.outputs_at_once * state),
      derivatives(simulation.adjoint_plan.outputs_at_once * parameter_count(simulation)),
      tape((1 + std::min(tape_steps, simulation.steps)) * entry) {
  for (std::uint64_t reach = tape_steps; reach < simulation.steps; reach *= most_pieces) {
    checkpoints += std::min(most_pieces, divide_up(simulation.steps, reach)) * state;
    ++depth;
  }
}

std::size_t AdjointPass::Sizes::rows() const {
  return tape + checkpoints + groups * (adjoint + derivatives) + state + outputs + 2;
}

std::uint64_t AdjointPass::path_bytes(const Simulation& simulation) {
  return simulation.has_adjoint_pass() ? sizeof(double) * Sizes(simulation).rows() : 0;
}

AdjointPass::AdjointPass(const RunContext& context, Variant& paths)
    : context_(context),
      simulation_(context.simulation),
      paths_(paths),
      sizes_(simulation_),
      calendar_(simulation_),
      memory_(context.backend.allocate(path_bytes(simulation_) * paths.stride())),
      tape_(static_cast<double*>(memory_.get())),
      checkpoints_(tape_ + sizes_.tape * paths.stride()),
      adjoints_(checkpoints_ + sizes_.checkpoints * paths.stride()),
      derivatives_(adjoints_ + sizes_.groups * sizes_.adjoint * paths.stride()),
      replayed_(derivatives_ + sizes_.groups * sizes_.derivatives * paths.stride()) {}

void AdjointPass::run(const Control& control) {
  const std::uint64_t stride = paths_.stride();
  control_ = &control;
  replay_ = paths_.job();
  replay_.state = replayed_;
  replay_.outputs = replay_.state + sizes_.state * stride;
  replay_.steps_taken = reinterpret_cast<std::int64_t*>(replay_.outputs + sizes_.outputs * stride);
  replay_.status = reinterpret_cast<std::uint8_t*>(replay_.steps_taken + stride);
  replay_.observe_every = 0;
  replay_.tallies.words = nullptr;

  replay_.start = MP_START_INIT;
  replay_.first_step = replay_.end_step = 0;
  Control uncounted;
  paths_.worker().advance(replay_, replay_.scenarios * replay_.paths, uncounted);
  replay_.start = MP_START_CONTINUE;
  paths_.worker().clear(derivatives_, sizeof(double) * (replayed_ - derivatives_));
  reverse({0, simulation_.steps}, sizes_.depth);
}

const double* AdjointPass::locate(std::size_t sensitivity, std::size_t scenario,
                                  std::size_t column) const {
  return derivatives_ + (column * parameter_count(simulation_) + sensitivity) * paths_.stride() +
         scenario * paths_.job().scenario_stride;
}

void AdjointPass::reverse(Range steps, std::size_t depth) {
  if (depth == 0) {
    reverse_tape(steps);
    return;
  }
  std::uint64_t size = sizes_.tape_steps;
  for (std::size_t below = 1; below < depth; ++below) {
    size *= most_pieces;
  }
  const auto piece = [&](std::uint64_t i) { return steps.overlap({steps.first + i * size, size}); };
  const auto checkpoint = [&](std::uint64_t i) {
    return checkpoints_ + ((depth - 1) * most_pieces + i) * sizes_.state * paths_.stride();
  };
  const std::uint64_t last = (steps.count - 1) / size;
  for (std::uint64_t i = 0; i < last; ++i) {
    copy_states(checkpoint(i), replay_.state);
    replay(piece(i), false);
  }
  reverse(piece(last), depth - 1);
  for (std::uint64_t i = last; i-- > 0 && !control_->cancelled;) {
    copy_states(replay_.state, checkpoint(i));
    reverse(piece(i), depth - 1);
  }
}

void AdjointPass::reverse_tape(Range steps) {
  copy_states(tape_, replay_.state);
  replay(steps, true);
  if (control_->cancelled) {
    return;
  }
  if (steps.end() == simulation_.steps) {
    pull(MP_CALL_PULL_OUTPUTS, steps, steps.first);
  }
  const mp_calendar calendar = calendar_.placed();
  for (std::uint64_t end = steps.end(); end > steps.first;) {
    const mp_segment& segment = calendar.segments[mp::detail::segment_after(calendar, end)];
    const std::uint64_t first = std::max<std::uint64_t>(steps.first, segment.first_step);
    pull(MP_CALL_PULL_STEPS, {first, end - first}, steps.first);
    end = first;
  }
  if (steps.first == 0) {
    pull(MP_CALL_PULL_INIT, {0, 0}, 0);
  }
}

// A path that fails here has failed before, and is passed over anyway.
void AdjointPass::replay(Range steps, bool with_tape) {
  const std::uint64_t most_steps =
      std::min<std::uint64_t>(1024, context_.backend.limits().launches.most_steps);
  mp_job job = replay_;
  for (job.end_step = steps.first; job.end_step < steps.end() && !control_->cancelled;) {
    job.first_step = std::exchange(job.end_step, std::min(steps.end(), job.end_step + most_steps));
    job.tape = with_tape ? entry_after(job.first_step - steps.first + 1) : nullptr;
    Control uncounted;
    paths_.worker().advance(job, job.scenarios * job.paths, uncounted);
  }
}

void AdjointPass::pull(std::uint64_t function, Range steps, std::uint64_t tape_start) {
  const mp_calendar calendar = calendar_.placed();
  const std::size_t set =
      calendar.segments[mp::detail::segment_after(calendar, steps.end())].constant_set;
  const std::size_t of_scenario = context_.adjoint_inputs.size() / simulation_.scenarios.rows;
  const std::size_t of_group = of_scenario / simulation_.constant_sets() / sizes_.groups;
  mp_job job = paths_.job();
  job.first_step = steps.first;
  job.end_step = steps.end();
  job.tape = entry_after(steps.first - tape_start + 1);
  for (std::size_t group = 0; group < sizes_.groups; ++group) {
    job.state = adjoints_ + group * sizes_.adjoint * job.stride;
    job.outputs = derivatives_ + group * sizes_.derivatives * job.stride;
    paths_.worker().call(job, function,
                         static_cast<const double*>(context_.placed_adjoint_inputs.get()) +
                             (set * sizes_.groups + group) * of_group,
                         of_scenario);
  }
}

void AdjointPass::copy_states(double* to, const double* from) {
  paths_.worker().copy({to, from, sizes_.state * paths_.stride() * sizeof(double)});
}

// Counted from the tape's start.
double* AdjointPass::entry_after(std::uint64_t steps) const {
  return tape_ + steps * sizes_.entry * paths_.stride();
}

}  // namespace manypaths
