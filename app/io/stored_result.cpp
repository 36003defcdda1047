#include "io/stored_result.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/result_layout.hpp"

namespace manypaths {
namespace {

NamedValues per_scenario(const h5::Reader& reader, std::size_t scenarios,
                         const std::string& dataset, const std::string& name) {
  const h5::Shape shape = reader.shape(dataset);
  if (shape.empty() || shape.size() > 3 || shape[0] != scenarios) {
    reader.damaged(dataset);
  }
  return {name, {shape.begin() + 1, shape.end()}, reader.numbers<double>(dataset), ""};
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
  for (const char* name : {"model", "generator", "same_bits", "notes", "program_version", "backend",
                           "device", "command_line", "model_sha256"}) {
    results_.texts[name] = reader_.text(name);
  }
  for (const char* name : {"seed", "first_path", "paths", "first_step", "steps", "replicates",
                           "independent", "can_stop"}) {
    results_.counts[name] = reader_.count(name);
  }
  results_.dt = reader_.real("dt");
  results_.outputs = reader_.labels("output");
  results_.lengths = {{"scenario", reader_.numbers<double>("scenario").size()},
                      {"output", results_.outputs.size()},
                      {"other_output", results_.outputs.size()},
                      {"failure_field", 3},
                      {"timing_field", 3}};
  read_arrays();
  read_scenarios();
  const std::vector<std::uint64_t> progress = reader_.numbers<std::uint64_t>("progress");
  if (progress.size() != 2 || progress[1] != ~progress[0] ||
      progress[0] > results_.counts["paths"]) {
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

// Every axis has one length throughout, and the arrays that belong together are all there.
void StoredResult::read_arrays() {
  for (const ArraySchema& schema : array_schemas()) {
    if (!reader_.has(schema.name)) {
      continue;
    }
    const h5::Shape shape = reader_.shape(schema.name);
    for (std::size_t i = 0; i < std::max(shape.size(), schema.axes.size()); ++i) {
      if (shape.size() != schema.axes.size() ||
          results_.lengths.emplace(schema.axes[i], shape[i]).first->second != shape[i]) {
        reader_.damaged(schema.name);
      }
    }
    results_.arrays[schema.name] = reader_.numbers<double>(schema.name);
  }
  const std::pair<const char*, const char*> companions[] = {
      {"", "stopped failed first_failures timing"},
      {"final_mean",
       "final_std_error final_variance final_min final_max final_count final_units final_nonzero"},
      {"final_quantile", "level"},
      {"final_tail_mean", "tail_level"},
      {"final_histogram", "final_histogram_edges"},
      {"difference_mean", "difference_std_error difference_units"},
      {"time_mean", "time time_step time_std_error time_variance time_count"},
      {"time_quantile", "level"},
      {"time_tail_mean", "tail_level"}};
  for (const auto& [array, others] : companions) {
    for (const std::string_view other : split(others, ' ')) {
      if ((*array == '\0' || results_.has(array)) && !results_.has(std::string(other))) {
        reader_.damaged(std::string(other));
      }
    }
  }
}

void StoredResult::read_scenarios() {
  results_.parameters = read_parameters(reader_, results_.scenarios());
  const std::string coordinates =
      reader_.has_attribute("coordinates") ? reader_.text("coordinates") : "";
  for (const std::string_view word : split(coordinates, ' ')) {
    if (const std::string name(word); name == "scenario_label") {
      results_.labels = reader_.labels(name);
      results_.labels.resize(results_.scenarios());
    } else if (!name.empty()) {
      results_.swept.push_back(
          per_scenario(reader_, results_.scenarios(), name, reader_.text("parameter", name)));
    }
  }
}

void StoredResult::require_whole() const {
  if (!is_whole()) {
    refuse("{} is from an unfinished run, which got to {} of {}, and has no statistics",
           quote(reader_.name()), with_commas(paths_done_),
           counted(results_.counts.at("paths"), "path"));
  }
}

}  // namespace manypaths
