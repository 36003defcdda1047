#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/report.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

int leading_place(double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value))));
}

// The mean goes as far as two digits of its error; the spread has three.
std::vector<std::string> summary_row(const std::string& name, const Summary& summary) {
  const double error = summary.std_error;
  const double sd = std::sqrt(summary.variance);
  return {name,
          rounded(summary.mean, error, 2),
          rounded(error, error, 2),
          std::isnan(summary.ci95_low)
              ? "-"
              : rounded(summary.ci95_low, error, 2) + " to " + rounded(summary.ci95_high, error, 2),
          rounded(sd, sd, 3),
          rounded(summary.min, sd, 3),
          rounded(summary.max, sd, 3)};
}

}  // namespace

std::string rounded(double value, double scale, int digits) {
  if (std::isnan(value)) {
    return "-";
  }
  if (!std::isfinite(value) || !std::isnormal(scale) || value == 0) {
    return fmt::format("{:.10g}", value);
  }
  const int last_place = std::max(leading_place(scale) - digits + 1, leading_place(value) - 16);
  if ((last_place > 2 || leading_place(value) < -5) && leading_place(value) >= last_place) {
    return fmt::format("{:.{}e}", value, leading_place(value) - last_place);
  }
  if (last_place > 2 || last_place < -16) {
    return "0";
  }
  const double unit = std::pow(10.0, std::max(last_place, 0));
  const std::string text =
      fmt::format("{:.{}f}", last_place > 0 ? std::round(value / unit) * unit : value,
                  std::max(-last_place, 0));
  return text.find_first_not_of("-0.") == std::string::npos && text[0] == '-' ? text.substr(1)
                                                                              : text;
}

std::string text_report(const Report& report) {
  const Simulation& simulation = report.simulation;
  std::string text = fmt::format(
      "{}: {} of {} to time {:.6g}, seed {}\n{} ({}): {:.3g} s, {:.3g} path-steps a second\n",
      printable(simulation.plugin.name()), counted(simulation.paths, "path"),
      counted(simulation.steps, "step"), static_cast<double>(simulation.steps) * simulation.dt,
      simulation.seed, report.provenance.backend, report.provenance.device,
      report.outcome.simulate_seconds, report.path_steps_per_second());
  if (simulation.plugin.can_stop()) {
    text += counted(report.outcome.tally.stopped, "path") + " stopped\n";
  }
  if (simulation.reduces) {
    Table table("lrrrrrr");
    table.add({"output", "mean", "std error", "95% interval", "sd", "min", "max"});
    for (std::size_t i = 0; i < simulation.columns.size(); ++i) {
      table.add(summary_row(simulation.columns[i].name, report.outcome.summaries[i]));
    }
    text += "\n" + table.format();
  }
  return text;
}

}  // namespace manypaths
