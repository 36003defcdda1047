#include "exec/runner.hpp"

#include "core/errors.hpp"
#include "exec/batch_runner.hpp"
#include "exec/island_runners.hpp"

namespace manypaths {

BatchResult Runner::run(Range paths, const std::stop_token& stop) {
  Control control;
  for (begin({paths}); !is_done();) {
    throw_if_stopped(stop);
    advance(control);
  }
  return finish();
}

std::unique_ptr<Runner> make_runner(const RunContext& context) {
  if (context.simulation.filters()) {
    return make_filter_runner(context);
  }
  if (context.simulation.splits()) {
    return make_split_runner(context);
  }
  return std::make_unique<BatchRunner>(context);
}

}  // namespace manypaths
