// The times of a model's events.
#pragma once

#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// Those of --event, of the run that this one continues, or of the model's defaults. The paths begin
// at `start`.
EventTimes read_events(const RunSpec& spec, const Design* earlier, double start,
                       Simulation& simulation);

// No step ends on an event at the start, so only init can act on it. This refuses one that would be
// lost. It needs the constants, and leaves the simulation as it was.
void check_start_events(Simulation& simulation);

}  // namespace manypaths
