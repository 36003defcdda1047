#include "methods/derivatives/steered_path.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <manypaths/random/sfc32.hpp>

namespace manypaths {
namespace {

constexpr std::uint64_t steps_at_once = 64;

// A search needs only a spread like a normal's. This is a sum of four uniforms, of variance 1.
double roughly_normal(std::uint64_t key, std::uint64_t index) {
  const std::uint64_t bits = mp::split_mix(key + (index >> 32), static_cast<std::uint32_t>(index));
  const std::uint64_t sum =
      (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
  return (static_cast<double>(sum) / 0xffff - 2) * std::numbers::sqrt3;
}

}  // namespace

NoiseLine::NoiseLine(std::uint64_t number, std::uint64_t steps, std::size_t factors)
    : key_(mp::split_mix(1, static_cast<std::uint32_t>(number))),
      drifts_(factors),
      stretch_(number % 2 == 0 || steps == 1
                   ? 0
                   : std::min(0.9, 7 / std::sqrt(static_cast<double>(steps * factors)))),
      forwards_{0, steps},
      backwards_{0, 0} {
  const std::uint64_t choice = mp::split_mix(~key_, 0);
  if (const std::uint64_t turn = steps / 4 + choice % (steps / 2 + 1); number % 3 == 1) {
    forwards_.count = std::max<std::uint64_t>(turn, 1);
    backwards_ = {forwards_.count, steps - forwards_.count};
  } else if (number % 3 == 2) {
    forwards_.count = std::max<std::uint64_t>(steps >> (1 + number / 3 % 4), 1);
    forwards_.first = choice % (steps - forwards_.count + 1);
  }
  // The lines take turns: all factors together, each at its own pace, and one alone.
  double squares = 0;
  for (std::size_t i = 0; i < factors; ++i) {
    drifts_[i] = number == 0 || number % 8 == 4 ? 1
                 : number % 4 != 3              ? roughly_normal(~key_, 1 + i)
                 : i == number / 4 % factors    ? 1
                                                : 0;
    squares += drifts_[i] * drifts_[i] * static_cast<double>(forwards_.count + backwards_.count);
  }
  for (double& drift : drifts_) {
    drift *= (factors > 1 && number != 0 ? 14 : 10) / std::sqrt(squares);
  }
}

double NoiseLine::normal(double position, std::uint64_t step, std::size_t factor) const {
  const double sign = forwards_.holds({step, 1}) ? 1 : backwards_.holds({step, 1}) ? -1 : 0;
  return roughly_normal(key_, step * drifts_.size() + factor) * (1 + position * stretch_) +
         position * sign * drifts_[factor];
}

std::vector<std::uint64_t> differentiated_steps(const Plan& plan) {
  std::vector<std::uint64_t> steps;
  for (std::size_t time = 0; derivatives_of(plan).time_sensitivities && time < plan.grid.times();
       ++time) {
    if (plan.grid.step_at(time) > 0 && plan.grid.step_at(time) < plan.grid.steps) {
      steps.push_back(plan.grid.step_at(time));
    }
  }
  steps.push_back(plan.grid.steps);
  return steps;
}

SteeredPath::SteeredPath(const Plan& plan)
    : plan_(plan),
      probe_(plan.model.plugin.extension<mp_branches>(MP_EXTENSION_BRANCHES)),
      code_(*(probe_ != nullptr ? probe_->cpu : plan.model.plugin.cpu_code(MP_SIMD_SCALAR))),
      stops_(differentiated_steps(plan)),
      normals_(steps_at_once * plan.model.plugin.table().normals_per_step * MP_TILE_LANES),
      outputs_(plan.output_rows()) {}

Outcome SteeredPath::follow(const PlacedInputs& inputs, std::span<const ConstantsPiece> constants,
                            const NoiseLine& line, double position) {
  Outcome outcome{position, {}, std::vector<double>(plan_.state_rows())};
  mp_job job = job_for(inputs, constants, outcome.state, outcome.branches);
  PreparedSteps& prepared =
      prepared_.try_emplace({&inputs, constants.data()}, inputs.program()).first->second;
  code_.start(&job);

  const std::size_t factors = plan_.model.plugin.table().normals_per_step;
  const std::array<std::uint64_t, MP_TILE_LANES> paths{};
  std::array<std::int64_t, MP_TILE_LANES> status{};
  std::array<std::int64_t, MP_TILE_LANES> last_steps{};
  status.fill(MP_FAILED);
  mp_tile tile{};
  tile.path = paths.data();
  tile.normals = tile.uniforms = normals_.data();
  tile.state = outcome.state.data();
  tile.status = status.data();
  tile.steps_taken = last_steps.data();
  for (const std::uint64_t stop : stops_) {
    status[0] = status_;
    for (; tile.first_step < stop; tile.first_step += tile.steps) {
      tile.steps = std::min(steps_at_once, stop - tile.first_step);
      for (std::uint64_t i = 0; i < tile.steps * factors; ++i) {
        normals_[i * MP_TILE_LANES] =
            line.normal(position, tile.first_step + i / factors, i % factors);
      }
      prepared.supply(job, {tile.first_step, tile.steps});
      code_.step_by_path(&job, &tile);
    }
    status_ = static_cast<std::uint8_t>(status[0]);
    add_columns(job, stop, outcome.values);
  }
  all_steps_ += plan_.grid.steps + 32;
  return outcome;
}

std::vector<double> SteeredPath::observe(const PlacedInputs& inputs,
                                         std::span<const ConstantsPiece> constants,
                                         std::vector<double> state) {
  mp_branch_record unread{};
  std::vector<double> values;
  add_columns(job_for(inputs, constants, state, unread), plan_.grid.steps, values);
  return values;
}

mp_job SteeredPath::job_for(const PlacedInputs& inputs, std::span<const ConstantsPiece> constants,
                            std::vector<double>& state, mp_branch_record& record) {
  if (probe_ != nullptr) {
    probe_->record_into(&record);
  }
  status_ = MP_RUNNING;
  mp_job job = inputs.job();
  job.constants = constants.data();
  job.scenarios = job.paths = job.stride = 1;
  job.state = state.data();
  job.outputs = outputs_.data();
  job.status = &status_;
  job.steps_taken = &steps_;
  return job;
}

void SteeredPath::add_columns(mp_job job, std::uint64_t step, std::vector<double>& values) {
  job.end_step = step;
  steps_ = static_cast<std::int64_t>(step);
  code_.finish(&job);
  for (const Column& column : plan_.outputs.columns) {
    values.push_back(column.from_state ? job.state[column.row] : outputs_[column.row]);
  }
}

}  // namespace manypaths
