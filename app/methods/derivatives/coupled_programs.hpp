// The programs that step beside a run for its derivatives: on dual numbers, and with a parameter
// moved.
#pragma once

#include "methods/derivatives/method.hpp"

namespace manypaths {

// The constants of all scenarios, with each Real followed by its derivative by this parameter.
Constants derivatives_of_constants(Plan& plan, const std::string& name);

}  // namespace manypaths
