#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/report.hpp"
#include "report/table.hpp"
#include "stats/failures.hpp"
#include "stats/statistic.hpp"

namespace manypaths {
namespace {

// A sweep can have more rows than a terminal is good for.
constexpr std::size_t max_rows = 400;

// A row for each output of the first scenarios.
std::string output_table(const Results& results, std::size_t scenarios,
                         std::span<const TextColumn> columns) {
  const bool sweeps = results.scenarios() > 1;
  const std::vector<std::string>& labels = results.plan.outputs.labels;
  Table table(std::string(1 + int{!labels.empty()} + int{sweeps}, 'l') +
              std::string(columns.size(), 'r'));
  const auto add = [&](const std::string& output, const std::string& label,
                       const std::string& scenario, const auto& cell_of) {
    std::vector<std::string> row{output};
    if (!labels.empty()) {
      row.push_back(label);
    }
    if (sweeps) {
      row.push_back(scenario);
    }
    std::ranges::transform(columns, std::back_inserter(row), cell_of);
    table.add(std::move(row));
  };
  add("output", "label", "scenario", &TextColumn::heading);
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
      add(scenario == 0 ? results.output(output) : "",
          scenario == 0 && !labels.empty() ? labels[output] : "", results.scenario_name(scenario),
          [&](const TextColumn& column) { return column.cell({scenario, output}); });
    }
  }
  return table.format();
}

// The columns of the main table come first.
std::vector<TextColumn> text_columns(const Results& results) {
  std::vector<TextColumn> columns;
  for (const Statistic* statistic : statistics_of(results.plan)) {
    std::ranges::move(statistic->text(results), std::back_inserter(columns));
  }
  if (results.plan.outputs.reduces && counts_stops(results) && results.scenarios() > 1) {
    columns.push_back({"unfinished", [&](const Place& place) {
                         const double ended =
                             results.at("stopped", {place[0]}) + results.at("failed", {place[0]});
                         const auto paths = static_cast<double>(results.paths());
                         return fmt::format("{:.3g}%", 100 * (paths - ended) / paths);
                       }});
  }
  std::vector<TextColumn> ordered;
  for (const bool is_main : {true, false}) {
    std::ranges::copy_if(columns, std::back_inserter(ordered), [&](const TextColumn& column) {
      return column.section.empty() == is_main;
    });
  }
  return ordered;
}

// A titled table that would be too wide for a terminal is continued below.
std::string statistics_tables(const Results& results) {
  const std::size_t shown =
      std::min(results.scenarios(), std::max<std::size_t>(2, max_rows / results.output_count()));
  const std::vector<TextColumn> columns = text_columns(results);
  std::string text;
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    const std::string& title = columns[first].section;
    for (std::size_t width = 0;
         end < columns.size() && columns[end].section == title && (title.empty() || width < 80);
         ++end) {
      width += 2 + std::max(columns[end].heading.size(), columns[end].cell({0, 0}).size());
    }
    const bool goes_on = first > 0 && columns[first - 1].section == title;
    text += title.empty() ? "\n" : "\n" + (goes_on ? "Continued" : title) + "\n";
    text += output_table(results, shown, std::span(columns).subspan(first, end - first));
  }
  if (!columns.empty() && shown < results.scenarios()) {
    text += fmt::format("These are the first {} scenarios; --json and export give all.\n", shown);
  }
  return text;
}

// How a table was read, such as "table rate: time 0 to 5 (4 nodes); values 0.01 to 0.03".
std::string table_line(const NamedTable& named) {
  const InputTable& table = named.table;
  if (table.size() == 1) {
    return printable(fmt::format("table {}: {:.6g} everywhere", named.name, table.least)) + "\n";
  }
  std::vector<std::string> axes;
  for (const std::string& axis : named.axes) {
    const std::vector<double>& nodes = table.axes[axes.size()].nodes;
    axes.push_back(fmt::format("{} {:.6g} to {:.6g} ({})", axis, nodes.front(), nodes.back(),
                               counted(nodes.size(), "node")));
  }
  return printable(fmt::format(
             "table {}: {}; values {:.6g} to {:.6g}{}", named.name, join(axes), table.least,
             table.most,
             table.missing > 0 ? ", and " + with_commas(table.missing) + " missing" : "")) +
         "\n";
}

std::string calendar_lines(const Calendar& calendar) {
  std::string text;
  if (const std::vector<double>& sizes = calendar.step_sizes(); sizes.size() > 1) {
    text += fmt::format("uneven steps of {:.6g} to {:.6g}\n", sizes.front(), sizes.back());
  }
  for (const auto& [name, times] : calendar.events()) {
    std::vector<std::string> shown(times.size());
    std::ranges::transform(times, shown.begin(),
                           [](double time) { return fmt::format("{:.6g}", time); });
    text += fmt::format("event {}: {}\n", printable(name), first_few(shown));
  }
  return text;
}

std::string own_tables(const Results& results) {
  std::string text;
  for (const Statistic* statistic : statistics_of(results.plan)) {
    for (TextTable& own : statistic->tables(results)) {
      Table table(own.alignments);
      std::ranges::for_each(own.rows, [&](auto& row) { table.add(std::move(row)); });
      text += fmt::format("\n{}\n{}", printable(own.title), table.format());
    }
  }
  return text;
}

// What was run, in a line.
std::string text_heading(const Results& results, const RunSummary& summary) {
  const Plan& plan = results.plan;
  return fmt::format(
      "{}: {}{}{} of {} to time {:.6g}, seed {}{}{}\n", printable(results.texts.at("model")),
      results.scenarios() > 1 ? counted(results.scenarios(), "scenario") + " of " : "",
      summary.paths,
      plan.sampling.replicates > 1
          ? fmt::format(" ({} a row)", with_commas(plan.sampling.replicates))
          : "",
      summary.steps, plan.grid.horizon(), plan.noise.seed,
      plan.model.precision == Precision::float32 ? ", in float32" : "",
      plan.sampling.shards > 1
          ? fmt::format(", shard {}/{}", plan.sampling.shard, plan.sampling.shards)
          : "");
}

}  // namespace

RunSummary summary_of(const Results& results) {
  RunSummary summary{counted(results.paths(), "path"), counted(results.plan.grid.steps, "step")};
  for (const Method* method : results.plan.methods.used()) {
    method->summarise(results, summary);
  }
  return summary;
}

std::string text_report(const Results& results) {
  const RunSummary summary = summary_of(results);
  const std::vector<double>& timing = results.arrays.at("timing");
  std::string text =
      text_heading(results, summary) +
      fmt::format("{} ({}){}: {:.3g} s in all, of which {:.3g} s at {:.3g} path-steps a second\n",
                  printable(results.texts.at("backend")), printable(results.texts.at("device")),
                  results.counts.at("ranks") > 1
                      ? " and " + counted(results.counts.at("ranks") - 1, "more rank")
                      : "",
                  timing[1], timing[0], timing[2] / timing[0]);
  text += counts_stops(results) ? counted(total_of(results, "stopped"), "path") + " stopped\n" : "";
  for (const Diagnostic& note : results.plan.notes) {
    text += note.code == codes::converted_time ? printable(note.message) + "\n" : "";
  }
  text += calendar_lines(results.plan.grid.calendar);
  for (const std::string& line : summary.lines) {
    text += line + "\n";
  }
  if (const auto& [axis, labels] = results.plan.inputs.book; !labels.empty()) {
    text += printable(fmt::format("book of {}: {}", axis, first_few(labels, 3))) + "\n";
  }
  for (const NamedTable& table : results.plan.inputs.tables) {
    text += table_line(table);
  }
  return text + statistics_tables(results) + own_tables(results);
}

std::string partial_report(const Results& results, std::uint64_t paths_done) {
  return text_heading(results, summary_of(results)) +
         fmt::format(
             "PARTIAL: the run got to {} of {} ({:.1f}%), and has no statistics; 'manypaths "
             "resume' "
             "finishes it\n",
             with_commas(paths_done), counted(results.paths(), "path"),
             100 * static_cast<double>(paths_done) / static_cast<double>(results.paths()));
}

}  // namespace manypaths
