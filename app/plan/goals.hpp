// The errors that a search for the count of paths is to reach.
#pragma once

#include "plan/plan.hpp"

namespace manypaths {

// Each text is OUTPUT=ERROR or OUTPUT=PERCENT%. `option` starts any refusal.
std::vector<Goal> goals_of(const Plan& plan, const std::vector<std::string>& texts,
                           const std::string& option);

}  // namespace manypaths
