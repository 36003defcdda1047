#include "io/result_file.hpp"

#include <array>
#include <vector>

#include "core/config.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/hdf5_writer.hpp"

namespace manypaths {
namespace {

using h5::Type;
using Offsets = std::map<std::string, std::uint64_t>;

constexpr const char* format_version = "1.0";

struct Statistic {
  const char* dataset;
  double Summary::* member;
  const char* description;
};

constexpr std::array<Statistic, 5> statistics{{
    {"final_mean", &Summary::mean, "mean over the paths that did not fail"},
    {"final_std_error", &Summary::std_error, "standard error of the mean"},
    {"final_variance", &Summary::variance, "sample variance"},
    {"final_min", &Summary::min, "smallest value"},
    {"final_max", &Summary::max, "largest value"},
}};

// A count and its complement, so that a torn write shows.
std::array<std::uint64_t, 2> progress_record(std::uint64_t paths) { return {paths, ~paths}; }

double estimate_bytes(const Simulation& simulation) {
  const std::size_t path_bytes =
      8 * simulation.columns.size() + (simulation.plugin.can_stop() ? 9 : 1);
  constexpr std::size_t metadata_bytes = 64 << 10;
  return (simulation.stores_paths ? static_cast<double>(simulation.paths) : 0) *
             static_cast<double>(path_bytes) +
         static_cast<double>(metadata_bytes + simulation.plugin.source().size());
}

void write_attributes(h5::Writer& writer, const Simulation& simulation,
                      const Provenance& provenance) {
  writer.attribute("format", "manypaths");
  writer.attribute("format_version", format_version);
  writer.attribute("model", simulation.plugin.name());
  writer.attribute("seed", simulation.seed);
  writer.attribute("first_path", simulation.first_path);
  writer.attribute("paths", simulation.paths);
  writer.attribute("steps", simulation.steps);
  writer.attribute("dt", simulation.dt);
  writer.attribute("generator", name_of(simulation.generator));
  writer.attribute("noise_version", std::uint64_t{MP_NOISE_VERSION});
  const std::string exemption = simulation.exemption();
  writer.attribute("same_bits", exemption.empty() ? "on" : "off: " + exemption);
  writer.attribute("program_version", program_version);
  writer.attribute("backend", provenance.backend);
  writer.attribute("device", provenance.device);
  writer.attribute("command_line", provenance.command_line);
  writer.attribute("model_sha256", sha256(simulation.plugin.source()));
  writer.attribute("model_source", std::string(simulation.plugin.source()));
}

void write_parameters(h5::Writer& writer, const Simulation& simulation) {
  writer.group("parameters");
  const Plugin& plugin = simulation.plugin;
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const std::string name = "parameters/" + field.name;
    h5::Dimensions dimensions{"scenario"};
    for (std::size_t d = 0; d < field.rank; ++d) {
      // No parameter's name has a dot, so these cannot clash with one.
      dimensions.push_back(name + (d == 0 ? ".i" : ".j"));
      writer.dimension(dimensions.back(), field.shape(simulation.parameters.lengths)[d]);
    }
    writer.dataset(name, Type::float64, dimensions, plugin.table().parameters[i].help,
                   simulation.parameters.of(field).data());
  }
}

Offsets lay_out_results(h5::Writer& writer, const Simulation& simulation) {
  Offsets offsets;
  const auto add = [&](const char* name, Type type, const h5::Dimensions& dimensions,
                       const char* description, const void* values = nullptr) {
    offsets[name] = writer.dataset(name, type, dimensions, description, values);
  };
  const std::int64_t zero = 0;
  writer.coordinate("scenario", Type::int64, 1, &zero);
  std::vector<std::string> names;
  names.reserve(simulation.columns.size());
  for (const Column& column : simulation.columns) {
    names.push_back(column.name);
  }
  writer.coordinate("output", names);
  writer.dimension("progress_word", 2);
  add("progress", Type::uint64, {"progress_word"},
      "paths that are safely written, and its complement", progress_record(0).data());
  add("stopped", Type::int64, {"scenario"}, "paths that stopped", &zero);
  add("failed", Type::int64, {"scenario"}, "paths that failed", &zero);
  if (simulation.reduces) {
    const std::vector<double> unknown(names.size(), mp::not_a_number());
    for (const Statistic& statistic : statistics) {
      add(statistic.dataset, Type::float64, {"scenario", "output"}, statistic.description,
          unknown.data());
    }
    add("final_count", Type::int64, {"scenario", "output"}, "values in the statistics");
  }
  if (simulation.stores_paths) {
    writer.dimension("path", simulation.paths);
    add("final", Type::float64, {"scenario", "output", "path"},
        "each path's outputs where it ended; NaN if it failed");
    add("status", Type::int8, {"scenario", "path"}, "0 ran to the end, 1 stopped, 2 failed");
    if (simulation.plugin.can_stop()) {
      add("stop_step", Type::int64, {"scenario", "path"}, "the steps that the path took");
    }
  }
  return offsets;
}

}  // namespace

ResultFile::ResultFile(const std::filesystem::path& name, bool replace,
                       const Simulation& simulation, const Provenance& provenance)
    : simulation_(simulation), file_(name, replace, estimate_bytes(simulation)) {
  try {
    h5::Writer writer(file_.temporary_name());
    write_attributes(writer, simulation, provenance);
    offsets_ = lay_out_results(writer, simulation);
    write_parameters(writer, simulation);
    writer.close();
  } catch (const std::runtime_error& error) {
    refuse("cannot write {}: {}", quote(name.string()), error.what());
  }
  file_.begin();
}

template <class Number>
void ResultFile::write(const std::string& dataset, std::uint64_t first,
                       std::span<const Number> values) {
  file_.write(offsets_.at(dataset) + first * sizeof(Number), values.data(), values.size_bytes());
}

void ResultFile::append(const PathBlock& block) {
  if (simulation_.stores_paths) {
    for (std::size_t i = 0; i < block.columns.size(); ++i) {
      write<double>("final", i * simulation_.paths + paths_written_,
                    {block.columns[i], block.count});
    }
    write<std::uint8_t>("status", paths_written_, {block.status, block.count});
    if (simulation_.plugin.can_stop()) {
      write<std::int64_t>("stop_step", paths_written_, {block.steps_taken, block.count});
    }
  }
  paths_written_ += block.count;
  // The full count is recorded only after the statistics.
  if (paths_written_ < simulation_.paths &&
      std::chrono::steady_clock::now() - last_record_ >= std::chrono::seconds(1)) {
    record_progress();
  }
}

// The data is on the disk before the record that vouches for it.
void ResultFile::record_progress() {
  file_.sync();
  write<std::uint64_t>("progress", 0, progress_record(paths_written_));
  last_record_ = std::chrono::steady_clock::now();
}

void ResultFile::finish(const Tally& tally, std::span<const Summary> summaries) {
  write<std::uint64_t>("stopped", 0, {&tally.stopped, 1});
  write<std::uint64_t>("failed", 0, {&tally.failed, 1});
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    for (const Statistic& statistic : statistics) {
      write<double>(statistic.dataset, i, {&(summaries[i].*statistic.member), 1});
    }
    write<std::uint64_t>("final_count", i, {&summaries[i].count, 1});
  }
  record_progress();
  file_.publish();
}

}  // namespace manypaths
