// From what the user asked for to a checked plan.
#pragma once

#include "device/backend.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// The spec must be complete, and have had its parameter files read. If the plan's traits have a
// stage, the plan is whole only after run_stages.
Plan plan_run(const Plugin& plugin, const RunSpec& spec, const Resources& resources);

// The part of planning that a plan from a file goes through too. It checks the counts, finds the
// plan's columns in its model by their names, prepares the constants and adds the coupled programs.
Plan completed(Plan plan);

// Does the methods' work that comes before the first path.
Plan run_stages(Plan plan, Stage& stage);

// The trials that run the model as the run will, and so must wait for any stage. They add notes to
// the plan, or refuse it.
void try_paths(Plan& plan, const Resources& resources);

// Does both of those, without checkpoints or a display of progress on the way.
Plan run_stages(Plan plan, const Resources& resources, Sections& sections);

// A whole plan, for a caller that takes the paths through it by itself.
inline Plan plan_and_run_stages(const Plugin& plugin, const RunSpec& spec,
                                const Resources& resources) {
  Sections sections;
  return run_stages(plan_run(plugin, spec, resources), resources, sections);
}

}  // namespace manypaths
