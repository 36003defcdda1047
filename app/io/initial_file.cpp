#include "io/initial_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/named_columns.hpp"
#include "io/stored_notes.hpp"
#include "io/stored_result.hpp"

namespace manypaths {
namespace {

std::vector<std::string> names_of(const std::vector<Element>& elements) {
  std::vector<std::string> names(elements.size());
  std::ranges::transform(elements, names.begin(), &Element::name);
  return names;
}

// A container's code trusts its size, so the sizes of paths that have not failed must be possible.
// `place` names a path by its index in the block.
void check_list_sizes(const Plugin& plugin, const StateBlock& block, const auto& place) {
  const std::size_t paths = block.status.size();
  for (const ListSize& list : list_sizes(plugin.state())) {
    for (std::size_t i = 0; i < paths; ++i) {
      const double size = block.numbers[list.offset * paths + i];
      const bool is_possible =
          size >= 0 && size <= static_cast<double>(list.capacity) && size == std::floor(size);
      if (block.status[i] != MP_FAILED && !is_possible) {
        refuse("{}: {} is {}, but must be a whole number from 0 to {}", place(i), list.name, size,
               list.capacity);
      }
      if (block.status[i] != MP_FAILED && size != block.numbers[list.first_offset * paths + i]) {
        refuse("{}: {} is {}, but a map has as many values as keys", place(i), list.name, size);
      }
    }
  }
}

class CsvStates : public InitialStates {
 public:
  CsvStates(Variation table, const Plugin& plugin)
      : table_(std::move(table)), names_(names_of(all_elements(plugin.state()))) {}

  [[nodiscard]] StateBlock read(std::size_t /*scenario*/,
                                std::span<const std::uint64_t> paths) const override {
    StateBlock block{std::vector<double>(names_.size() * paths.size()),
                     std::vector<std::uint8_t>(paths.size(), MP_RUNNING),
                     std::vector<std::int64_t>(paths.size())};
    for (std::size_t column = 0; column < table_.names.size(); ++column) {
      const std::size_t row = std::ranges::find(names_, table_.names[column]) - names_.begin();
      for (std::size_t i = 0; i < paths.size(); ++i) {
        block.numbers[row * paths.size() + i] = table_.row(paths[i])[column];
      }
    }
    return block;
  }

 private:
  Variation table_;
  std::vector<std::string> names_;
};

class Hdf5States : public InitialStates {
 public:
  Hdf5States(const std::filesystem::path& file, const Plugin& plugin, std::string group,
             std::uint64_t first_path, std::uint64_t step, bool restart = false)
      : reader_(file),
        group_(std::move(group)),
        first_path_(first_path),
        step_(step),
        restart_(restart) {
    if (!reader_.has(group_ + "state")) {
      refuse("{} has no dataset 'state'; a run writes one with --save-state",
             quote(reader_.name()));
    }
    shape_ = reader_.shape(group_ + "state");
    const std::vector<std::string> names = names_of(all_elements(plugin.state()));
    if (shape_.size() < 2 || shape_.size() > 3 || shape_[shape_.size() - 2] != names.size() ||
        std::ranges::count(shape_, 0) > 0 ||
        (reader_.has("state_name") && reader_.labels("state_name") != names)) {
      refuse("{}: 'state' must be [state][path] or [scenario][state][path], with the {} of {}",
             quote(reader_.name()), counted(names.size(), "state number"), plugin.name());
    }
    for (const std::string& dataset : {group_ + "status", group_ + "stop_step"}) {
      if (reader_.has(dataset) &&
          reader_.shape(dataset) !=
              (shape_.size() == 3 ? h5::Shape{shape_[0], rows()} : h5::Shape{rows()})) {
        refuse(
            "{}: '{}' does not match the {} of 'state'; resample it in the same way, or delete it",
            quote(reader_.name()), dataset, counted(rows(), "path"));
      }
    }
  }

  [[nodiscard]] std::uint64_t rows() const { return shape_.back(); }
  [[nodiscard]] std::size_t scenarios() const { return shape_.size() == 3 ? shape_[0] : 1; }
  [[nodiscard]] std::uint64_t first_path() const { return first_path_; }

  [[nodiscard]] StateBlock read(std::size_t scenario,
                                std::span<const std::uint64_t> paths) const override {
    std::vector<std::uint64_t> positions(paths.size());
    std::ranges::transform(paths, positions.begin(),
                           [&](std::uint64_t path) { return path - first_path_; });
    const auto lock = h5::lock_library();
    const h5::Shape leading(shape_.size() - 2, scenarios() > 1 ? scenario : 0);
    StateBlock block;
    for (hsize_t row = 0; row < shape_[shape_.size() - 2]; ++row) {
      h5::Shape place = leading;
      place.push_back(row);
      std::ranges::copy(reader_.pick(group_ + "state", place, positions),
                        std::back_inserter(block.numbers));
    }
    const auto optional = [&](const std::string& dataset, double otherwise) {
      return reader_.has(dataset) ? reader_.pick(dataset, leading, positions)
                                  : std::vector(paths.size(), otherwise);
    };
    std::vector<double> status = optional(group_ + "status", MP_RUNNING);
    if (restart_) {
      std::ranges::replace(status, MP_STOPPED, MP_RUNNING);
    }
    const std::vector<double> stop_step =
        optional(group_ + "stop_step", static_cast<double>(step_));
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if ((status[i] != MP_RUNNING && status[i] != MP_STOPPED && status[i] != MP_FAILED) ||
          !(stop_step[i] >= 0 && stop_step[i] <= static_cast<double>(step_))) {
        refuse("{}: the status or stop_step at position {} is out of range", quote(reader_.name()),
               positions[i]);
      }
      block.status.push_back(static_cast<std::uint8_t>(status[i]));
      block.steps_taken.push_back(static_cast<std::int64_t>(
          status[i] == MP_RUNNING ? static_cast<double>(step_) : stop_step[i]));
    }
    return block;
  }

  // Reads everything once, so that a bad entry is refused before any computing.
  void examine(const Plugin& plugin, InitialFile& initial) const {
    std::uint64_t sum = 0;
    for (std::size_t scenario = 0; scenario < scenarios(); ++scenario) {
      bool any_running = false;
      for (std::uint64_t first = 0; first < rows(); first += piece) {
        std::vector<std::uint64_t> paths(std::min(piece, rows() - first));
        std::iota(paths.begin(), paths.end(), first_path_ + first);
        const StateBlock states = read(scenario, paths);
        sum += checksum(states.numbers);
        initial.digest = sha256(initial.digest + pack(states));
        any_running |= std::ranges::count(states.status, MP_RUNNING) > 0;
        check_list_sizes(plugin, states, [&](std::size_t i) {
          return fmt::format("{}, at position {}", quote(reader_.name()), first + i);
        });
      }
      initial.all_paths_ended |= !any_running;
    }
    initial.resampled =
        reader_.has("state_checksum") &&
        (reader_.numbers<std::uint64_t>("state_checksum")[0] != sum || has_other_statuses());
  }

 private:
  // Reordering the paths keeps the counts of those that stopped and failed.
  [[nodiscard]] bool has_other_statuses() const {
    if (shape_.size() != 3 || !reader_.has("status") || !reader_.has("stopped") ||
        !reader_.has("failed")) {
      return false;
    }
    std::vector<double> stopped(scenarios());
    std::vector<double> failed(scenarios());
    for (std::size_t scenario = 0; scenario < scenarios(); ++scenario) {
      for (std::uint64_t first = 0; first < rows(); first += piece) {
        const std::vector<double> status =
            reader_.range("status", {scenario}, first, std::min(piece, rows() - first));
        stopped[scenario] += static_cast<double>(std::ranges::count(status, MP_STOPPED));
        failed[scenario] += static_cast<double>(std::ranges::count(status, MP_FAILED));
      }
    }
    return stopped != reader_.numbers<double>("stopped") ||
           failed != reader_.numbers<double>("failed");
  }

  static constexpr std::uint64_t piece = 1 << 16;  // paths that are examined at a time

  h5::Reader reader_;
  std::string group_;  // with its slash
  std::uint64_t first_path_;
  std::uint64_t step_;
  bool restart_;
  h5::Shape shape_;
};

SavedRun read_saved_run(const h5::Reader& reader) {
  check_format(reader);
  if (reader.has("progress") &&
      reader.numbers<std::uint64_t>("progress")[0] != reader.count("paths")) {
    refuse("{} is from an unfinished run, so its states are not all there", quote(reader.name()));
  }
  const auto setting = [&](const char* name, std::uint64_t otherwise = 0) {
    return reader.has_attribute(name) ? reader.count(name) : otherwise;
  };
  SavedRun run{reader.count("first_path"),
               setting("first_step") + reader.count("steps"),
               reader.count("seed"),
               reader.real("dt"),
               setting("independent") != 0,
               setting("antithetic") != 0,
               setting("replicates", 1),
               reader.has_attribute("generator") ? reader.text("generator") : generator_names[0],
               reader.has_attribute("precision") ? reader.text("precision") : precision_names[0],
               read_notes(reader),
               {},
               reader.has("path_parameters"),
               {}};
  if (reader.has("parameters")) {
    run.parameters = read_parameters(reader, reader.numbers<double>("scenario").size());
  }
  for (const std::string& name :
       reader.has("tables") ? reader.members("tables") : std::vector<std::string>{}) {
    if (name.find('.') == std::string::npos &&
        reader.numbers<double>("tables/" + name).size() > 1) {
      run.given_tables.push_back(name);
    }
  }
  return run;
}

}  // namespace

InitialFile read_initial_csv(const std::filesystem::path& file, const Plugin& plugin,
                             const AxisLengths& lengths, Diagnostics& notes) {
  std::vector<std::string> needed;
  for (const Field& field : plugin.state()) {
    std::ranges::copy(names_of(elements(field, lengths)), std::back_inserter(needed));
  }
  Variation table = read_named_columns(file, {.known = needed, .prefix = "state."}, notes);
  for (const std::string& name : needed) {
    if (std::ranges::count(table.names, name) == 0) {
      refuse("{} has no column {}; it needs one for each number of the state", quote(file.string()),
             quote(name));
    }
  }
  InitialFile initial;
  initial.rows = table.rows;
  initial.digest = sha256(pack(table.names) + pack(table.values));
  initial.states = std::make_shared<CsvStates>(table, plugin);
  std::vector<std::uint64_t> paths(table.rows);
  std::iota(paths.begin(), paths.end(), 0);
  check_list_sizes(plugin, initial.states->read(0, paths),
                   [&](std::size_t i) { return table.place(i); });
  return initial;
}

InitialFile open_initial_hdf5(const std::filesystem::path& file, const Plugin& plugin,
                              bool restart) {
  InitialFile initial;
  if (const h5::Reader reader(file); reader.has_attribute("format")) {
    initial.earlier = read_saved_run(reader);
  }
  const auto states = std::make_shared<Hdf5States>(
      file, plugin, "", initial.earlier ? initial.earlier->first_path : 0,
      initial.earlier ? initial.earlier->last_step : 0, restart);
  initial.states = states;
  initial.first_path = states->first_path();
  initial.rows = states->rows();
  initial.scenarios = states->scenarios();
  states->examine(plugin, initial);
  return initial;
}

std::shared_ptr<const InitialStates> open_stored_initial(const std::filesystem::path& file,
                                                         const Results& results,
                                                         const Plugin& plugin) {
  return std::make_shared<Hdf5States>(file, plugin, "initial/", results.first_path(),
                                      results.design.first_step);
}

}  // namespace manypaths
