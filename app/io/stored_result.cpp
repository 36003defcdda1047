#include "io/stored_result.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/result_layout.hpp"
#include "io/settings.hpp"

namespace manypaths {
namespace {

std::string description_of(const h5::Reader& reader, const std::string& dataset) {
  return reader.has_attribute("description", dataset) ? reader.text("description", dataset) : "";
}

NamedValues per_scenario(const h5::Reader& reader, std::size_t scenarios,
                         const std::string& dataset, const std::string& name) {
  const h5::Shape shape = reader.shape(dataset);
  if (shape.empty() || shape.size() > 3 || shape[0] != scenarios) {
    reader.damaged(dataset);
  }
  return {name,
          {shape.begin() + 1, shape.end()},
          reader.numbers<double>(dataset),
          description_of(reader, dataset)};
}

std::vector<std::string> lines_of(const std::string& text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  return {lines.begin(), text.empty() ? lines.begin() : lines.end()};
}

}  // namespace

std::vector<NamedValues> read_parameters(const h5::Reader& reader, std::size_t scenarios) {
  std::vector<NamedValues> parameters;
  for (const std::string& name : reader.members("parameters")) {
    if (name.find('.') == std::string::npos) {
      parameters.push_back(per_scenario(reader, scenarios, "parameters/" + name, name));
    }
  }
  return parameters;
}

StoredResult::StoredResult(const std::filesystem::path& file) : reader_(file) {
  check_format(reader_);
  for (const char* name :
       {"model", "same_bits", "program_version", "backend", "device", "command_line",
        "model_sha256", "model_check", "model_source", "replaces"}) {
    results_.texts[name] = reader_.text(name);
  }
  for (const char* name : {"noise_version", "fused", "ranks"}) {
    results_.counts[name] = reader_.count(name);
  }
  results_.arguments = reader_.labels("resume/arguments");
  read_settings();
  read_scenarios();
  read_inputs();
  read_arrays();
  const std::vector<std::uint64_t> progress = reader_.numbers<std::uint64_t>("progress");
  if (progress.size() != 2 || progress[1] != ~progress[0] || progress[0] > results_.paths()) {
    reader_.damaged("progress");
  }
  paths_done_ = progress[0];
}

void check_format(const h5::Reader& reader) {
  if (!reader.has_attribute("format") || reader.text("format") != "manypaths") {
    refuse("{} is an HDF5 file, but not a manypaths result", quote(reader.name()));
  }
  const std::string version = reader.text("format_version");
  if (split(version, '.')[0] != std::to_string(format_major)) {
    refuse("{} has format version {}, and this program reads version {}; use a newer manypaths",
           quote(reader.name()), quote(version), format_major);
  }
}

void StoredResult::read_settings() {
  Design& design = results_.design;
  visit_settings(design, [&]<class Value>(const char* name, Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      value = reader_.text(name);
    } else if constexpr (std::is_same_v<Value, double>) {
      value = reader_.real(name);
    } else {
      value = static_cast<Value>(reader_.count(name));
    }
  });
  design.shard = reader_.count("shard");
  design.tolerances = lines_of(reader_.text("tolerance"));
  design.notes = lines_of(reader_.text("notes"));
  const auto generator = std::ranges::find(generator_names, reader_.text("generator"));
  design.generator = static_cast<Generator>(generator - generator_names.begin());
  design.scenarios.rows = reader_.numbers<double>("scenario").size();
  const std::vector<std::string> observed = lines_of(reader_.text("observed"));
  for (const std::string& name : reader_.labels("output")) {
    design.columns.push_back({.name = name, .observed = std::ranges::count(observed, name) > 0});
  }
  if (reader_.has("control")) {
    set_controls(design, reader_.labels("control"));
  }
  if (reader_.has("sensitivity")) {
    design.estimator.sensitivities = reader_.labels("sensitivity");
  }
  if (design.saves_state || design.initial_scenarios > 0) {
    design.state_names = reader_.labels("state_name");
  }
  if (generator == generator_names.end() || design.replicates == 0 ||
      design.replicates > most_replicates || design.steps == 0 || design.steps > MP_MAX_STEPS ||
      design.first_step > MP_MAX_STEPS || design.shard >= design.shards ||
      design.shards > divide_up(design.paths, design.leaf()) ||
      results_.paths() != reader_.count("paths") ||
      results_.first_path() != reader_.count("first_path")) {
    reader_.damaged("one of its settings");
  }
}

void StoredResult::read_arrays() {
  results_.lengths = axis_lengths(results_.design);
  for (const std::string& name : array_names(results_.design)) {
    const auto length_of = [&](const std::string& axis) { return results_.lengths.at(axis); };
    if (!std::ranges::equal(reader_.shape(name), schema_of(name).axes, {}, {}, length_of)) {
      reader_.damaged(name);
    }
    results_.arrays[name] = reader_.numbers<double>(name);
  }
}

void StoredResult::read_scenarios() {
  results_.parameters = read_parameters(reader_, results_.scenarios());
  const std::string coordinates =
      reader_.has_attribute("coordinates") ? reader_.text("coordinates") : "";
  Variation& scenarios = results_.design.scenarios;
  scenarios.origin = reader_.name();
  std::vector<std::vector<double>> columns;
  for (const std::string_view word : split(coordinates, ' ')) {
    if (const std::string name(word); name == "scenario_label") {
      scenarios.labels = reader_.labels(name);
      scenarios.labels.resize(scenarios.rows);
    } else if (!name.empty()) {
      scenarios.names.push_back(reader_.text("parameter", name));
      columns.push_back(per_scenario(reader_, scenarios.rows, name, name).values);
    }
  }
  for (std::size_t i = 0; i < scenarios.rows * columns.size(); ++i) {
    scenarios.values.push_back(columns[i % columns.size()][i / columns.size()]);
  }
}

void StoredResult::read_inputs() {
  Design& design = results_.design;
  for (const auto& [array, levels] : {std::pair("level", &design.statistics.quantile_levels),
                                      {"tail_level", &design.statistics.tail_levels}}) {
    *levels = reader_.has(array) ? reader_.numbers<double>(array) : std::vector<double>{};
  }
  if (reader_.has("path_parameters")) {
    Variation& rows = design.path_parameters.emplace();
    rows.origin = reader_.name();
    rows.names = reader_.labels("path_parameters/parameter");
    rows.values = reader_.numbers<double>("path_parameters/values");
    rows.rows = rows.values.size() / rows.names.size();
  }
  for (const std::string& name :
       reader_.has("tables") ? reader_.members("tables") : std::vector<std::string>{}) {
    if (const std::string dataset = "tables/" + name; name.find('.') == std::string::npos) {
      const std::size_t rank = reader_.shape(dataset).size();
      InputTable table{reader_.numbers<double>(dataset + ".x"),
                       rank == 2 ? reader_.numbers<double>(dataset + ".y") : std::vector{0.0},
                       reader_.numbers<double>(dataset)};
      if (table.values.size() != table.rows.size() * table.columns.size()) {
        reader_.damaged(dataset);
      }
      design.tables.push_back({name, description_of(reader_, dataset), rank, std::move(table)});
    }
  }
}

const std::string& StoredResult::model_source() const {
  const std::string& source = results_.texts.at("model_source");
  if (sha256(source) != results_.texts.at("model_sha256")) {
    refuse("{} is damaged: its model's source does not have the recorded hash",
           quote(reader_.name()));
  }
  return source;
}

void StoredResult::require_whole() const {
  if (!is_whole()) {
    refuse(
        "{} is from an unfinished run, which got to {} of {}, and has no statistics; finish it "
        "with 'manypaths resume'",
        quote(reader_.name()), with_commas(paths_done_), counted(results_.paths(), "path"));
  }
}

}  // namespace manypaths
