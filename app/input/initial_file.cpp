#include "input/initial_file.hpp"

#include <algorithm>
#include <numeric>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/named_columns.hpp"
#include "store/stored_inputs.hpp"
#include "store/stored_notes.hpp"
#include "store/stored_result.hpp"
#include "store/stored_settings.hpp"

namespace manypaths {
namespace {

std::vector<std::string> names_of(const std::vector<Element>& elements) {
  std::vector<std::string> names(elements.size());
  std::ranges::transform(elements, names.begin(), &Element::name);
  return names;
}

std::vector<std::string> names_in_use(const Plugin& plugin, const AxisLengths& lengths) {
  std::vector<std::string> names;
  for (const Field& field : plugin.state()) {
    std::ranges::copy(names_of(elements(field, lengths)), std::back_inserter(names));
  }
  return names;
}

// Gives a block the statuses and stop steps that were saved at `step`. With `restart`, paths that
// had stopped are running again.
void set_endings(StateBlock& block, std::vector<double> status,
                 const std::vector<double>& stop_step, std::uint64_t step, bool restart,
                 const auto& refuse_entry) {
  if (restart) {
    std::ranges::replace(status, MP_STOPPED, MP_RUNNING);
  }
  const auto last = static_cast<double>(step);
  for (std::size_t i = 0; i < status.size(); ++i) {
    if ((status[i] != MP_RUNNING && status[i] != MP_STOPPED && status[i] != MP_FAILED) ||
        !(stop_step[i] >= 0 && stop_step[i] <= last)) {
      refuse_entry(i);
    }
    block.status.push_back(static_cast<std::uint8_t>(status[i]));
    block.steps_taken.push_back(
        static_cast<std::int64_t>(status[i] == MP_RUNNING ? last : stop_step[i]));
  }
}

constexpr std::uint64_t paths_at_once = 1 << 16;  // when examining a file

// Reads all states once, so that a bad entry is refused before any computing. Returns their
// checksum.
std::uint64_t examine(InitialFile& initial, const Plugin& plugin, const std::string& origin) {
  std::uint64_t sum = 0;
  for (std::size_t scenario = 0; scenario < initial.scenarios; ++scenario) {
    bool any_running = false;
    for (std::uint64_t first = 0; first < initial.rows; first += paths_at_once) {
      std::vector<std::uint64_t> paths(std::min(paths_at_once, initial.rows - first));
      std::iota(paths.begin(), paths.end(), initial.first_path + first);
      const StateBlock states = initial.states->read(scenario, paths);
      sum += checksum(states.numbers);
      initial.digest = sha256(initial.digest + pack(states));
      any_running |= std::ranges::count(states.status, MP_RUNNING) > 0;
      check_list_sizes(
          plugin, states.status, [&](std::size_t number) { return states.row(number); },
          [&](std::size_t i) { return fmt::format("{}, at position {}", origin, first + i); });
    }
    initial.all_paths_ended |= !any_running;
  }
  return sum;
}

class MemoryStates : public InitialStates {
 public:
  MemoryStates(std::shared_ptr<const SavedStates> saved, bool restart)
      : saved_(std::move(saved)), restart_(restart) {}

  [[nodiscard]] StateBlock read(std::size_t scenario,
                                std::span<const std::uint64_t> paths) const override {
    const Results& results = saved_->results;
    const auto pick = [&](const std::vector<double>& array, std::size_t row) {
      std::vector<double> values(paths.size());
      std::ranges::transform(paths, values.begin(), [&](std::uint64_t path) {
        return array[row * results.paths() + (path - results.first_path())];
      });
      return values;
    };
    const std::size_t set = results.scenarios() > 1 ? scenario : 0;
    const std::size_t numbers = results.plan.model.state_names.size();
    StateBlock block;
    for (std::size_t number = 0; number < numbers; ++number) {
      std::ranges::copy(pick(saved_->state, set * numbers + number),
                        std::back_inserter(block.numbers));
    }
    const std::uint64_t step = results.plan.grid.last_step();
    set_endings(block, pick(saved_->status, set),
                saved_->stop_step.empty() ? std::vector(paths.size(), static_cast<double>(step))
                                          : pick(saved_->stop_step, set),
                step, restart_, [&](std::size_t i) {
                  refuse("--initial: the status or stop_step of path {} is out of range", paths[i]);
                });
    return block;
  }

 private:
  std::shared_ptr<const SavedStates> saved_;
  bool restart_;
};

class TableStates : public InitialStates {
 public:
  TableStates(ParameterTable table, const Plugin& plugin)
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
  ParameterTable table_;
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
    set_endings(block, optional(group_ + "status", MP_RUNNING),
                optional(group_ + "stop_step", static_cast<double>(step_)), step_, restart_,
                [&](std::size_t i) {
                  refuse("{}: the status or stop_step at position {} is out of range",
                         quote(reader_.name()), positions[i]);
                });
    return block;
  }

  // Whether the states, which have this checksum, are not those that their run saved.
  [[nodiscard]] bool were_changed(std::uint64_t sum) const {
    return reader_.has("state_checksum") &&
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
      for (std::uint64_t first = 0; first < rows(); first += paths_at_once) {
        const std::vector<double> status =
            reader_.range("status", {scenario}, first, std::min(paths_at_once, rows() - first));
        stopped[scenario] += static_cast<double>(std::ranges::count(status, MP_STOPPED));
        failed[scenario] += static_cast<double>(std::ranges::count(status, MP_FAILED));
      }
    }
    return stopped != reader_.numbers<double>("stopped") ||
           failed != reader_.numbers<double>("failed");
  }

  h5::Reader reader_;
  std::string group_;  // with its slash
  std::uint64_t first_path_;
  std::uint64_t step_;
  bool restart_;
  h5::Shape shape_;
};

// xarray copies the root of a file without its groups. These attributes of the root stand in.
void read_stand_ins(const h5::Reader& reader, SavedRun& run) {
  for (const std::string& line : reader.lines("saved_parameters")) {
    const ParameterValue setting = parse_parameter_value(line);
    NamedValues& parameter = run.parameters.emplace_back();
    parameter.name = setting.name;
    parameter.shape = {setting.rows.size(), setting.rows.at(0).size()};
    for (const std::vector<double>& row : setting.rows) {
      parameter.values.insert(parameter.values.end(), row.begin(), row.end());
    }
  }
  run.lost_inputs = reader.lines("saved_inputs");
  run.had_path_parameters = std::erase(run.lost_inputs, "path_parameters") > 0;
}

InitialFile initial_from_table(const ParameterTable& table, const Plugin& plugin,
                               const AxisLengths& lengths) {
  const std::vector<std::string> needed = names_in_use(plugin, lengths);
  const std::string origin = table.lines.empty() ? table.origin : quote(table.origin);
  for (const std::string& name : needed) {
    if (std::ranges::count(table.names, name) == 0) {
      refuse("{} has no column {}; it needs one for each number of the state", origin, quote(name));
    }
  }
  if (table.names.size() != needed.size()) {
    refuse("{} has columns beside those of the state, which are {}", origin, first_few(needed));
  }
  InitialFile initial;
  initial.rows = table.rows;
  initial.digest = sha256(pack(table.names) + pack(table.values));
  initial.states = std::make_shared<TableStates>(table, plugin);
  std::vector<std::uint64_t> paths(table.rows);
  std::iota(paths.begin(), paths.end(), 0);
  const StateBlock states = initial.states->read(0, paths);
  check_list_sizes(
      plugin, states.status, [&](std::size_t number) { return states.row(number); },
      [&](std::size_t i) { return table.place(i); });
  return initial;
}

}  // namespace

SavedRun saved_run_of(const Results& results) {
  return {results.plan,       results.first_path(),
          results.parameters, results.plan.inputs.path_parameters.has_value(),
          results.arguments,  {}};
}

std::optional<SavedRun> read_saved_run(const std::filesystem::path& file) {
  if (!h5::is_hdf5(file)) {
    return std::nullopt;
  }
  const h5::Reader reader(file);
  if (!reader.has_attribute("format")) {
    return std::nullopt;
  }
  check_format(reader);
  if (reader.has("progress") &&
      reader.numbers<std::uint64_t>("progress")[0] != reader.count("paths")) {
    refuse("{} is from an unfinished run, so its states are not all there", quote(reader.name()));
  }
  SavedRun run{
      read_settings(reader), reader.count("first_path"), {}, reader.has("path_parameters"), {}, {}};
  // These are read again, since a default must not stand in for them.
  run.plan.grid.steps = reader.count("steps");
  run.plan.noise.seed = reader.count("seed");
  run.plan.grid.dt = reader.real("dt");
  run.plan.notes = read_notes(reader);
  run.plan.grid.calendar = read_calendar(reader, run.plan.grid.last_step());
  run.plan.inputs.tables = read_stored_tables(reader);
  run.plan.inputs.book = read_book(reader);
  if (reader.has("resume")) {
    run.arguments = reader.labels("resume/arguments");
  }
  if (reader.has("parameters")) {
    run.parameters = read_parameters(reader, reader.numbers<double>("scenario").size());
  } else {
    read_stand_ins(reader, run);
  }
  return run;
}

InitialFile read_initial_csv(const std::filesystem::path& file, const Plugin& plugin,
                             const AxisLengths& lengths, Diagnostics& notes) {
  return initial_from_table(
      read_named_columns(file, {.known = names_in_use(plugin, lengths), .prefix = "state."}, notes),
      plugin, lengths);
}

InitialFile initial_from_array(const ParameterTable& columns, const Plugin& plugin,
                               const AxisLengths& lengths, Diagnostics& notes) {
  // A saved state also has the elements that these lengths leave unused.
  const std::vector<std::string> in_use = names_in_use(plugin, lengths);
  std::set<std::string> found;
  WantedColumns wanted{.known = in_use, .prefix = "state.", .found_ignored = &found};
  if (const std::vector<std::string> all = names_of(all_elements(plugin.state()));
      columns.names == all) {
    std::ranges::copy_if(all, std::back_inserter(wanted.ignored), [&](const std::string& name) {
      return std::ranges::count(in_use, name) == 0;
    });
  }
  return initial_from_table(take_named_columns(columns, wanted, notes), plugin, lengths);
}

InitialFile open_initial_hdf5(const std::filesystem::path& file, const Plugin& plugin,
                              bool restart) {
  InitialFile initial;
  initial.earlier = read_saved_run(file);
  const auto states = std::make_shared<Hdf5States>(
      file, plugin, "", initial.earlier ? initial.earlier->first_path : 0,
      initial.earlier ? initial.earlier->plan.grid.last_step() : 0, restart);
  initial.states = states;
  initial.first_path = states->first_path();
  initial.rows = states->rows();
  initial.scenarios = states->scenarios();
  initial.resampled = states->were_changed(examine(initial, plugin, quote(file.string())));
  return initial;
}

InitialFile initial_from_saved(const std::shared_ptr<const SavedStates>& saved,
                               const Plugin& plugin, bool restart) {
  const Results& results = saved->results;
  const Plan& plan = results.plan;
  if (plan.model.state_names != names_of(all_elements(plugin.state()))) {
    refuse("--initial has states of {}, whose numbers are not those of {}",
           printable(results.texts.at("model")), plugin.name());
  }
  InitialFile initial;
  initial.earlier = saved_run_of(results);
  initial.states = std::make_shared<MemoryStates>(saved, restart);
  initial.first_path = results.first_path();
  initial.rows = results.paths();
  initial.scenarios = results.scenarios();
  initial.resampled = examine(initial, plugin, "--initial") != results.state_checksum;
  return initial;
}

std::shared_ptr<const InitialStates> open_stored_initial(const std::filesystem::path& file,
                                                         const Results& results,
                                                         const Plugin& plugin) {
  return std::make_shared<Hdf5States>(file, plugin, "initial/", results.first_path(),
                                      results.plan.grid.first_step);
}

}  // namespace manypaths
