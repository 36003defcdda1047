#include "io/result_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "io/hdf5_writer.hpp"

namespace manypaths {
namespace {

using h5::Type;

void write_attributes(h5::Writer& writer, const Results& results) {
  writer.attribute("format", "manypaths");
  writer.attribute("format_version", fmt::format("{}.{}", format_major, format_minor));
  for (const auto& [name, count] : results.counts) {
    writer.attribute(name.c_str(), count);
  }
  writer.attribute("dt", results.dt);
  for (const auto& [name, text] : results.texts) {
    writer.attribute(name.c_str(), text);
  }
}

Offsets lay_out_arrays(h5::Writer& writer, const Results& results) {
  std::vector<std::int64_t> numbers(results.scenarios());
  std::iota(numbers.begin(), numbers.end(), 0);
  writer.coordinate("scenario", Type::int64, numbers.size(), numbers.data());
  writer.coordinate("output", results.outputs);
  if (results.has("final_covariance")) {
    writer.coordinate("other_output", results.outputs);
  }
  Offsets offsets;
  for (const ArraySchema& schema : array_schemas()) {
    if (!results.has(schema.name)) {
      continue;
    }
    const std::vector<double>& values = results.arrays.at(schema.name);
    if (schema.axes[0] == schema.name) {
      writer.coordinate(schema.name, Type::float64, values.size(), values.data());
      continue;
    }
    for (const std::string& axis : schema.axes) {
      if (!writer.has_dimension(axis)) {
        writer.dimension(axis, results.lengths.at(axis));
      }
    }
    offsets[schema.name] =
        writer.dataset(schema.name, schema.is_count ? Type::int64 : Type::float64, schema.axes,
                       schema.description, schema.is_count ? nullptr : values.data());
  }
  return offsets;
}

void lay_out_paths(h5::Writer& writer, const Simulation& simulation, Offsets& offsets) {
  const auto add = [&](const char* name, Type type, const h5::Dimensions& axes,
                       const char* description, const void* values = nullptr) {
    offsets[name] = writer.dataset(name, type, axes, description, values);
  };
  writer.dimension("progress_word", 2);
  add("progress", Type::uint64, {"progress_word"},
      "paths that are safely written, and its complement", progress_record(0).data());
  if (simulation.stores_paths || simulation.saves_state) {
    writer.dimension("path", simulation.paths);
    add("status", Type::int8, {"scenario", "path"}, "0 ran to the end, 1 stopped, 2 failed");
    if (simulation.plugin.can_stop()) {
      add("stop_step", Type::int64, {"scenario", "path"}, "the step at which the path ended");
    }
  }
  if (simulation.stores_paths) {
    add("final", Type::float64, {"scenario", "output", "path"},
        "each path's outputs where it ended; NaN if it failed");
  }
  if (simulation.saves_state) {
    std::vector<std::string> names;
    std::ranges::transform(all_elements(simulation.plugin.state()), std::back_inserter(names),
                           &Element::name);
    writer.coordinate("state_name", names);
    add("state", Type::float64, {"scenario", "state_name", "path"},
        "each path's final state, for --initial");
    writer.dimension("checksum_word", 1);
    add("state_checksum", Type::uint64, {"checksum_word"},
        "tells whether the states have been resampled");
  }
  if (simulation.kept_paths > 0) {
    writer.dimension("kept_path", simulation.kept_paths);
    add("trajectory", Type::float64, {"scenario", "output", "time", "kept_path"},
        "the first paths' outputs at each time");
  }
}

// xarray makes coordinates of the datasets that the root's attribute of that name lists.
void write_scenario_coordinates(h5::Writer& writer, const Results& results) {
  std::vector<std::string> coordinates;
  if (!results.labels.empty()) {
    writer.text_dataset("scenario_label", "scenario", results.labels);
    coordinates.emplace_back("scenario_label");
  }
  std::set<std::string> taken{"scenario",       "scenario_label",  "output",    "other_output",
                              "progress",       "progress_word",   "path",      "status",
                              "stop_step",      "final",           "state",     "state_name",
                              "state_checksum", "checksum_word",   "kept_path", "trajectory",
                              "parameters",     "path_parameters", "tables"};
  for (const ArraySchema& schema : array_schemas()) {
    taken.insert(schema.name);
    taken.insert(schema.axes.begin(), schema.axes.end());
  }
  for (const NamedValues& swept : results.swept) {
    std::string name = swept.name;
    while (!taken.insert(name).second) {
      name.insert(0, "swept_");
    }
    writer.dataset(name, Type::float64, {"scenario"},
                   "a parameter that varies between the scenarios", swept.values.data());
    writer.attribute("parameter", swept.name, name);
    coordinates.push_back(name);
  }
  if (!coordinates.empty()) {
    writer.attribute("coordinates", join(coordinates, " "));
  }
}

// No name of a model's has a dot, so those of these axes cannot clash with one.
void write_inputs(h5::Writer& writer, const Simulation& simulation, const Results& results) {
  writer.group("parameters");
  for (const NamedValues& parameter : results.parameters) {
    const std::string name = "parameters/" + parameter.name;
    h5::Dimensions axes{"scenario"};
    for (const std::size_t length : parameter.shape) {
      axes.push_back(name + (axes.size() == 1 ? ".i" : ".j"));
      writer.dimension(axes.back(), length);
    }
    writer.dataset(name, Type::float64, axes, parameter.help, parameter.values.data());
  }
  if (const auto& rows = simulation.path_parameters) {
    writer.group("path_parameters");
    writer.dimension("path_parameters/row", rows->rows);
    writer.coordinate("path_parameters/parameter", rows->names);
    writer.dataset("path_parameters/values", Type::float64,
                   {"path_parameters/row", "path_parameters/parameter"},
                   "path k takes row k / replicates", rows->values.data());
  }
  if (!simulation.tables.empty()) {
    writer.group("tables");
  }
  for (std::size_t i = 0; i < simulation.tables.size(); ++i) {
    const InputTable& table = simulation.tables[i];
    const mp_table& declared = simulation.plugin.tables()[i];
    const std::string name = std::string("tables/") + declared.name;
    h5::Dimensions axes{name + ".x"};
    writer.coordinate(axes[0], Type::float64, table.rows.size(), table.rows.data());
    if (declared.rank == 2) {
      axes.push_back(name + ".y");
      writer.coordinate(axes[1], Type::float64, table.columns.size(), table.columns.data());
    }
    writer.dataset(name, Type::float64, axes, declared.help, table.values.data());
  }
}

}  // namespace

Offsets lay_out(const std::filesystem::path& file, const Simulation& simulation,
                const Results& results) {
  h5::Writer writer(file);
  write_attributes(writer, results);
  Offsets offsets = lay_out_arrays(writer, results);
  lay_out_paths(writer, simulation, offsets);
  write_scenario_coordinates(writer, results);
  write_inputs(writer, simulation, results);
  writer.close();
  return offsets;
}

double estimate_bytes(const Simulation& simulation, const Results& results) {
  const std::size_t rows = (simulation.stores_paths ? simulation.columns.size() : 0) +
                           (simulation.saves_state ? simulation.state_rows() : 0);
  const std::size_t path_bytes = rows == 0 ? 0 : 8 * rows + (simulation.plugin.can_stop() ? 9 : 1);
  const std::size_t kept_bytes = 8 * simulation.columns.size() * simulation.times();
  std::size_t other_bytes = (64 << 10) + simulation.plugin.source().size();
  for (const auto& [name, values] : results.arrays) {
    other_bytes += 8 * values.size();
  }
  return static_cast<double>(simulation.scenarios.rows) *
             (static_cast<double>(simulation.paths) * static_cast<double>(path_bytes) +
              static_cast<double>(simulation.kept_paths) * static_cast<double>(kept_bytes)) +
         static_cast<double>(other_bytes);
}

std::uint64_t checksum(std::span<const double> numbers) {
  std::uint64_t sum = 0;
  for (const double number : numbers) {
    const std::uint64_t bits = mp::detail::to_bits(number);
    const std::uint64_t mixed = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    sum += mixed ^ mixed >> 29;
  }
  return sum;
}

}  // namespace manypaths
