// Control variates, and their form as an option.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace manypaths {

struct Plan;

// A column whose true mean is known, and which corrects another's.
struct ControlVariate {
  std::size_t output;
  std::size_t control;
  std::vector<double> means;  // one for all scenarios, or one each

  [[nodiscard]] double mean(std::size_t scenario) const {
    return means[means.size() > 1 ? scenario : 0];
  }
};

// OUTPUT=CONTROL:MEAN, in its three parts.
struct ControlText {
  std::string output;
  std::string control;
  std::string means;
};
ControlText split_control(const std::string& text);

// Sets the controls of a plan that has its columns and scenarios; and gives them back as texts.
void set_controls(Plan& plan, const std::vector<std::string>& texts);
std::vector<std::string> control_texts(const Plan& plan);

}  // namespace manypaths
