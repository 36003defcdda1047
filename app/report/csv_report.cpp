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

void export_score_levels(const Results& results, CsvWriter& csv) {
  csv.header({"level", "probability", "std_error"});
  for (std::size_t i = 0, levels = results.length("score_level"); i < results.scenarios() * levels;
       ++i) {
    csv.begin(i / levels);
    csv.cell(results.at("score_level", {i % levels}));
    csv.cell(results.arrays.at("level_probability_mean")[i]);
    csv.cell(results.arrays.at("level_probability_std_error")[i]);
    csv.end();
  }
}

void export_step_levels(const Results& results, CsvWriter& csv) {
  const std::vector<std::string> arrays{"count",    "mean",       "std_error",
                                        "variance", "value_mean", "value_variance"};
  std::vector<std::string> names{"output", "level", "steps"};
  names.insert(names.end(), arrays.begin(), arrays.end());
  csv.header(names);
  for_each_output(results, [&](const Place& place) {
    for (std::uint64_t level = 0; level < results.design.step_levels; ++level) {
      csv.begin(place[0]);
      csv.cell(results.output(place[1]));
      csv.cell(level);
      csv.cell(results.design.steps << level);
      for (const std::string& array : arrays) {
        csv.cell(results.at("level_" + array, {place[0], place[1], level}));
      }
      csv.end();
    }
  });
}

}  // namespace

void export_summary(const Results& results, CsvWriter& csv) {
  if (results.design.islands > 0) {
    export_island_summary(results, csv);
    return;
  }
  const auto figures_at = [&, of_statistics = figures_of(results)](const Place& place) {
    std::vector<Figure> figures = of_statistics(place);
    figures.push_back({{}, "failed", results.at("failed", {place[0]})});
    figures.push_back(
        {{}, results.design.can_stop ? "stopped" : "", results.at("stopped", {place[0]})});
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
    if (results.design.counts_running()) {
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

// One line a cell. Each axis of any tally has two columns, which are empty for a tally without it.
void export_tallies(const Results& results, CsvWriter& csv) {
  std::vector<std::string> axes;
  std::vector<std::string> names{"tally"};
  for (const Mesh& mesh : results.design.tallies) {
    for (const MeshAxis& axis : mesh.axes) {
      if (std::ranges::count(axes, axis.name) == 0) {
        axes.push_back(axis.name);
        names.insert(names.end(), {axis.name + "_low", axis.name + "_high"});
      }
    }
  }
  names.insert(names.end(), {"mean", "std_error", "hits"});
  csv.header(names);
  for (const Mesh& mesh : results.design.tallies) {
    for (std::size_t i = 0; i < results.scenarios() * mesh.cells(); ++i) {
      std::vector<std::array<double, 2>> bounds(axes.size(), {NAN, NAN});
      std::size_t rest = i;
      for (const MeshAxis& axis : std::views::reverse(mesh.axes)) {
        const std::size_t bin = std::exchange(rest, rest / axis.bins()) % axis.bins();
        bounds[std::ranges::find(axes, axis.name) - axes.begin()] = {axis.edges[bin],
                                                                     axis.edges[bin + 1]};
      }
      csv.begin(rest);
      csv.cell(mesh.name);
      std::ranges::for_each(bounds, [&](const auto& pair) { csv.cell(pair); });
      for (const char* suffix : {"_mean", "_std_error", "_hits"}) {
        csv.cell(results.arrays.at("tally_" + mesh.name + suffix)[i]);
      }
      csv.end();
    }
  }
}

// One line a node. Each axis of any of the tables has a column, which is empty for one without it.
void export_nodes(const Results& results, CsvWriter& csv) {
  const Design& design = results.design;
  std::vector<std::string> axes;
  for (const NodeSums& sums : design.node_sums()) {
    std::ranges::copy_if(
        design.tables[sums.table].axes, std::back_inserter(axes),
        [&](const std::string& axis) { return std::ranges::count(axes, axis) == 0; });
  }
  csv.header({"output", "table", "mean", "std_error", "hits"}, axes);
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    for (const NodeSums& sums : design.node_sums()) {
      const NamedTable& named = design.tables[sums.table];
      for (std::size_t node = 0; node < sums.nodes; ++node) {
        std::vector<double> point(axes.size(), NAN);
        for (std::size_t axis = named.axes.size(), rest = node; axis-- > 0;) {
          const std::vector<double>& nodes = named.table.axes[axis].nodes;
          point[std::ranges::find(axes, named.axes[axis]) - axes.begin()] =
              nodes[std::exchange(rest, rest / nodes.size()) % nodes.size()];
        }
        csv.begin(scenario);
        csv.cell(results.output(sums.column));
        csv.cell(named.name);
        for (const char* suffix : {"_mean", "_std_error", "_hits"}) {
          csv.cell(
              results.part("sensitivity_" + named.name + suffix, {scenario, sums.column})[node]);
        }
        std::ranges::for_each(point, [&](double coordinate) { csv.cell(coordinate); });
        csv.end();
      }
    }
  }
}

void export_levels(const Results& results, CsvWriter& csv) {
  (results.design.splits() ? export_score_levels : export_step_levels)(results, csv);
}

}  // namespace manypaths
