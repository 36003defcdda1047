#include "report/csv_report.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "stats/estimates.hpp"

namespace manypaths {
namespace {

// An interval takes two columns.
std::vector<std::string> column_names(std::vector<std::string> names,
                                      const std::vector<Figure>& figures) {
  for (const Figure& figure : figures) {
    if (!figure.column.empty() && std::holds_alternative<std::array<double, 2>>(figure.value)) {
      names.insert(names.end(), {figure.column + "_low", figure.column + "_high"});
    } else if (!figure.column.empty()) {
      names.push_back(figure.column);
    }
  }
  return names;
}

std::vector<Figure> with_additions_last(const std::vector<Figure>& figures) {
  std::vector<Figure> ordered;
  std::ranges::copy_if(figures, std::back_inserter(ordered), std::not_fn(&Figure::is_added));
  std::ranges::copy_if(figures, std::back_inserter(ordered), &Figure::is_added);
  return ordered;
}

void write_figures(CsvWriter& csv, const std::vector<Figure>& figures) {
  for (const Figure& figure : figures) {
    if (!figure.column.empty()) {
      std::visit([&](const auto& value) { csv.cell(value); }, figure.value);
    }
  }
}

// The columns of the arrays that have just these axes.
std::vector<Figure> figures_along(const Results& results, const std::vector<std::string>& axes,
                                  const Place& place) {
  std::vector<Figure> figures;
  for (const ArraySchema& array : results.schema.arrays) {
    if (array.in_csv && array.axes == axes) {
      figures.push_back({{},
                         array.name.substr(array.name.starts_with("time_") ? 5 : 0),
                         results.at(array.name, place)});
    }
  }
  return figures;
}

// Islands give one estimate for each scenario.
void export_island_summary(const Results& results, CsvWriter& csv) {
  csv.header(column_names({"failed"}, figures_along(results, {"scenario"}, {0})));
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    csv.begin(scenario);
    csv.cell(results.at("failed", {scenario}));
    write_figures(csv, figures_along(results, {"scenario"}, {scenario}));
    csv.end();
  }
}

}  // namespace

void export_summary(const Results& results, CsvWriter& csv) {
  if (results.plan.sampling.islands > 0) {
    export_island_summary(results, csv);
    return;
  }
  const auto figures_at = [&, of_statistics = figures_of(results)](const Place& place) {
    std::vector<Figure> figures = of_statistics(place);
    figures.push_back({{}, "failed", results.at("failed", {place[0]})});
    figures.push_back(
        {{}, results.plan.model.can_stop ? "stopped" : "", results.at("stopped", {place[0]})});
    return with_additions_last(figures);
  };
  csv.header(column_names({"output"}, figures_at({0, 0})));
  for_each_output(results, [&](const Place& place) {
    csv.begin(place[0]);
    csv.cell(results.output(place[1]));
    write_figures(csv, figures_at(place));
    csv.end();
  });
}

void export_time(const Results& results, CsvWriter& csv) {
  const auto figures_at = [&, of_statistics = figures_of(results)](const Place& place) {
    std::vector<Figure> figures = of_statistics(place);
    std::ranges::move(figures_along(results, {"scenario", "time"}, {place[0], place[2]}),
                      std::back_inserter(figures));
    if (results.plan.counts_running()) {
      figures.push_back({{}, "running", results.at("time_running", {place[0], place[2]})});
    }
    return with_additions_last(figures);
  };
  csv.header(column_names({"output", "step", "time"}, figures_at({0, 0, 0})));
  for_each_output(results, [&](const Place& place) {
    if (results.has("time_count") && std::ranges::max(results.part("time_count", place)) == 0) {
      return;
    }
    for (std::size_t time = 0; time < results.length("time"); ++time) {
      csv.begin(place[0]);
      csv.cell(results.output(place[1]));
      csv.cell(results.at("time_step", {time}));
      csv.cell(results.at("time", {time}));
      write_figures(csv, figures_at({place[0], place[1], time}));
      csv.end();
    }
  });
}

}  // namespace manypaths
