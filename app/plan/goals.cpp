#include "plan/goals.hpp"

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {

std::vector<Goal> goals_of(const Plan& plan, const std::vector<OptionValue>& given,
                           const std::string& option) {
  std::vector<Goal> goals;
  for (const auto& [items, name] : given) {
    const std::string value = OptionValue{items}.text();
    const bool is_relative = value.ends_with('%');
    const double error = to_real(is_relative || items.size() != 1
                                     ? value.substr(0, value.size() - (is_relative ? 1 : 0))
                                     : items[0],
                                 option);
    if (!(error > 0)) {
      refuse("{} is {}, but must be above 0", option, quote(value));
    }
    for (const std::size_t column : select(plan.outputs.columns, name, option)) {
      goals.push_back({column, is_relative ? error / 100 : error, is_relative});
    }
  }
  return goals;
}

}  // namespace manypaths
