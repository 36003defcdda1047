#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iostream>
#include <utility>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "report/csv_report.hpp"
#include "report/report.hpp"
#include "store/checkpoint.hpp"
#include "store/output_file.hpp"
#include "store/stored_result.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t block_numbers = 1 << 20;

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

template <void (*Export)(const Results&, CsvWriter&)>
void of_results(const StoredResult& stored, CsvWriter& csv) {
  Export(stored.results(), csv);
}

struct Part {
  const char* name;
  const char* dataset;  // that it needs, or null if `has` tells
  const char* absent_because;
  void (*write)(const StoredResult&, CsvWriter&);
  bool (*has)(const Design&) = nullptr;
};

constexpr std::array<Part, 7> parts{
    {{"summary", nullptr, "with --no-reduce", of_results<export_summary>,
      [](const Design& design) { return design.reduces; }},
     {"paths", "final", "with --no-paths, or by --total-error, filter or split", export_paths},
     {"time", "time_mean", "without --observe-every or --observe-at, or with --no-reduce",
      of_results<export_time>},
     {"trajectories", "trajectory", "without --keep-paths", export_trajectories},
     {"tallies", nullptr, "without --bins", of_results<export_tallies>,
      [](const Design& design) { return !design.tallies.empty(); }},
     {"levels", nullptr, "without split or --total-error", of_results<export_levels>,
      [](const Design& design) { return design.splits() || design.is_multilevel(); }},
     {"nodes", nullptr, "without --sensitivity TABLE", of_results<export_nodes>,
      [](const Design& design) { return !design.table_sensitivities.empty(); }}}};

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
      {{"what", "PART", "summary (default), paths, time, trajectories, tallies, levels or nodes"},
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
