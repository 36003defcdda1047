#include "methods/derivatives/adjoint_pass.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace manypaths {
namespace {

std::size_t derivative_rows(const Plan& plan) {
  return plan.outputs.columns.size() * derivatives_of(plan).adjoint_parameters();
}

// What one group of outputs is given in every scenario.
std::vector<double> group_heading(const Plan& plan, std::size_t first_column) {
  const std::size_t outputs = derivatives_of(plan).adjoint_plan.outputs_at_once;
  std::vector<double> numbers(1 +
                              outputs * (1 + plan.inputs.tables.size() * MP_PULL_TABLE_NUMBERS));
  numbers[0] = static_cast<double>(derivatives_of(plan).adjoint_parameters());
  for (std::size_t i = 0; i < outputs; ++i) {
    numbers[1 + i] = -1;
    if (first_column + i < plan.outputs.columns.size()) {
      const Column& column = plan.outputs.columns[first_column + i];
      numbers[1 + i] =
          static_cast<double>(column.row + (column.from_state ? plan.output_rows() : 0));
    }
  }
  for (const NodeSums& sums : node_sums(plan)) {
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

std::vector<double> pack_adjoint_inputs(const Plan& plan) {
  const AdjointPlan& adjoint = derivatives_of(plan).adjoint_plan;
  std::vector<std::vector<double>> headings;
  for (std::size_t first = 0; first < plan.outputs.columns.size();
       first += adjoint.outputs_at_once) {
    headings.push_back(group_heading(plan, first));
  }
  const std::size_t sets = plan.scenarios() * plan.constant_sets();
  const std::size_t each = adjoint.numbers.size() / sets;
  std::vector<double> packed;
  for (std::size_t set = 0; set < sets; ++set) {
    for (const std::vector<double>& heading : headings) {
      std::ranges::copy(heading, std::back_inserter(packed));
      std::ranges::copy(std::span(adjoint.numbers).subspan(set * each, each),
                        std::back_inserter(packed));
      packed.resize(divide_up(packed.size(), 2) * 2);
    }
  }
  return packed;
}

AdjointInputs place_inputs(const RunContext& context) {
  AdjointInputs inputs{PackedCalendar(context.work.programs[0]), pack_adjoint_inputs(context.plan),
                       nullptr};
  inputs.placed = context.backend.place(std::as_bytes(std::span(inputs.numbers)));
  return inputs;
}

}  // namespace

std::unique_ptr<BatchPass> Derivatives::make_pass(const RunContext& context,
                                                  CoupledPaths& paths) const {
  return has_adjoint_pass() ? std::make_unique<AdjointPass>(context, paths) : nullptr;
}

// A CPU's threads also hold one tile's tape each.
std::uint64_t Derivatives::pass_bytes(const Plan& plan, const DeviceLimits& limits) const {
  if (!has_adjoint_pass()) {
    return 0;
  }
  const Reversal::Sizes sizes(plan);
  return sizeof(double) *
         (sizes.outer_starts + (limits.tile_threads > 0 ? derivative_rows(plan) : sizes.rows()));
}

AdjointPass::AdjointPass(const RunContext& context, CoupledPaths& paths)
    : plan_(context.plan), sizes_(plan_), paths_(paths), inputs_(place_inputs(context)) {
  if (sizes_.depth > 0) {
    starts_ = context.backend.allocate(sizeof(double) * sizes_.outer_starts * paths.stride());
  }
  const DeviceLimits limits = context.backend.limits();
  if (limits.tile_threads == 0) {
    reversals_.emplace_back(context, inputs_, paths.stride());
    return;
  }
  for (unsigned thread = 0; thread < limits.tile_threads; ++thread) {
    reversals_.emplace_back(context, inputs_, MP_TILE_LANES);
  }
  gathered_ = context.backend.allocate(sizeof(double) * derivative_rows(plan_) * paths.stride());
}

std::uint64_t AdjointPass::next_stop(std::uint64_t step) const {
  const std::uint64_t size = sizes_.piece_steps(sizes_.depth);
  return std::min((step / size + 1) * size, plan_.grid.steps);
}

// A batch that was resumed beyond its first piece keeps no starts, and the pass finds them all.
void AdjointPass::after_job(const Control& control) {
  const mp_job& job = paths_.job();
  if (job.start != MP_START_CONTINUE) {
    known_starts_ = 0;
  }
  if (job.end_step == job.last_step) {
    run(control);
  } else if (job.end_step == (known_starts_ + 1) * sizes_.piece_steps(sizes_.depth)) {
    keep_start();
  }
}

void AdjointPass::keep_start() {
  ++known_starts_;
  paths_.worker().for_each_part(paths_.job(), [&](const Part& part) {
    copy_states(part, sizes_.state, starts_of(part).at(known_starts_),
                {part.job.state, paths_.stride()});
  });
}

void AdjointPass::run(const Control& control) {
  paths_.worker().for_each_part(paths_.job(), [&](const Part& part) {
    if (control.cancelled) {
      return;
    }
    Reversal& reversal = reversals_[part.thread];
    reversal.run(part, starts_of(part), control);
    if (gathered_) {
      part.stepper.copy({static_cast<double*>(gathered_.get()) + part.first_entry,
                         reversal.derivatives(), sizeof(double) * part.job.paths,
                         derivative_rows(plan_), sizeof(double) * paths_.stride(),
                         sizeof(double) * MP_TILE_LANES});
    }
  });
}

const double* AdjointPass::locate(std::size_t sensitivity, std::size_t scenario,
                                  std::size_t column) const {
  const double* rows =
      gathered_ ? static_cast<const double*>(gathered_.get()) : reversals_[0].derivatives();
  return rows +
         (column * derivatives_of(plan_).adjoint_parameters() + sensitivity) * paths_.stride() +
         scenario * paths_.job().scenario_stride;
}

PieceStarts AdjointPass::starts_of(const Part& part) const {
  double* first = starts_ ? static_cast<double*>(starts_.get()) + part.first_entry : nullptr;
  return {{first, paths_.stride()}, sizes_.state, known_starts_};
}

}  // namespace manypaths
