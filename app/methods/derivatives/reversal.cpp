#include "methods/derivatives/reversal.hpp"

#include <algorithm>
#include <manypaths/detail/model/clock.hpp>
#include <utility>

#include "core/numbers.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// A stretch that is longer than the tape is cut into up to this many.
constexpr std::uint64_t max_pieces = 32;

}  // namespace

void copy_states(const Part& part, std::size_t numbers, StateRows to, StateRows from) {
  part.stepper.copy({to.first, from.first, sizeof(double) * entries_of(part.job), numbers,
                     sizeof(double) * to.stride, sizeof(double) * from.stride});
}

Reversal::Sizes::Sizes(const Plan& plan)
    : state(plan.state_rows()),
      outputs(plan.output_rows()),
      entry(state + plan.model.plugin.table().normals_per_step),
      tape_steps(64 * std::clamp<std::uint64_t>(8 / entry, 1, 4)),
      groups(divide_up(plan.outputs.columns.size(),
                       derivatives_of(plan).adjoint_plan.outputs_at_once)),
      adjoint(derivatives_of(plan).adjoint_plan.outputs_at_once *
              (state + derivatives_of(plan).adjoint_plan.directions)),
      derivatives(derivatives_of(plan).adjoint_plan.outputs_at_once *
                  derivatives_of(plan).adjoint_parameters()),
      tape((1 + std::min(tape_steps, plan.grid.steps)) * entry) {
  for (std::uint64_t reach = tape_steps; reach < plan.grid.steps; reach *= max_pieces) {
    inner_starts += outer_starts;
    outer_starts = std::min(max_pieces, divide_up(plan.grid.steps, reach)) * state;
    ++depth;
  }
}

std::size_t Reversal::Sizes::rows() const {
  return tape + inner_starts + groups * (adjoint + derivatives) + state + outputs + 2;
}

std::uint64_t Reversal::Sizes::piece_steps(std::size_t of_depth) const {
  return of_depth <= 1 ? tape_steps : max_pieces * piece_steps(of_depth - 1);
}

Reversal::Reversal(const RunContext& context, const AdjointInputs& inputs, std::uint64_t stride)
    : plan_(context.plan),
      inputs_(inputs),
      stride_(stride),
      max_launch_steps_(std::min<std::uint64_t>(1024, context.backend.limits().launches.max_steps)),
      sizes_(plan_),
      memory_(context.backend.allocate(sizeof(double) * sizes_.rows() * stride)),
      tape_(static_cast<double*>(memory_.get())),
      inner_starts_(tape_ + sizes_.tape * stride),
      adjoints_(inner_starts_ + sizes_.inner_starts * stride),
      derivatives_(adjoints_ + sizes_.groups * sizes_.adjoint * stride),
      replayed_(derivatives_ + sizes_.groups * sizes_.derivatives * stride) {}

void Reversal::run(const Part& part, const PieceStarts& outer_starts, const Control& control) {
  part_ = &part;
  control_ = &control;
  replay_ = part.job;
  replay_.stride = stride_;
  replay_.state = replayed_;
  replay_.outputs = replay_.state + sizes_.state * stride_;
  replay_.steps_taken = reinterpret_cast<std::int64_t*>(replay_.outputs + sizes_.outputs * stride_);
  replay_.status = reinterpret_cast<std::uint8_t*>(replay_.steps_taken + stride_);
  replay_.observe_every = 0;
  replay_.scores.words = nullptr;

  replay_.start = MP_START_INIT;
  replay_.first_step = replay_.end_step = 0;
  Control uncounted;
  part_->stepper.advance(replay_, replay_.scenarios * replay_.paths, uncounted);
  replay_.start = MP_START_CONTINUE;
  // A path that failed has no derivatives, and no step may see its kept states, which are all NaN.
  part_->stepper.copy({replay_.status, part.job.status, entries_of(part.job)});
  part_->stepper.clear(adjoints_, sizeof(double) * (replayed_ - adjoints_));
  last_pulled_ = plan_.grid.steps;
  reverse({0, plan_.grid.steps}, sizes_.depth, outer_starts);
  pull_prepare();
}

void Reversal::reverse(Range steps, std::size_t depth, const PieceStarts& starts) {
  if (depth == 0) {
    reverse_tape(steps);
    return;
  }
  const std::uint64_t size = sizes_.piece_steps(depth);
  const auto piece = [&](std::uint64_t i) { return steps.overlap({steps.first + i * size, size}); };
  const std::uint64_t pieces = divide_up(steps.count, size);
  copy_states(*part_, sizes_.state, starts.at(0), replayed_states());
  for (std::uint64_t i = starts.known; i + 1 < pieces; ++i) {
    copy_states(*part_, sizes_.state, replayed_states(), starts.at(i));
    replay(piece(i), false);
    copy_states(*part_, sizes_.state, starts.at(i + 1), replayed_states());
  }
  // A piece of depth 0 is a tape, and has no starts of its own.
  const std::size_t inner_row = depth > 1 ? (depth - 2) * max_pieces * sizes_.state : 0;
  const PieceStarts inner{{inner_starts_ + inner_row * stride_, stride_}, sizes_.state};
  for (std::uint64_t i = pieces; i-- > 0 && !control_->cancelled;) {
    copy_states(*part_, sizes_.state, replayed_states(), starts.at(i));
    reverse(piece(i), depth - 1, inner);
  }
}

void Reversal::reverse_tape(Range steps) {
  copy_states(*part_, sizes_.state, {tape_, stride_}, replayed_states());
  replay(steps, true);
  if (control_->cancelled) {
    return;
  }
  if (steps.end() == plan_.grid.steps) {
    pull(MP_CALL_PULL_OUTPUTS, steps, steps.first);
  }
  const mp_calendar calendar = inputs_.calendar.placed();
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

void Reversal::replay(Range steps, bool with_tape) {
  mp_job job = replay_;
  for (job.end_step = steps.first; job.end_step < steps.end() && !control_->cancelled;) {
    job.first_step =
        std::exchange(job.end_step, std::min(steps.end(), job.end_step + max_launch_steps_));
    job.tape = with_tape ? entry_after(job.first_step - steps.first + 1) : nullptr;
    Control uncounted;
    part_->stepper.advance(job, job.scenarios * job.paths, uncounted);
  }
}

void Reversal::pull(std::uint64_t function, Range steps, std::uint64_t tape_start) {
  if (set_after(steps.end()) != set_after(last_pulled_)) {
    pull_prepare();
  }
  last_pulled_ = steps.end();
  call(function, steps, tape_start);
}

void Reversal::pull_prepare() {
  if (sizes_.derivatives > 0) {
    call(MP_CALL_PULL_PREPARE, {last_pulled_, 0}, last_pulled_);
  }
}

void Reversal::call(std::uint64_t function, Range steps, std::uint64_t tape_start) {
  const std::size_t of_scenario = inputs_.numbers.size() / plan_.scenarios();
  const std::size_t of_group = of_scenario / plan_.constant_sets() / sizes_.groups;
  const double* given = static_cast<const double*>(inputs_.placed.get()) +
                        part_->scenario * of_scenario +
                        set_after(steps.end()) * sizes_.groups * of_group;
  mp_job job = part_->job;
  job.stride = stride_;
  job.first_step = steps.first;
  job.end_step = steps.end();
  job.tape = entry_after(steps.first - tape_start + 1);
  job.state = adjoints_;
  job.outputs = derivatives_;
  mp_call pull = call_of(function, given);
  pull.given_step = of_scenario;
  pull.groups = sizes_.groups;
  pull.group_step = of_group;
  part_->stepper.call(job, pull);
}

// The set of constants of the last of so many steps.
std::size_t Reversal::set_after(std::uint64_t steps) const {
  const mp_calendar calendar = inputs_.calendar.placed();
  return calendar.segments[mp::detail::segment_after(calendar, steps)].constant_set;
}

// Counted from the tape's start.
double* Reversal::entry_after(std::uint64_t steps) const {
  return tape_ + steps * sizes_.entry * stride_;
}

}  // namespace manypaths
