// Writes the result file, as docs/result-file.md describes it.
#pragma once

#include <chrono>
#include <filesystem>

#include "io/output_file.hpp"
#include "io/result_layout.hpp"
#include "stats/path_block.hpp"

namespace manypaths {

class ResultFile {
 public:
  // Lays out the whole file and claims its space, as FILE.partial. `results` gives the settings and
  // the arrays' sizes.
  ResultFile(const std::filesystem::path& name, bool replace, const Simulation& simulation,
             const Results& results);

  // Takes the run's next paths. Only their count matters if the run stores nothing of them.
  void append(const PathBlock& block);

  // May be called from any thread, before the paths are appended.
  void write_trajectory(const TrajectoryPiece& piece);

  // Writes the statistics, and gives the file its name.
  void finish(const Results& results);

 private:
  template <class Number>
  void write(const std::string& dataset, std::uint64_t first, std::span<const Number> values);
  void record_progress();

  const Simulation& simulation_;
  OutputFile file_;
  Offsets offsets_;
  std::uint64_t paths_written_ = 0;
  std::uint64_t state_checksum_ = 0;
  std::chrono::steady_clock::time_point last_record_ = std::chrono::steady_clock::now();
};

}  // namespace manypaths
