// A run's steps: even ones, or a calendar from --times, --max-dt and the events.
#pragma once

#include "core/times.hpp"
#include "plan/plan.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

TimeScale time_scale_of(const Plan& plan);

// Sets the count and the size of the even steps that the options ask for.
void choose_even_steps(const RunSpec& spec, Plan& plan);

// Replaces those with a calendar, if the run needs one. `earlier` is the run that it continues, if
// any.
void choose_calendar(const RunSpec& spec, const Plan* earlier, Plan& plan);

// Finds the steps that end at the times of --observe-at.
void choose_observed_steps(const RunSpec& spec, Plan& plan);

// Takes the place of the last two, with steps of at most dt that lead from the start
// to these times.
void choose_steps_between(const RunSpec& spec, double start, const std::vector<double>& times,
                          Plan& plan);

}  // namespace manypaths
