// The result file, as docs/result-file.md describes it.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "io/output_file.hpp"
#include "plugin/simulation.hpp"
#include "stats/summary.hpp"
#include "stats/tally.hpp"

namespace manypaths {

// Where and how a run was made.
struct Provenance {
  std::string command_line;
  std::string backend;
  std::string device;
};

// Consecutive paths' results, in host memory.
struct PathBlock {
  std::uint64_t count;
  std::span<const double* const> columns;
  const std::uint8_t* status;
  const std::int64_t* steps_taken;
};

class ResultFile {
 public:
  // Lays out the whole file and claims its space, as FILE.partial.
  ResultFile(const std::filesystem::path& name, bool replace, const Simulation& simulation,
             const Provenance& provenance);

  // Takes the run's next paths. Only their count matters if the run does not store paths.
  void append(const PathBlock& block);

  // Writes the statistics, and gives the file its name.
  void finish(const Tally& tally, std::span<const Summary> summaries);

 private:
  template <class Number>
  void write(const std::string& dataset, std::uint64_t first, std::span<const Number> values);
  void record_progress();

  const Simulation& simulation_;
  OutputFile file_;
  std::map<std::string, std::uint64_t> offsets_;
  std::uint64_t paths_written_ = 0;
  std::chrono::steady_clock::time_point last_record_ = std::chrono::steady_clock::now();
};

}  // namespace manypaths
