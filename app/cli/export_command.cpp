#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iostream>
#include <set>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "cli/report.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "io/output_file.hpp"
#include "io/stored_result.hpp"
#include "run/checkpoint.hpp"
#include "stats/summary.hpp"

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
        text(name);
      }
    }
    end();
  }

  void begin(std::size_t scenario) {
    line_ = std::to_string(scenario);
    if (!results_.design.scenarios.labels.empty()) {
      text(results_.design.scenarios.labels[scenario]);
    }
    for (const double value : results_.design.scenarios.row(scenario)) {
      number(value);
    }
  }

  void text(const std::string& value) { line_ += "," + text_cell(value); }
  void count(std::uint64_t value) { fmt::format_to(std::back_inserter(line_), ",{}", value); }
  void number(double value) { line_ += std::isnan(value) ? "," : fmt::format(",{}", value); }
  void end() { stream_ << line_ << '\n'; }

 private:
  std::ostream& stream_;
  const Results& results_;
  std::string line_;
};

// The arrays that the file has among these, each with a column for every entry under one place.
class ArrayColumns {
 public:
  ArrayColumns(const Results& results, const std::string& prefix, std::string_view names)
      : results_(results) {
    for (const std::string_view word : split(names, ' ')) {
      const std::string name(word);
      const std::string array = results.has(name) ? name : prefix + name;
      if (!results.has(array)) {
        continue;
      }
      arrays_.push_back(array);
      if (name.starts_with("sensitivity")) {
        for (const std::string& parameter : results.design.estimator.sensitivities) {
          headers_.push_back(fmt::format("{}_{}", name, parameter));
        }
        continue;
      }
      if (name != "quantile" && name != "tail_mean") {
        headers_.push_back(name);
        continue;
      }
      for (const double level : results.arrays.at(name == "quantile" ? "level" : "tail_level")) {
        headers_.push_back(fmt::format("{}_{}", name, level));
      }
    }
  }

  [[nodiscard]] std::vector<std::string> after(std::vector<std::string> first) const {
    first.insert(first.end(), headers_.begin(), headers_.end());
    return first;
  }

  void write(CsvWriter& csv, const std::vector<std::size_t>& place) const {
    for (const std::string& array : arrays_) {
      for (const double value : results_.part(array, place)) {
        csv.number(value);
      }
    }
  }

 private:
  const Results& results_;
  std::vector<std::string> arrays_;
  std::vector<std::string> headers_;
};

void export_summary(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
  const ArrayColumns columns(
      results, "final_",
      "variance min max count quantile tail_mean difference_mean difference_std_error plain_mean "
      "plain_std_error sensitivity_mean sensitivity_std_error step_difference_mean "
      "step_difference_std_error");
  const ArrayColumns endings(results, "", results.design.can_stop ? "failed stopped" : "failed");
  csv.header(
      endings.after(columns.after({"output", "mean", "std_error", "ci95_low", "ci95_high"})));
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    for (std::size_t output = 0; output < results.output_count(); ++output) {
      const double mean = results.at("final_mean", {scenario, output});
      const double error = results.at("final_std_error", {scenario, output});
      const double margin = margin_95(error, results.at("final_units", {scenario, output}));
      csv.begin(scenario);
      csv.text(results.output(output));
      for (const double value : {mean, error, mean - margin, mean + margin}) {
        csv.number(value);
      }
      columns.write(csv, {scenario, output});
      endings.write(csv, {scenario});
      csv.end();
    }
  }
}

void export_time(const StoredResult& stored, CsvWriter& csv) {
  const Results& results = stored.results();
  const ArrayColumns columns(results, "time_", "mean std_error variance count quantile tail_mean");
  const ArrayColumns running(results, "time_", "running");
  csv.header(running.after(columns.after({"output", "step", "time"})));
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    for (std::size_t output = 0; output < results.output_count(); ++output) {
      const bool observed = std::ranges::max(results.part("time_count", {scenario, output})) > 0;
      for (std::size_t time = 0; observed && time < results.lengths.at("time"); ++time) {
        csv.begin(scenario);
        csv.text(results.output(output));
        csv.number(results.at("time_step", {time}));
        csv.number(results.at("time", {time}));
        columns.write(csv, {scenario, output, time});
        running.write(csv, {scenario, time});
        csv.end();
      }
    }
  }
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
      csv.count(stored.results().first_path() + first + i);
      for (const double value : same_on_each) {
        csv.number(value);
      }
      for (const std::vector<double>& column : columns) {
        csv.number(column[i]);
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
    for (std::size_t time = 0; time < results.lengths.at("time"); ++time) {
      std::vector<std::pair<const char*, h5::Shape>> sources;
      sources.reserve(results.output_count());
      for (std::size_t output = 0; output < results.output_count(); ++output) {
        sources.push_back({"trajectory", {scenario, output, time}});
      }
      export_lines(stored, csv, scenario, shape[3], {results.at("time", {time})}, sources);
    }
  }
}

struct Part {
  const char* name;
  const char* dataset;
  const char* absent_because;
  void (*write)(const StoredResult&, CsvWriter&);
};

constexpr std::array<Part, 4> parts{
    {{"summary", "final_mean", "with --no-reduce", export_summary},
     {"paths", "final", "with --no-paths", export_paths},
     {"time", "time_mean", "without --observe-every, or with --no-reduce", export_time},
     {"trajectories", "trajectory", "without --keep-paths", export_trajectories}}};

ExitStatus export_csv(const Arguments& arguments) {
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), &Part::name);
  const Part& part = parts[arguments.choice("what", names)];
  const StoredResult stored = open_result(arguments.operands()[0]);
  if (!stored.reader().has(part.dataset)) {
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
    if (stored.is_whole() && dataset.name == part.dataset) {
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
  const OptionGroup options{"The table",
                            {{"what", "PART", "summary (default), paths, time or trajectories"},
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
