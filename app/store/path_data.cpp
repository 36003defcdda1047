#include "store/path_data.hpp"

#include <cstring>
#include <manypaths/math/basic.hpp>
#include <numeric>

namespace manypaths {
namespace {

using h5::Type;

template <class Number>
std::string_view as_text(const Number* values, std::uint64_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Number)};
}

// Pieces keep the memory flat, and give a sink the chance to stop.
void for_each_piece(Range paths, const auto& use) {
  constexpr std::uint64_t piece = 1 << 18;
  for (std::uint64_t first = paths.first; first < paths.end(); first += piece) {
    use(paths.overlap({first, piece}));
  }
}

void send_initial_states(const Plan& plan, std::size_t scenario, Range piece, const PathSink& sink,
                         PathChecksums& checksums) {
  std::vector<std::uint64_t> paths(piece.count);
  std::iota(paths.begin(), paths.end(), plan.sampling.first_path + piece.first);
  const StateBlock block = plan.inputs.initial->read(scenario, paths);
  std::vector<DatasetSlice> slices{
      {"initial/status", scenario, piece.first, as_text(block.status.data(), piece.count)},
      {"initial/stop_step", scenario, piece.first, as_text(block.steps_taken.data(), piece.count)}};
  checksums.add<std::uint8_t>(PathArray::initial_status, scenario, piece.first, block.status);
  checksums.add<std::int64_t>(PathArray::initial_stop_step, scenario, piece.first,
                              block.steps_taken);
  for (std::size_t number = 0; number < plan.state_rows(); ++number) {
    const std::size_t row = scenario * plan.state_rows() + number;
    const std::span values(&block.numbers[number * piece.count], piece.count);
    slices.push_back({"initial/state", row, piece.first, as_text(values.data(), piece.count)});
    checksums.add(PathArray::initial_state, row, piece.first, values);
  }
  sink(slices);
}

}  // namespace

std::uint64_t PathDataset::rows() const {
  return std::accumulate(leading.begin(), leading.end(), std::uint64_t{1}, std::multiplies());
}

h5::Shape PathDataset::place_of(std::uint64_t row) const {
  h5::Shape place(leading.size());
  for (std::size_t axis = leading.size(); axis-- > 0; row /= leading[axis]) {
    place[axis] = row % leading[axis];
  }
  return place;
}

std::vector<PathDataset> path_datasets(const Plan& plan) {
  const hsize_t scenarios = plan.scenarios();
  const hsize_t columns = plan.outputs.columns.size();
  const hsize_t numbers = plan.model.state_names.size();
  const hsize_t initial = plan.inputs.initial_scenarios;
  const Range own = plan.sampling.window();
  const Range kept = own.overlap({0, plan.outputs.kept_paths});
  const bool has_status = plan.outputs.stores_paths || plan.outputs.saves_state;
  std::vector<PathDataset> datasets;
  const auto add = [&](bool condition, const PathDataset& dataset) {
    if (condition && !plan.sampling.searching) {
      datasets.push_back(dataset);
    }
  };
  add(has_status, {"status",
                   PathArray::status,
                   Type::int8,
                   {"scenario", "path"},
                   {scenarios},
                   own,
                   "0 ran to the end, 1 stopped, 2 failed"});
  add(has_status && plan.model.can_stop, {"stop_step",
                                          PathArray::stop_step,
                                          Type::int64,
                                          {"scenario", "path"},
                                          {scenarios},
                                          own,
                                          "the step at which the path ended"});
  add(plan.outputs.stores_paths, {"final",
                                  PathArray::final,
                                  Type::float64,
                                  {"scenario", "output", "path"},
                                  {scenarios, columns},
                                  own,
                                  "each path's outputs where it ended; NaN if it failed"});
  add(plan.outputs.stores_paths && !plan.inputs.drawn.empty(),
      {"draws",
       PathArray::draws,
       Type::float64,
       {"scenario", "drawn_parameter", "path"},
       {scenarios, plan.inputs.drawn.size()},
       own,
       "each path's drawn parameters"});
  add(plan.outputs.saves_state, {"state",
                                 PathArray::state,
                                 Type::float64,
                                 {"scenario", "state_name", "path"},
                                 {scenarios, numbers},
                                 own,
                                 "each path's final state, for --initial"});
  add(kept.count > 0, {"trajectory",
                       PathArray::trajectory,
                       Type::float64,
                       {"scenario", "output", "time", "kept_path"},
                       {scenarios, columns, plan.grid.times()},
                       kept,
                       "the first paths' outputs at each time"});
  add(initial > 0, {"initial/state",
                    PathArray::initial_state,
                    Type::float64,
                    {"initial/set", "state_name", "path"},
                    {initial, numbers},
                    own,
                    "each path's first state"});
  add(initial > 0, {"initial/status",
                    PathArray::initial_status,
                    Type::int8,
                    {"initial/set", "path"},
                    {initial},
                    own,
                    "its status then"});
  add(initial > 0, {"initial/stop_step",
                    PathArray::initial_stop_step,
                    Type::int64,
                    {"initial/set", "path"},
                    {initial},
                    own,
                    "the steps that it had taken"});
  return datasets;
}

// Paths are signed wherever they fit, since NumPy will not count or index with unsigned numbers.
std::vector<PathDataset> record_datasets(const Plan& plan, std::size_t record) {
  const RecordTable& table = plan.outputs.records[record];
  std::vector<PathDataset> datasets;
  const auto add = [&](const std::string& column, Type type, const char* description) {
    datasets.push_back({table.group() + "/" + column,
                        PathArray::final,
                        type,
                        {table.group() + ".row"},
                        {},
                        {0, table.rows},
                        description});
  };
  const bool is_signed = (plan.sampling.first_path + plan.sampling.paths - 1) >> 63 == 0;
  add("path", is_signed ? Type::int64 : Type::uint64, "the number of the path that wrote the row");
  add("step", Type::int64, "the steps that the path had finished");
  add("scenario", Type::int64, "the path's scenario");
  for (const std::string& column : table.columns) {
    add(column, Type::float64, "a number that the model recorded");
  }
  return datasets;
}

std::vector<PathDataset> all_datasets(const Plan& plan) {
  std::vector<PathDataset> datasets = path_datasets(plan);
  for (std::size_t record = 0; record < plan.outputs.records.size(); ++record) {
    std::ranges::move(record_datasets(plan, record), std::back_inserter(datasets));
  }
  return datasets;
}

std::vector<DatasetSlice> slices_of(const Plan& plan, const PathBlock& block) {
  std::vector<DatasetSlice> slices;
  const auto add = [&]<class Number>(const char* dataset, const std::vector<const Number*>& rows) {
    for (std::size_t i = 0; i < plan.scenarios() * rows.size(); ++i) {
      slices.push_back({dataset, i, block.paths.first,
                        as_text(rows[i % rows.size()] + i / rows.size() * block.scenario_stride,
                                block.paths.count)});
    }
  };
  if (plan.outputs.stores_paths || plan.outputs.saves_state) {
    add("status", std::vector{block.status});
    add("stop_step", std::vector(plan.model.can_stop ? 1 : 0, block.steps_taken));
  }
  add("final", block.columns);
  add("state", block.state_rows);
  add("draws", block.draws);
  return slices;
}

DatasetSlice slice_of(const Plan& plan, const TrajectoryPiece& piece) {
  return {"trajectory", piece.row(plan.outputs.columns.size(), plan.grid.times()), piece.first,
          as_text(piece.values.data(), piece.values.size())};
}

std::uint64_t read_stored_paths(const h5::Reader& reader, const PathDataset& dataset,
                                const PathSink& sink) {
  PathChecksums checksums;
  for (std::uint64_t row = 0; row < dataset.rows(); ++row) {
    for_each_piece(dataset.paths, [&](Range piece) {
      const std::string bytes = reader.bytes(dataset.name, dataset.type, dataset.place_of(row),
                                             piece.first - dataset.paths.first, piece.count);
      const auto add = [&]<class Number>(std::vector<Number> values) {
        std::memcpy(values.data(), bytes.data(), bytes.size());
        checksums.add<Number>(dataset.array, row, piece.first, values);
      };
      if (dataset.type == Type::float64) {
        add(std::vector<double>(piece.count));
      } else if (dataset.type == Type::int64) {
        add(std::vector<std::int64_t>(piece.count));
      } else {
        add(std::vector<std::uint8_t>(piece.count));
      }
      if (sink) {
        sink({{dataset.name, row, piece.first, bytes}});
      }
    });
  }
  return checksums[dataset.array];
}

PathChecksums send_given_paths(const Plan& plan, const PathSink& sink) {
  PathChecksums checksums;
  for (std::size_t scenario = 0; scenario < plan.inputs.initial_scenarios; ++scenario) {
    for_each_piece(plan.sampling.window(), [&](Range piece) {
      send_initial_states(plan, scenario, piece, sink, checksums);
    });
  }
  const std::size_t columns = plan.outputs.columns.size();
  const Range kept =
      plan.sampling.window().overlap({0, plan.sampling.searching ? 0 : plan.outputs.kept_paths});
  for_each_piece(kept, [&](Range piece) {
    const std::vector<double> unobserved(piece.count, mp::not_a_number());
    for (std::size_t row = 0; row < plan.scenarios() * columns; ++row) {
      for (std::size_t time = 0;
           !plan.outputs.columns[row % columns].observed && time < plan.grid.times(); ++time) {
        sink({slice_of(plan, {row / columns, row % columns, time, piece.first, unobserved})});
      }
    }
  });
  return checksums;
}

}  // namespace manypaths
