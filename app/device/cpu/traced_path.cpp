#include "device/cpu/traced_path.hpp"

#include "device/jobs.hpp"

namespace manypaths {

TracedPath::TracedPath(PathProgram program, const Plugin& plugin, std::size_t scenario,
                       std::uint64_t position)
    : program_(std::move(program)),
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

}  // namespace manypaths
