#include "device/cpu/traced_path.hpp"

#include "device/jobs.hpp"

namespace manypaths {

TracedPath::TracedPath(const Simulation& simulation, const Plugin& plugin, std::size_t scenario,
                       std::uint64_t position)
    : walker_(simulation, plugin, MP_SIMD_SCALAR),
      inputs_(simulation, nullptr),
      state_(simulation.state_rows()),
      outputs_(simulation.output_rows()),
      job_(part_of(simulation, batch_job(simulation, inputs_.job(), {position, 1}), scenario, 0,
                   1)) {
  if (simulation.initial) {
    const StateBlock block =
        simulation.initial->read(scenario, std::array{simulation.first_path + position});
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
