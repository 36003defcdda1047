#pragma once

#include <vector>

#include "device/backend.hpp"
#include "plan/plan.hpp"
#include "stats/distribution.hpp"

namespace manypaths {

// A plan without methods or statistics that stores its paths, for some scenarios and these rows of
// their constants. The caller chooses its paths and its noise.
Plan small_plan(const Plan& plan, Range scenarios, std::span<const std::uint64_t> rows);

// A plan that keeps this many paths of some of the scenarios, spread over the run's rows of
// parameters and initial states. Its noise is that of the paths from 0, shared by all scenarios, so
// what it finds of a scenario does not depend on which others there are.
Plan pilot_of(const Plan& plan, std::size_t first_scenario, std::size_t scenarios,
              std::uint32_t paths);

// The paths that this plan's pilot should have: a small run gets one of about its own size.
std::uint64_t pilot_size(const Plan& plan);

// One histogram grid for each slot of the plan's SeriesLayout, from its pilot_paths paths of
// each scenario, spread over the run's rows of parameters and initial states. None if the
// statistics need none.
std::vector<HistogramGrid> run_pilot(const Plan& plan, const Resources& resources);

}  // namespace manypaths
