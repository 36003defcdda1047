// How a run estimates its means, beyond plain sampling, and what else it estimates.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace manypaths {

struct Design;

// Path k belongs to replicate k mod this.
inline constexpr std::uint32_t sobol_replicates = 32;

// A column whose true mean is known, and which corrects another's.
struct ControlVariate {
  std::size_t output;
  std::size_t control;
  std::vector<double> means;  // one for all scenarios, or one each

  [[nodiscard]] double mean(std::size_t scenario) const {
    return means[means.size() > 1 ? scenario : 0];
  }
};

struct Estimator {
  bool antithetic = false;
  std::vector<ControlVariate> controls;
  std::vector<std::string> sensitivities;  // scalar parameters, and elements such as spots[0]
  bool differences = false;                // or else pathwise derivatives
  double bump = 0.01;                      // of a difference, as a share of the parameter
  bool checks_step = false;

  // A run has further legs, which step beside it on the same noise: for each sensitivity its
  // derivative, or its parameter up and then down; and last, the paths at half the step.
  [[nodiscard]] std::size_t leg_of(std::size_t sensitivity) const {
    return 1 + sensitivity * (differences ? 2 : 1);
  }
  [[nodiscard]] std::size_t half_step_leg() const { return leg_of(sensitivities.size()); }
  [[nodiscard]] std::size_t legs() const { return half_step_leg() + (checks_step ? 1 : 0); }
  [[nodiscard]] bool carries_derivatives(std::size_t leg) const {
    return !differences && leg > 0 && leg < half_step_leg();
  }

  [[nodiscard]] const char* method() const { return differences ? "differences" : "pathwise"; }

  // The indices of an output's controls.
  [[nodiscard]] std::vector<std::size_t> controls_of(std::size_t output) const;
};

// OUTPUT=CONTROL:MEAN, in its three parts.
struct ControlText {
  std::string output;
  std::string control;
  std::string means;
};
ControlText split_control(const std::string& text);

// Sets the controls of a design that has its columns and scenarios; and gives them back as texts.
void set_controls(Design& design, const std::vector<std::string>& texts);
std::vector<std::string> control_texts(const Design& design);

}  // namespace manypaths
