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
  names.resize(results.plan.model.can_stop ? 3 : 2);
  std::vector<std::string> columns = results.outputs();
  const std::vector<std::string>& drawn = results.plan.inputs.drawn;
  for (const std::string& name : drawn) {
    columns.push_back(std::ranges::count(columns, name) + std::ranges::count(names, name) == 0
                          ? name
                          : "drawn_" + name);
  }
  csv.header(names, columns);
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    std::vector<std::pair<const char*, h5::Shape>> sources{{"status", {scenario}},
                                                           {"stop_step", {scenario}}};
    sources.resize(names.size() - 1);
    for (std::size_t output = 0; output < results.output_count(); ++output) {
      sources.push_back({"final", {scenario, output}});
    }
    for (std::size_t parameter = 0; parameter < drawn.size(); ++parameter) {
      sources.push_back({"draws", {scenario, parameter}});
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

struct ExportedPart {
  std::string name;
  const char* dataset;  // that it needs, or null if `has` tells
  std::string absent_because;
  std::function<void(const StoredResult&, CsvWriter&)> write;
  std::function<bool(const Plan&)> has{};
};

// The tables of one name that several methods give are one part.
std::vector<ExportedPart> exported_parts() {
  std::vector<ExportedPart> parts{
      {"summary", nullptr, "with --no-reduce", of_results<export_summary>,
       [](const Plan& plan) { return plan.outputs.reduces; }},
      {"paths", "final", "with --no-paths, or by a method that stores none", export_paths},
      {"time", "time_mean", "without --observe-every or --observe-at, or with --no-reduce",
       of_results<export_time>},
      {"trajectories", "trajectory", "without --keep-paths", export_trajectories}};
  const Methods methods;
  for (const Method* method : methods.all()) {
    for (const ExportedTable& table : method->exports()) {
      auto part = std::ranges::find(parts, table.name, &ExportedPart::name);
      if (part == parts.end()) {
        part = parts.insert(
            part, {table.name, nullptr, "without", {}, [](const Plan& /*plan*/) { return false; }});
      }
      part->absent_because += (part->write ? " or " : " ") + std::string(table.needs);
      part->has = [table, other = part->has](const Plan& plan) {
        return table.is_present(plan) || other(plan);
      };
      part->write = [table, other = part->write](const StoredResult& stored, CsvWriter& csv) {
        if (!table.is_present(stored.results().plan)) {
          other(stored, csv);
        } else if (table.write != nullptr) {
          table.write(stored.results(), csv);
        } else {
          table.write_from_file(stored, csv);
        }
      };
    }
  }
  return parts;
}

std::vector<std::string> part_names() {
  std::vector<std::string> names;
  std::ranges::transform(exported_parts(), std::back_inserter(names), &ExportedPart::name);
  return names;
}

ExitStatus export_csv(const Arguments& arguments) {
  const ExportedPart part = exported_parts()[arguments.choice("what", part_names())];
  const StoredResult stored = open_result(arguments.operands()[0]);
  if (part.dataset != nullptr ? !stored.reader().has(part.dataset)
                              : !part.has(stored.results().plan)) {
    refuse("{} has no {} to export: it was run {}", quote(stored.reader().name()), part.name,
           part.absent_because);
  }
  if (part.name != "paths") {
    stored.require_whole();
  } else if (!stored.is_whole()) {
    tell(fmt::format("warning: the run is unfinished, so these are its first {}",
                     counted(stored.paths_done(), "path")));
  }

  for (const PathDataset& dataset : path_datasets(stored.results().plan)) {
    if (stored.is_whole() && part.dataset != nullptr &&
        (dataset.name == part.dataset || (part.name == "paths" && dataset.name == "draws"))) {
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
    tell_warnings(stored.results());
  }
  return ExitStatus::done;
}

}  // namespace

Command export_command() {
  const OptionGroup options{
      "The table",
      {{"what", "PART", "one of " + join(part_names()) + " (default: the first)"},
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
