#include "device/cpu/traced_path.hpp"

#include "device/constants_source.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// If constants are generated for each path, this gives the whole scenario those of the traced path.
PathProgram with_own_row(PathProgram program, std::size_t scenario, std::uint64_t position) {
  if (program.constants_source) {
    Constants all = *program.constants;
    std::ranges::copy(
        program.constants_source->row_of(program, scenario, program.first_path + position),
        &all[scenario * program.pieces_per_row()]);
    program.constants = std::make_shared<Constants>(std::move(all));
    program.constants_source.reset();
    program.has_path_rows = false;
  }
  return program;
}

}  // namespace

TracedPath::TracedPath(PathProgram program, const Plugin& plugin, std::size_t scenario,
                       std::uint64_t position)
    : program_(with_own_row(std::move(program), scenario, position)),
      walker_(program_, plugin, MP_SIMD_SCALAR),
      inputs_(program_, nullptr),
      state_(program_.state_rows()),
      outputs_(program_.output_rows()),
      job_(part_of(program_, batch_job(program_, inputs_.job(), {position, 1}), scenario, 0, 1)) {
  if (program_.initial) {
    const StateBlock block =
        program_.initial->read(scenario, std::array{program_.first_path + position});
    state_ = block.numbers;
    status_ = block.status[0];
    steps_ = block.steps_taken[0];
  }
  job_.stride = 1;
  job_.state = state_.data();
  job_.outputs = outputs_.data();
  job_.status = &status_;
  job_.steps_taken = &steps_;
  walker_.start(job_);
}

void TracedPath::advance(std::uint64_t count) {
  const std::uint64_t end = steps() + std::min(count, job_.last_step - steps());
  while (has_steps_left() && steps() < end) {
    const Range piece{steps(), std::min(end - steps(), PreparedSteps::max_steps(program_, job_))};
    prepared_.supply(job_, piece);
    walker_.advance(job_, piece);
  }
}

}  // namespace manypaths
