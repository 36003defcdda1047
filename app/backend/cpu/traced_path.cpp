#include "backend/cpu/traced_path.hpp"

namespace manypaths {

TracedPath::TracedPath(const Simulation& simulation)
    : walker_(simulation, MP_SIMD_SCALAR),
      state_(simulation.state_rows()),
      outputs_(simulation.output_rows()),
      job_(make_job(simulation, {0, 1}, MP_FEATURE_CPU)) {
  job_.stride = 1;
  job_.state = state_.data();
  job_.outputs = outputs_.data();
  job_.status = &status_;
  job_.steps_taken = &steps_;
  walker_.start(job_);
}

}  // namespace manypaths
