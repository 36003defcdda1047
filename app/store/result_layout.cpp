#include "store/result_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "stats/score_sums.hpp"
#include "store/hdf5_writer.hpp"
#include "store/path_data.hpp"
#include "store/stored_inputs.hpp"
#include "store/stored_notes.hpp"
#include "store/stored_settings.hpp"

namespace manypaths {
namespace {

using h5::Type;

void write_attributes(LayoutWriter& writer, const Results& results) {
  writer.attribute("format", "manypaths");
  writer.attribute("format_version", fmt::format("{}.{}", format_major, format_minor));
  const Plan& plan = results.plan;
  writer.attribute("first_path", results.first_path());
  writer.attribute("paths", results.paths());
  write_settings(writer, plan);
  writer.attribute("estimator", plan.estimator_name());
  writer.attribute("observed", join(plan.outputs.observed_names(), "\n"));

  write_notes(writer, plan.notes);
  writer.attribute("matching_sources", join(results.matching_sources, "\n"));
  for (const auto& [name, count] : results.counts) {
    writer.attribute(name.c_str(), count);
  }
  for (const auto& [name, text] : results.texts) {
    writer.attribute(name.c_str(), text);
  }
}

// A resampled copy that xarray makes has the root's attributes, but no groups. To go on from it, a
// run needs the first scenario's parameters, and must know which other inputs there were.
void write_stand_ins(LayoutWriter& writer, const Results& results) {
  std::vector<std::string> settings;
  for (const NamedValues& parameter : results.parameters) {
    const std::size_t width = parameter.shape.empty() ? 1 : parameter.shape.back();
    std::string& text = settings.emplace_back(parameter.name);
    for (std::size_t i = 0; i < parameter.values.size() / results.scenarios(); ++i) {
      text += fmt::format("{}{}", i == 0 ? '=' : i % width == 0 ? ';' : ',', parameter.values[i]);
    }
  }
  const Plan& plan = results.plan;
  std::vector<std::string> inputs;
  for (const NamedTable& named : plan.inputs.tables) {
    if (named.table.size() > 1 ||
        (!plan.notes.has("table_default", std::string(field_name_of(named.name))) &&
         !plan.notes.has("table_default", named.name))) {
      inputs.push_back(named.name);
    }
  }
  if (!plan.grid.calendar.empty()) {
    inputs.emplace_back("calendar");
  }
  if (plan.inputs.path_parameters) {
    inputs.emplace_back("path_parameters");
  }
  writer.attribute("saved_parameters", join(settings, "\n"));
  writer.attribute("saved_inputs", join(inputs, "\n"));
}

void lay_out_arrays(LayoutWriter& writer, const Results& results) {
  std::vector<std::int64_t> numbers(results.scenarios());
  std::iota(numbers.begin(), numbers.end(), 0);
  writer.coordinate("scenario", Type::int64, numbers.size(), numbers.data());
  writer.coordinate("output", results.outputs());
  for (const ArraySchema& schema : results.schema.arrays) {
    const std::vector<double>& values = results.arrays.at(schema.name);
    if (schema.axes[0] == schema.name) {
      writer.coordinate(schema.name, Type::float64, values.size(), values.data());
      writer.attribute("description", schema.description, schema.name);
      continue;
    }
    for (const std::string& axis : schema.axes) {
      if (writer.has_dimension(axis)) {
        continue;
      }
      if (const std::vector<std::string>& labels = results.schema.axes.at(axis).labels;
          !labels.empty()) {
        writer.coordinate(axis, labels);
      } else {
        writer.dimension(axis, results.length(axis));
      }
    }
    writer.dataset(schema.name, schema.is_count ? Type::int64 : Type::float64, schema.axes,
                   schema.description, schema.is_count ? nullptr : values.data());
  }
}

// These come first, and so lie within one sector, where a write cannot be torn.
void lay_out_pointers(LayoutWriter& writer) {
  writer.dimension("progress_word", 2);
  writer.dataset("progress", Type::uint64, {"progress_word"},
                 "paths that are safely written, and its complement", progress_record(0).data());
  writer.group("resume");
  writer.dimension("resume/word", 1);
  const std::uint64_t none = 0;
  writer.dataset("resume/checkpoint", Type::uint64, {"resume/word"},
                 "where in a partial file its last checkpoint lies; 0 for none", &none);
}

void lay_out_paths(LayoutWriter& writer, const Plan& plan) {
  if (plan.outputs.saves_state || plan.inputs.initial_scenarios > 0) {
    writer.coordinate("state_name", plan.model.state_names);
  }
  if (!plan.inputs.drawn.empty() && !writer.has_dimension("drawn_parameter")) {
    writer.coordinate("drawn_parameter", plan.inputs.drawn);
  }
  if (plan.outputs.saves_state) {
    writer.dimension("checksum_word", 1);
    writer.dataset("state_checksum", Type::uint64, {"checksum_word"},
                   "tells whether the states have been resampled", nullptr);
  }
  if (plan.inputs.initial_scenarios > 0) {
    writer.group("initial");
    writer.dimension("initial/set", plan.inputs.initial_scenarios);
  }
  for (const PathDataset& dataset : path_datasets(plan)) {
    if (!writer.has_dimension(dataset.axes.back())) {
      writer.dimension(dataset.axes.back(), dataset.paths.count);
    }
    writer.dataset(dataset.name, dataset.type, dataset.axes, dataset.description, nullptr);
  }
}

void lay_out_resume(LayoutWriter& writer, const Results& results, std::uint64_t totals_bytes) {
  writer.dimension("resume/argument", results.arguments.size());
  writer.text_dataset("resume/arguments", "resume/argument", results.arguments);
  writer.dimension("resume/byte", totals_bytes);
  writer.dataset("resume/totals", Type::uint8, {"resume/byte"},
                 "the reduction's subtrees, from which the run is extended or merged", nullptr);
  writer.dimension("resume/letter", failure_reason_bytes);
  writer.dataset("resume/failure_reasons", Type::uint8, {"resume/letter"},
                 "why each of first_failures failed, a line each, in UTF-8 padded with zeros",
                 std::string(failure_reason_bytes, '\0').data());
}

// The count is there if the headers are known, and the group if there are any.
void write_headers(LayoutWriter& writer, const std::vector<Header>& headers) {
  writer.attribute("model_header_count", std::uint64_t{headers.size()});
  if (headers.empty()) {
    return;
  }
  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const Header& header : headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  writer.group("model_headers");
  writer.coordinate("model_headers/name", names);
  writer.text_dataset("model_headers/text", "model_headers/name", texts);
}

// xarray makes coordinates of the datasets that the root's attribute of that name lists.
void write_coordinates(LayoutWriter& writer, const Results& results,
                       const std::vector<std::string>& of_methods) {
  std::vector<std::string> coordinates;
  if (!results.plan.outputs.labels.empty()) {
    coordinates.emplace_back("output_label");
  }
  const ParameterTable& scenarios = results.plan.inputs.scenarios;
  if (!scenarios.labels.empty()) {
    writer.text_dataset("scenario_label", "scenario", scenarios.labels);
    coordinates.emplace_back("scenario_label");
  }
  std::set<std::string> taken{"scenario",       "scenario_label",  "output",    "other_output",
                              "progress",       "progress_word",   "path",      "status",
                              "stop_step",      "final",           "state",     "state_name",
                              "state_checksum", "checksum_word",   "kept_path", "trajectory",
                              "parameters",     "path_parameters", "tables",    "initial",
                              "resume",         "model_headers"};
  if (!results.plan.grid.calendar.empty()) {
    taken.insert({"calendar", "events"});
  }
  if (!results.plan.inputs.book.labels.empty()) {
    taken.insert({"book_label", "output_label"});
  }
  taken.insert(of_methods.begin(), of_methods.end());
  for (const ArraySchema& schema : schema_for(results.plan, false).arrays) {
    taken.insert(schema.name);
    taken.insert(schema.axes.begin(), schema.axes.end());
  }
  for (std::size_t i = 0; i < scenarios.names.size(); ++i) {
    std::string name = scenarios.names[i];
    while (!taken.insert(name).second) {
      name.insert(0, "swept_");
    }
    writer.dataset(name, Type::float64, {"scenario"},
                   "a parameter that varies between the scenarios", scenarios.column(i).data());
    writer.attribute("parameter", scenarios.names[i], name);
    coordinates.push_back(name);
  }
  if (!coordinates.empty()) {
    writer.attribute("coordinates", join(coordinates, " "));
  }
}

// No name of a model's has a dot, so those of these axes cannot clash with one.
void write_inputs(LayoutWriter& writer, const Results& results) {
  const Plan& plan = results.plan;
  writer.group("parameters");
  for (const NamedValues& parameter : results.parameters) {
    const std::string name = "parameters/" + parameter.name;
    Dimensions axes{"scenario"};
    for (const std::size_t length : parameter.shape) {
      axes.push_back(name + (axes.size() == 1 ? ".i" : ".j"));
      writer.dimension(axes.back(), length);
    }
    writer.dataset(name, Type::float64, axes, parameter.help, parameter.values.data());
  }
  if (const auto& rows = plan.inputs.path_parameters) {
    writer.group("path_parameters");
    writer.dimension("path_parameters/row", rows->rows);
    writer.coordinate("path_parameters/parameter", rows->names);
    writer.dataset("path_parameters/values", Type::float64,
                   {"path_parameters/row", "path_parameters/parameter"},
                   "path k takes row k / replicates", rows->values.data());
  }
  write_book(writer, plan);
  write_tables(writer, plan.inputs.tables);
  write_calendar(writer, plan.grid.calendar);
}

}  // namespace

void lay_out(LayoutWriter& writer, const Results& results, std::uint64_t totals_bytes) {
  lay_out_pointers(writer);
  write_attributes(writer, results);
  if (results.plan.outputs.saves_state) {
    write_stand_ins(writer, results);
  }
  lay_out_arrays(writer, results);
  lay_out_paths(writer, results.plan);
  write_inputs(writer, results);
  lay_out_resume(writer, results, totals_bytes);
  write_observed_steps(writer, results.plan);
  std::vector<std::string> of_methods;
  for (const Method* method : results.plan.methods.all()) {
    std::ranges::move(method->write(writer, results.plan), std::back_inserter(of_methods));
  }
  write_coordinates(writer, results, of_methods);
  if (results.headers) {
    write_headers(writer, *results.headers);
  }
}

void lay_out(const std::filesystem::path& file, const Results& results,
             std::uint64_t totals_bytes) {
  h5::Writer writer(file);
  lay_out(writer, results, totals_bytes);
  writer.close();
}

double estimate_bytes(const Results& results) {
  std::size_t small_parts = (64 << 10) + results.texts.at("model_source").size();
  for (const auto& [name, values] : results.arrays) {
    small_parts += 8 * values.size();
  }
  auto bytes = static_cast<double>(small_parts + score_bytes(results.plan));
  for (const PathDataset& dataset : all_datasets(results.plan)) {
    bytes += static_cast<double>(dataset.rows() * size_of(dataset.type)) *
             static_cast<double>(dataset.paths.count);
  }
  return bytes;
}

}  // namespace manypaths
