#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"
#include "run/failures.hpp"
#include "run/warnings.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

int leading_place(double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value))));
}

using Row = std::vector<std::string>;

// A sweep can have more rows than a terminal is good for.
constexpr std::size_t most_rows = 400;

// A mean goes as far as two digits of its error, and anything else as far as three of the spread.
Row summary_row(const Results& results, std::size_t scenario, std::size_t output) {
  const auto at = [&](const char* array) { return results.at(array, {scenario, output}); };
  const double mean = at("final_mean");
  const double error = at("final_std_error");
  const double margin = margin_95(error, at("final_units"));
  const double sd = std::sqrt(at("final_variance"));
  Row row{rounded(mean, error, 2),
          rounded(error, error, 2),
          std::isnan(margin)
              ? "-"
              : rounded(mean - margin, error, 2) + " to " + rounded(mean + margin, error, 2),
          rounded(sd, sd, 3),
          rounded(at("final_min"), sd, 3),
          rounded(at("final_max"), sd, 3)};
  for (const char* array : {"final_quantile", "final_tail_mean"}) {
    for (const double value :
         results.has(array) ? results.part(array, {scenario, output}) : std::span<const double>{}) {
      row.push_back(rounded(value, sd, 3));
    }
  }
  if (results.has("difference_mean")) {
    const double paired = at("difference_std_error");
    row.push_back(scenario == 0 ? ""
                                : rounded(at("difference_mean"), paired, 2) + " +- " +
                                      rounded(paired, paired, 2));
  }
  if (results.design.can_stop && results.scenarios() > 1) {
    const auto paths = static_cast<double>(results.paths());
    row.push_back(fmt::format(
        "{:.3g}%",
        100 * (paths - results.at("stopped", {scenario}) - results.at("failed", {scenario})) /
            paths));
  }
  return row;
}

Row summary_header(const Results& results) {
  Row header{"mean", "std error", "95% interval", "sd", "min", "max"};
  for (const auto& [array, levels, word] :
       {std::array{"final_quantile", "level", ""}, {"final_tail_mean", "tail_level", "tail "}}) {
    for (const double level :
         results.has(array) ? results.arrays.at(levels) : std::vector<double>{}) {
      header.push_back(fmt::format("{}{:.6g}%", word, 100 * level));
    }
  }
  if (results.has("difference_mean")) {
    header.emplace_back("less the first");
  }
  if (results.design.can_stop && results.scenarios() > 1) {
    header.emplace_back("unfinished");
  }
  return header;
}

std::string summary_table(const Results& results) {
  const std::size_t shown =
      std::min(results.scenarios(), std::max<std::size_t>(2, most_rows / results.output_count()));
  return "\n" +
         output_table(results, shown, summary_header(results),
                      [&](const auto& place) { return summary_row(results, place[0], place[1]); }) +
         estimator_report(results, shown) +
         (shown < results.scenarios()
              ? fmt::format("These are the first {} scenarios; --json and export give all.\n",
                            shown)
              : "");
}

// How a table was read, such as "table rate: time 0 to 5 (4 nodes); values 0.01 to 0.03".
std::string table_line(const NamedTable& named) {
  const auto [least, most] = std::ranges::minmax(named.table.values);
  if (named.table.values.size() == 1) {
    return printable(fmt::format("table {}: {:.6g} everywhere", named.name, least)) + "\n";
  }
  std::vector<std::string> axes;
  for (const std::string& axis : named.axes) {
    const std::vector<double>& nodes = axes.empty() ? named.table.rows : named.table.columns;
    axes.push_back(fmt::format("{} {:.6g} to {:.6g} ({})", axis, nodes.front(), nodes.back(),
                               counted(nodes.size(), "node")));
  }
  return printable(fmt::format("table {}: {}; values {:.6g} to {:.6g}", named.name, join(axes),
                               least, most)) +
         "\n";
}

std::string covariance_table(const Results& results) {
  Table table("l" + std::string(results.output_count(), 'r'));
  Row header{results.scenarios() > 1 ? "covariance (first scenario)" : "covariance"};
  std::ranges::copy(results.outputs(), std::back_inserter(header));
  table.add(header);
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    Row row{results.output(output)};
    for (const double value : results.part("final_covariance", {0, output})) {
      row.push_back(rounded(value, value, 4));
    }
    table.add(row);
  }
  return "\n" + table.format();
}

}  // namespace

std::string output_table(const Results& results, std::size_t scenarios, const Row& header,
                         const CellMaker& cells) {
  const bool sweeps = results.scenarios() > 1;
  Table table((sweeps ? "ll" : "l") + std::string(header.size(), 'r'));
  const auto add = [&](const std::string& output, const std::string& scenario, Row row) {
    row.insert(row.begin(), sweeps ? 1 : 0, scenario);
    row.insert(row.begin(), output);
    table.add(std::move(row));
  };
  add("output", "scenario", header);
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
      add(scenario == 0 ? results.output(output) : "", results.scenario_name(scenario),
          cells({scenario, output}));
    }
  }
  return table.format();
}

std::string rounded(double value, double scale, int digits) {
  if (std::isnan(value)) {
    return "-";
  }
  if (!std::isfinite(value) || !std::isnormal(scale) || value == 0) {
    return fmt::format("{:.10g}", value);
  }
  const int last_place = std::max(leading_place(scale) - digits + 1, leading_place(value) - 16);
  if ((last_place > 2 || std::max(leading_place(value), leading_place(scale)) < -5) &&
      leading_place(value) >= last_place) {
    return fmt::format("{:.{}e}", value, leading_place(value) - last_place);
  }
  if ((last_place > 2 || last_place < -16) && leading_place(value) < last_place) {
    return "0";
  }
  const double unit = std::pow(10.0, std::max(last_place, 0));
  const std::string text =
      fmt::format("{:.{}f}", last_place > 0 ? std::round(value / unit) * unit : value,
                  std::max(-last_place, 0));
  return text.find_first_not_of("-0.") == std::string::npos && text[0] == '-' ? text.substr(1)
                                                                              : text;
}

std::string text_heading(const Results& results) {
  const Design& design = results.design;
  return fmt::format(
      "{}: {}{}{} of {} to time {:.6g}, seed {}{}{}\n", printable(results.texts.at("model")),
      results.scenarios() > 1 ? counted(results.scenarios(), "scenario") + " of " : "",
      counted(results.paths(), "path"),
      design.replicates > 1 ? fmt::format(" ({} a row)", with_commas(design.replicates)) : "",
      counted(design.steps, "step"), static_cast<double>(design.last_step()) * design.dt,
      design.seed, design.precision == Precision::float32 ? ", in float32" : "",
      design.shards > 1 ? fmt::format(", shard {}/{}", design.shard, design.shards) : "");
}

void tell_diagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    tell(fmt::format("{}: {}", diagnostic.level(), diagnostic.message));
  }
}

void tell_doubts(const Results& results) {
  tell_diagnostics(find_diagnostics(results));
  if (const std::string failures = describe_failures(results); !failures.empty()) {
    tell(failures);
  }
}

std::string text_report(const Results& results) {
  const std::vector<double>& timing = results.arrays.at("timing");
  std::string text =
      text_heading(results) +
      fmt::format("{} ({}){}: {:.3g} s, {:.3g} path-steps a second\n",
                  printable(results.texts.at("backend")), printable(results.texts.at("device")),
                  results.counts.at("ranks") > 1
                      ? " and " + counted(results.counts.at("ranks") - 1, "more rank")
                      : "",
                  timing[0], timing[2] / timing[0]);
  text +=
      results.design.can_stop ? counted(total_of(results, "stopped"), "path") + " stopped\n" : "";
  for (const NamedTable& table : results.design.tables) {
    text += table_line(table);
  }
  text += results.has("final_mean") ? summary_table(results) : "";
  text += results.has("final_covariance") ? covariance_table(results) : "";
  return text;
}

}  // namespace manypaths
