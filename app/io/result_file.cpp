#include "io/result_file.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

ResultFile::ResultFile(const std::filesystem::path& name, bool replace,
                       const Simulation& simulation, const Results& results)
    : simulation_(simulation), file_(name, replace, estimate_bytes(simulation, results)) {
  try {
    offsets_ = lay_out(file_.temporary_name(), simulation, results);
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
  for (std::size_t scenario = 0; scenario < simulation_.scenarios.rows; ++scenario) {
    const std::uint64_t entry = scenario * block.scenario_stride;
    const auto write_rows = [&]<class Number>(const char* dataset,
                                              const std::vector<const Number*>& rows) {
      for (std::size_t row = 0; offsets_.contains(dataset) && row < rows.size(); ++row) {
        write<Number>(dataset, (scenario * rows.size() + row) * simulation_.paths + block.first,
                      {rows[row] + entry, block.count});
      }
    };
    write_rows("final", block.columns);
    write_rows("state", block.state_rows);
    write_rows("status", std::vector{block.status});
    write_rows("stop_step", std::vector{block.steps_taken});
    for (const double* row : block.state_rows) {
      state_checksum_ += checksum({row + entry, block.count});
    }
  }
  paths_written_ += block.count;
  // The full count is recorded only after the statistics.
  if (paths_written_ < simulation_.paths &&
      std::chrono::steady_clock::now() - last_record_ >= std::chrono::seconds(1)) {
    record_progress();
  }
}

void ResultFile::write_trajectory(const TrajectoryPiece& piece) {
  const std::size_t row = piece.scenario * simulation_.columns.size() + piece.column;
  write("trajectory",
        (row * simulation_.times() + piece.time) * simulation_.kept_paths + piece.first,
        piece.values);
}

// The data is on the disk before the record that vouches for it.
void ResultFile::record_progress() {
  file_.sync();
  write<std::uint64_t>("progress", 0, progress_record(paths_written_));
  last_record_ = std::chrono::steady_clock::now();
}

void ResultFile::finish(const Results& results) {
  for (const ArraySchema& schema : array_schemas()) {
    if (offsets_.contains(schema.name)) {
      const std::vector<double>& values = results.arrays.at(schema.name);
      if (schema.is_count) {
        write<std::int64_t>(schema.name, 0,
                            std::vector<std::int64_t>(values.begin(), values.end()));
      } else {
        write<double>(schema.name, 0, values);
      }
    }
  }
  const std::vector<double> unobserved(simulation_.kept_paths, mp::not_a_number());
  for (std::size_t row = 0;
       !unobserved.empty() && row < simulation_.scenarios.rows * simulation_.columns.size();
       ++row) {
    const std::size_t column = row % simulation_.columns.size();
    for (std::size_t time = 0; !simulation_.columns[column].observed && time < simulation_.times();
         ++time) {
      write_trajectory({row / simulation_.columns.size(), column, time, 0, unobserved});
    }
  }
  if (simulation_.saves_state) {
    write<std::uint64_t>("state_checksum", 0, {&state_checksum_, 1});
  }
  record_progress();
  file_.publish();
}

}  // namespace manypaths
