// The errors that a search for the count of paths is to reach.
#pragma once

#include "core/option_value.hpp"
#include "plan/plan.hpp"

namespace manypaths {

inline constexpr const char* goal_form = "OUTPUT=ERROR, such as call=0.01 or call=0.1%";

// Each value is an error, or a percentage of the mean, for the outputs of its name. `option` starts
// any refusal.
std::vector<Goal> goals_of(const Plan& plan, const std::vector<OptionValue>& given,
                           const std::string& option);

// What a result file says of any search.
inline std::vector<Fact> search_facts(Sampling& sampling) {
  return {{"searching", &sampling.searching},
          {"tolerance_cap", &sampling.cap},
          {"tolerance_missed", &sampling.has_missed_goal}};
}

}  // namespace manypaths
