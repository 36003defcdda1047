#include "plan/controls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "plan/plan.hpp"

namespace manypaths {
namespace {

// Sobol's replicates must leave the regression some degrees of freedom.
constexpr std::size_t max_controls = 16;

void add_control(Plan& plan, const ControlVariate& added) {
  const std::string& output = plan.outputs.columns[added.output].name;
  const std::vector<std::size_t> earlier = plan.outputs.controls_of(added.output);
  if (added.output == added.control) {
    refuse("--control: {} cannot be its own control", output);
  }
  for (const std::size_t i : earlier) {
    if (plan.outputs.controls[i].control == added.control) {
      refuse("--control: {} is given twice for {}", plan.outputs.columns[added.control].name,
             output);
    }
  }
  if (earlier.size() == max_controls) {
    refuse("--control: {} has more than {} controls", output, max_controls);
  }
  plan.outputs.controls.push_back(added);
}

}  // namespace

std::vector<std::size_t> Outputs::controls_of(std::size_t output) const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < controls.size(); ++i) {
    if (controls[i].output == output) {
      indices.push_back(i);
    }
  }
  return indices;
}

ControlText split_control(const std::string& text) {
  constexpr std::string_view form = "OUTPUT=CONTROL:MEAN, such as call=price:105.127";
  const auto [output, rest] = split_assignment(text, "--control", form);
  const std::vector<std::string_view> parts = split(rest, ':');
  if (parts.size() != 2) {
    refuse("--control is {}, but must be {}", quote(text), form);
  }
  return {output, std::string(trim(parts[0])), std::string(parts[1])};
}

void set_controls(Plan& plan, const std::vector<std::string>& texts) {
  plan.outputs.controls.clear();
  for (const std::string& text : texts) {
    const ControlText parts = split_control(text);
    std::vector<double> means;
    for (const std::string_view mean : split(parts.means, ',')) {
      means.push_back(parse_real(mean, "--control: the mean of " + printable(parts.control)));
    }
    if (means.size() != 1 && means.size() != plan.scenarios()) {
      refuse("--control: {} has {}, and the run {}; give one, or one for each", parts.control,
             counted(means.size(), "mean"), counted(plan.scenarios(), "scenario"));
    }
    for (const std::size_t output : select(plan.outputs.columns, parts.output, "--control")) {
      for (const std::size_t control : select(plan.outputs.columns, parts.control, "--control")) {
        add_control(plan, {output, control, means});
      }
    }
  }
}

std::vector<std::string> control_texts(const Plan& plan) {
  std::vector<std::string> texts;
  texts.reserve(plan.outputs.controls.size());
  for (const auto& [output, control, means] : plan.outputs.controls) {
    texts.push_back(fmt::format("{}={}:{}", plan.outputs.columns[output].name,
                                plan.outputs.columns[control].name, fmt::join(means, ",")));
  }
  return texts;
}

}  // namespace manypaths
