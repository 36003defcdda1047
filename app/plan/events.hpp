// The times of a model's events.
#pragma once

#include "plan/plan.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// Takes the events' times from --event, from the run that this one continues, or from the model's
// defaults. The paths begin at `start`.
EventTimes read_events(const RunSpec& spec, const Plan* earlier, double start, bool sets_horizon,
                       Plan& plan);

// No step ends on an event at the start, so only init can act on it. This refuses one that would be
// lost. It needs the constants, and leaves the plan as it was.
void check_start_events(const Plan& plan);

}  // namespace manypaths
