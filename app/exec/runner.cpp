#include "exec/runner.hpp"

#include "core/errors.hpp"
#include "exec/batch_runner.hpp"
#include "exec/island_runners.hpp"
#include "exec/level_runner.hpp"

namespace manypaths {

void RunContext::place_inputs(const PlacedInputs* earlier) {
  for (std::size_t index = 0; index < simulation.variants(); ++index) {
    PlacedInputs inputs(simulation.variant(index), &backend,
                        index > 0 ? &variants.back() : earlier);
    variants.push_back(std::move(inputs));
  }
  if (simulation.has_adjoint_pass()) {
    adjoint_inputs = pack_adjoint_inputs(simulation);
    placed_adjoint_inputs = backend.place(std::as_bytes(std::span(adjoint_inputs)));
  }
}

BatchResult Runner::run(Range paths, const std::stop_token& stop, std::size_t step_level) {
  Control control;
  for (begin({.paths = paths, .step_level = step_level}); !is_done();) {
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
  if (context.simulation.is_multilevel()) {
    return make_level_runner(context);
  }
  return std::make_unique<BatchRunner>(context);
}

}  // namespace manypaths
