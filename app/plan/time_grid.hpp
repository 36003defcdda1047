// A run's steps: even ones, or a calendar from --times, --max-dt and the events.
#pragma once

#include "core/times.hpp"
#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

TimeScale time_scale_of(const Simulation& simulation);

double longest_step(const Design& design);

// Sets the count and the size of the even steps that the options ask for.
void choose_even_steps(const RunSpec& spec, Simulation& simulation);

// Replaces those with a calendar, if the run needs one. `earlier` is the run that it continues, if
// any.
void choose_calendar(const RunSpec& spec, const Design* earlier, Simulation& simulation);

// Finds the steps that end at the times of --observe-at.
void choose_observed_steps(const RunSpec& spec, Simulation& simulation);

// Takes the place of the last two for a filter, with steps of at most dt that lead from the start
// to these times.
void choose_filter_steps(const RunSpec& spec, double start, const std::vector<double>& times,
                         Simulation& simulation);

}  // namespace manypaths
