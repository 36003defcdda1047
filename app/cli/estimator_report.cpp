#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/report.hpp"
#include "core/text.hpp"
#include "run/warnings.hpp"

namespace manypaths {
namespace {

using Row = std::vector<std::string>;
using Place = std::vector<std::size_t>;

std::string section(const Results& results, std::size_t scenarios, const std::string& title,
                    const Row& header, const CellMaker& cells) {
  return "\n" + title + "\n" + output_table(results, scenarios, header, cells);
}

std::string with_error(const Results& results, const std::string& kind, const Place& place) {
  const double error = results.at(kind + "_std_error", place);
  return rounded(results.at(kind + "_mean", place), error, 2) + " +- " + rounded(error, error, 2);
}

std::string factor(double gain) {
  if (std::isnan(gain)) {
    return "-";
  }
  if (gain > total_gain) {
    return "no spread";
  }
  return (gain < 100 ? rounded(gain, gain, 2)
                     : with_commas(std::llround(std::stod(fmt::format("{:.1e}", gain))))) +
         "x";
}

std::string gains(const Results& results, std::size_t scenarios) {
  Row header{"plain sampling"};
  Row arrays;
  for (const auto& [array, name] :
       {std::pair<std::string, std::string>("final_sampling_gain", sampling_name(results.design)),
        {"final_control_gain", "control"}}) {
    if (results.has(array)) {
      arrays.push_back(array);
      header.push_back(name);
    }
  }
  return section(results, scenarios,
                 "How many times lower the variance is than with plain sampling", header,
                 [&](const Place& place) {
                   Row row{with_error(results, "final_plain", place)};
                   for (const std::string& array : arrays) {
                     row.push_back(factor(results.at(array, place)));
                   }
                   return row;
                 });
}

std::string sensitivities(const Results& results, std::size_t scenarios) {
  const Estimator& estimator = results.design.estimator;
  const bool all_from_zero =
      results.scenarios() == 1 &&
      std::ranges::all_of(estimator.sensitivities, [&](const std::string& name) {
        return results.design.notes.has(codes::absolute_bump, name);
      });
  std::string title =
      "Derivatives of the means, " +
      (estimator.differences
           ? fmt::format("by central differences{} on shared random numbers",
                         all_from_zero ? "" : fmt::format(" of {:.3g}%", 100 * estimator.bump))
           : "pathwise");
  for (const std::string& name : estimator.sensitivities) {
    if (results.design.notes.has(codes::absolute_bump, name)) {
      title += fmt::format("; where {} is 0, it moves by {:.3g}", name, estimator.bump);
    }
  }
  std::string text;
  constexpr std::size_t side_by_side = 4;
  for (std::size_t first = 0; first < estimator.sensitivities.size(); first += side_by_side) {
    const auto names =
        std::span(estimator.sensitivities)
            .subspan(first, std::min(side_by_side, estimator.sensitivities.size() - first));
    text += section(results, scenarios, std::exchange(title, "Continued"),
                    Row(names.begin(), names.end()), [&](const Place& place) {
                      Row row;
                      for (std::size_t i = first; i < first + names.size(); ++i) {
                        row.push_back(with_error(results, "sensitivity", {place[0], place[1], i}));
                      }
                      return row;
                    });
  }
  return text;
}

std::string step_check(const Results& results, std::size_t scenarios) {
  return section(
      results, scenarios,
      fmt::format("The mean at dt = {:.6g} less the mean at dt / 2, on the same Brownian paths",
                  results.design.dt),
      {"difference", "bias beyond the std error"}, [&](const Place& place) {
        return Row{with_error(results, "step_difference", place),
                   results.design.notes.has(codes::step_check_invalid) ? "unknown"
                   : bias_exceeds_noise(results, place)                ? "yes"
                                                                       : "not seen"};
      });
}

}  // namespace

std::string sampling_name(const Design& design) {
  return replace_all(design.estimator_name(), "+control", "");
}

std::string estimator_report(const Results& results, std::size_t scenarios) {
  return (results.has("final_plain_mean") ? gains(results, scenarios) : "") +
         (results.has("sensitivity_mean") ? sensitivities(results, scenarios) : "") +
         (results.has("step_difference_mean") ? step_check(results, scenarios) : "");
}

}  // namespace manypaths
