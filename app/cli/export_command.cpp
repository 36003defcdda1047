#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <ranges>
#include <set>
#include <utility>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "report/report.hpp"
#include "stats/estimates.hpp"
#include "store/checkpoint.hpp"
#include "store/output_file.hpp"
#include "store/stored_result.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t block_numbers = 1 << 20;

// An apostrophe keeps a spreadsheet from taking the text for a formula.
std::string text_cell(const std::string& text) {
  const std::string_view start = trim(text).substr(0, 1);
  const bool looks_like_formula =
      start.find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  const std::string safe = (looks_like_formula ? "'" : "") + text;
  return safe.find_first_of(",;\"\t\r\n") == std::string::npos
             ? safe
             : '"' + replace_all(safe, "\"", "\"\"") + '"';
}

// Every table starts with the scenario and what sets it apart. An undefined number is an empty
// cell.
class CsvWriter {
 public:
  CsvWriter(std::ostream& stream, const Results& results) : stream_(stream), results_(results) {}

  // Where one of the model's names is taken, it gets a prefix.
  void header(const std::vector<std::string>& own, std::vector<std::string> outputs = {}) {
    std::set<std::string> taken(own.begin(), own.end());
    taken.insert({"scenario", "label"});
    const auto make_distinct = [&](std::vector<std::string>& names, const char* prefix) {
      for (std::string& name : names) {
        while (!taken.insert(name).second) {
          name.insert(0, prefix);
        }
      }
    };
    std::vector<std::string> swept = results_.design.scenarios.names;
    make_distinct(outputs, "output_");
    make_distinct(swept, "swept_");
    line_ = results_.design.scenarios.labels.empty() ? "scenario" : "scenario,label";
    for (const std::vector<std::string>& names : {swept, own, outputs}) {
      for (const std::string& name : names) {
        cell(name);
      }
    }
    end();
  }

  void begin(std::size_t scenario) {
    line_ = std::to_string(scenario);
    if (!results_.design.scenarios.labels.empty()) {
      cell(results_.design.scenarios.labels[scenario]);
    }
    for (const double value : results_.design.scenarios.row(scenario)) {
      cell(value);
    }
  }

  void cell(const std::string& value) { line_ += "," + text_cell(value); }
  void cell(std::uint64_t value) { fmt::format_to(std::back_inserter(line_), ",{}", value); }
  void cell(double value) { line_ += std::isnan(value) ? "," : fmt::format(",{}", value); }
  void cell(std::array<double, 2> interval) {
    cell(interval[0]);
    cell(interval[1]);
  }
  void end() { stream_ << line_ << '\n'; }

 private:
  std::ostream& stream_;
  const Results& results_;
  std::string line_;
};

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

void export_levels(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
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

void export_summary(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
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

void export_time(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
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

// One line a path, read a block at a time. `sources` are datasets with their leading indices.
void export_lines(const StoredResult& stored, CsvWriter& csv, std::size_t scenario,
                  std::uint64_t paths, const std::vector<double>& same_on_each,
                  const std::vector<std::pair<const char*, h5::Shape>>& sources) {
  const std::uint64_t block = std::max<std::uint64_t>(1, block_numbers / sources.size());
  for (std::uint64_t first = 0; first < paths; first += block) {
    std::vector<std::vector<double>> columns;
    columns.reserve(sources.size());
    for (const auto& [dataset, leading] : sources) {
      columns.push_back(
          stored.reader().range(dataset, leading, first, std::min(block, paths - first)));
    }
    for (std::size_t i = 0; i < columns[0].size(); ++i) {
      csv.begin(scenario);
      csv.cell(stored.results().first_path() + first + i);
      for (const double value : same_on_each) {
        csv.cell(value);
      }
      for (const std::vector<double>& column : columns) {
        csv.cell(column[i]);
      }
      csv.end();
    }
  }
}

void export_paths(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
  std::vector<std::string> names{"path", "status", "stop_step"};
  names.resize(results.design.can_stop ? 3 : 2);
  csv.header(names, results.outputs());
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    std::vector<std::pair<const char*, h5::Shape>> sources{{"status", {scenario}},
                                                           {"stop_step", {scenario}}};
    sources.resize(names.size() - 1);
    for (std::size_t output = 0; output < results.output_count(); ++output) {
      sources.push_back({"final", {scenario, output}});
    }
    export_lines(stored, csv, scenario, stored.paths_done(), {}, sources);
  }
}

void export_trajectories(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
  const h5::Shape shape = stored.reader().shape("trajectory");
  if (shape.size() != 4 || !results.has("time")) {
    stored.reader().damaged("trajectory");
  }
  csv.header({"path", "time"}, results.outputs());
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    for (std::size_t time = 0; time < results.length("time"); ++time) {
      std::vector<std::pair<const char*, h5::Shape>> sources;
      sources.reserve(results.output_count());
      for (std::size_t output = 0; output < results.output_count(); ++output) {
        sources.push_back({"trajectory", {scenario, output, time}});
      }
      export_lines(stored, csv, scenario, shape[3], {results.at("time", {time})}, sources);
    }
  }
}

// One line a cell. Each axis of any tally has two columns, which are empty for a tally without it.
void export_tallies(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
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

struct Part {
  const char* name;
  const char* dataset;  // that it needs, or null if `has` tells
  const char* absent_because;
  void (*write)(const StoredResult&, CsvWriter&);
  bool (*has)(const Design&) = nullptr;
};

constexpr std::array<Part, 6> parts{
    {{"summary", nullptr, "with --no-reduce", export_summary,
      [](const Design& design) { return design.reduces; }},
     {"paths", "final", "with --no-paths, or by filter or split", export_paths},
     {"time", "time_mean", "without --observe-every or --observe-at, or with --no-reduce",
      export_time},
     {"trajectories", "trajectory", "without --keep-paths", export_trajectories},
     {"tallies", nullptr, "without --bins", export_tallies,
      [](const Design& design) { return !design.tallies.empty(); }},
     {"levels", nullptr, "without split", export_levels,
      [](const Design& design) { return design.splits(); }}}};

ExitStatus export_csv(const Arguments& arguments) {
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), &Part::name);
  const Part& part = parts[arguments.choice("what", names)];
  const StoredResult stored = open_result(arguments.operands()[0]);
  if (part.dataset != nullptr ? !stored.reader().has(part.dataset)
                              : !part.has(stored.results().design)) {
    refuse("{} has no {} to export: it was run {}", quote(stored.reader().name()), part.name,
           part.absent_because);
  }
  if (part.write != export_paths) {
    stored.require_whole();
  } else if (!stored.is_whole()) {
    tell(fmt::format("warning: the run is unfinished, so these are its first {}",
                     counted(stored.paths_done(), "path")));
  }

  for (const PathDataset& dataset : path_datasets(stored.results().design)) {
    if (stored.is_whole() && part.dataset != nullptr && dataset.name == part.dataset) {
      read_checked_paths(stored, read_conclusion(stored).totals, dataset);
    }
  }
  const auto write = [&](std::ostream& stream) {
    CsvWriter csv(stream, stored.results());
    part.write(stored, csv);
  };
  if (const std::string output = arguments.text("output").value_or("-"); output == "-") {
    write(std::cout);
  } else {
    write_through_temporary(output, arguments.has("force"), stored.reader().name(),
                            [&](const fs::path& temporary) {
                              std::ofstream stream(temporary, std::ios::binary);
                              write(stream);
                              if (!stream.flush()) {
                                fail("cannot write {}: {}", quote(output), system_reason());
                              }
                            });
  }
  if (stored.is_whole()) {
    tell_doubts(stored.results());
  }
  return ExitStatus::done;
}

}  // namespace

Command export_command() {
  const OptionGroup options{
      "The table",
      {{"what", "PART", "summary (default), paths, time, trajectories, tallies or levels"},
       {"output,o", "FILE", "write here, not to standard output"},
       {"force", "", "replace FILE"}}};
  return {"export",
          "FILE",
          "Write part of a result as CSV",
          "manypaths export basket.h5 --what paths -o paths.csv",
          {options},
          export_csv};
}

}  // namespace manypaths
