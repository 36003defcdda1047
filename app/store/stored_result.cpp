#include "store/stored_result.hpp"

#include <algorithm>
#include <set>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "stats/statistic.hpp"
#include "store/result_layout.hpp"
#include "store/stored_inputs.hpp"
#include "store/stored_notes.hpp"
#include "store/stored_settings.hpp"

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
  for (const char* name : {"model", "same_bits", "model_sha256", "model_source"}) {
    results_.texts[name] = reader_.text(name);
  }
  for (const char* name :
       {"program_version", "backend", "device", "command_line", "model_check", "replaces"}) {
    results_.texts[name] = reader_.has_attribute(name) ? reader_.text(name) : "";
  }
  for (const auto& [name, otherwise] :
       {std::pair("noise_version", 1), {"fused", 0}, {"ranks", 1}}) {
    results_.counts[name] = reader_.has_attribute(name) ? reader_.count(name) : otherwise;
  }
  results_.arguments = reader_.labels("resume/arguments");
  read_plan();
  read_scenarios();
  read_inputs();
  read_arrays();
  read_additions();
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

void StoredResult::read_plan() {
  Plan& plan = results_.plan = read_settings(reader_);
  for (const char* required : {"seed", "run_paths", "steps", "dt"}) {
    if (!reader_.has_attribute(required)) {
      reader_.damaged(fmt::format("the attribute {}", required));
    }
  }
  plan.notes = read_notes(reader_);
  plan.inputs.scenarios.rows = reader_.numbers<double>("scenario").size();
  plan.inputs.book = read_book(reader_);
  const std::vector<std::string> listed = reader_.lines("observed");
  const std::set<std::string_view> observed(listed.begin(), listed.end());
  for (const std::string& name : reader_.labels("output")) {
    plan.outputs.columns.push_back(
        {.name = name, .observed = observed.empty() || observed.contains(name)});
  }
  if (reader_.has("control")) {
    set_controls(plan, reader_.labels("control"));
  }
  if (plan.outputs.saves_state || plan.inputs.initial_scenarios > 0) {
    plan.model.state_names = reader_.labels("state_name");
  }
  const std::uint64_t islands = plan.sampling.islands;
  if ((islands > 0 && (plan.sampling.paths % islands != 0 || !plan.methods.leader().is_command)) ||
      plan.grid.first_step > MP_MAX_STEPS || plan.sampling.shard >= plan.sampling.shards ||
      plan.sampling.shards > divide_up(plan.sampling.paths, plan.sampling.leaf()) ||
      results_.paths() != reader_.count("paths") ||
      results_.first_path() != reader_.count("first_path")) {
    reader_.damaged("one of its settings");
  }
  plan.grid.calendar = read_calendar(reader_, plan.grid.last_step());
  plan.grid.observed_steps = read_observed_steps(reader_, plan);
}

void StoredResult::read_arrays() {
  results_.schema = schema_for(results_.plan);
  std::erase_if(results_.schema.arrays, [&](const ArraySchema& array) {
    return array.is_optional && !reader_.has(array.name);
  });
  for (const ArraySchema& array : results_.schema.arrays) {
    if (!std::ranges::equal(reader_.shape(array.name), results_.shape(array))) {
      reader_.damaged(array.name);
    }
    results_.arrays[array.name] = reader_.numbers<double>(array.name);
  }
}

void StoredResult::read_scenarios() {
  results_.parameters = read_parameters(reader_, results_.scenarios());
  const std::string coordinates =
      reader_.has_attribute("coordinates") ? reader_.text("coordinates") : "";
  ParameterTable& scenarios = results_.plan.inputs.scenarios;
  scenarios.origin = reader_.name();
  std::vector<std::vector<double>> columns;
  for (const std::string_view word : split(coordinates, ' ')) {
    if (const std::string name(word); name == "scenario_label") {
      scenarios.labels = reader_.labels(name);
      scenarios.labels.resize(scenarios.rows);
    } else if (name == "output_label" && !results_.plan.inputs.book.labels.empty()) {
      results_.plan.outputs.labels = reader_.labels(name);
      results_.plan.outputs.labels.resize(results_.output_count());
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
  Plan& plan = results_.plan;
  for (const Statistic* statistic : all_statistics()) {
    if (const auto option = statistic->option();
        option && !option->axis.empty() && reader_.has(option->axis)) {
      plan.outputs.statistics[option->name] = reader_.numbers<double>(option->axis);
    }
  }
  if (reader_.has("path_parameters")) {
    ParameterTable& rows = plan.inputs.path_parameters.emplace();
    rows.origin = reader_.name();
    rows.names = reader_.labels("path_parameters/parameter");
    rows.values = reader_.numbers<double>("path_parameters/values");
    rows.rows = rows.values.size() / rows.names.size();
  }
  plan.inputs.tables = read_stored_tables(reader_);
  for (Method* method : plan.methods.all()) {
    method->read(reader_, plan);
  }
}

// What format 1.1 added.
void StoredResult::read_additions() {
  results_.matching_sources = reader_.lines("matching_sources");
  if (reader_.has_attribute("model_header_count")) {
    results_.headers.emplace();
  }
  if (results_.headers && reader_.count("model_header_count") > 0) {
    const std::vector<std::string> names = reader_.labels("model_headers/name");
    const std::vector<std::string> texts = reader_.labels("model_headers/text");
    for (std::size_t i = 0; i < std::min(names.size(), texts.size()); ++i) {
      results_.headers->push_back({names[i], texts[i]});
    }
  }
  if (const std::string dataset = "resume/failure_reasons"; reader_.has(dataset)) {
    const std::string bytes = reader_.bytes(dataset, h5::Type::uint8, {}, 0, failure_reason_bytes);
    for (const std::string_view line : split(split(bytes, '\0')[0], '\n')) {
      results_.failure_reasons.emplace_back(line);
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
