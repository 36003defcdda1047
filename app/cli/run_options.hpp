// The options that say what to simulate, and with what.
#pragma once

#include "backend/backend.hpp"
#include "cli/arguments.hpp"
#include "run/plan.hpp"

namespace manypaths {

OptionGroup simulation_options();
OptionGroup input_options();
OptionGroup scenario_options();
Request read_request(const Arguments& arguments);

OptionGroup estimator_options();
void read_estimator(const Arguments& arguments, Request& request);

OptionGroup statistics_options();
void read_statistics(const Arguments& arguments, Request& request);

// The second group is the part that picks a kernel.
OptionGroup resource_options();
OptionGroup gpu_options();
Resources read_resources(const Arguments& arguments);

inline const Option json_option{"json", "", "print the result as JSON"};

}  // namespace manypaths
