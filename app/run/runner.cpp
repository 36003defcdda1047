#include "run/runner.hpp"

#include "core/errors.hpp"

namespace manypaths {

void RunContext::place_inputs(const PlacedInputs* earlier) {
  for (const PathProgram& program : work.programs) {
    PlacedInputs placed(program, &backend, inputs.empty() ? earlier : &inputs.back());
    inputs.push_back(std::move(placed));
  }
}

BatchResult Runner::run(Range paths, const std::stop_token& stop, std::size_t stratum) {
  Control control;
  for (begin({.paths = paths, .stratum = stratum}); !is_done();) {
    throw_if_stopped(stop);
    advance(control);
  }
  return finish();
}

}  // namespace manypaths
