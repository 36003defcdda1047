// How far a run has got, and how a result file keeps that.
#pragma once

#include "stats/distribution.hpp"
#include "store/batch_state.hpp"
#include "store/result_file.hpp"

namespace manypaths {

// Consecutive paths of a multilevel run that are of one level. They start where the last ones end.
struct LevelSpan {
  std::uint64_t end;
  std::uint64_t step_level;

  static auto fields(auto& self) { return std::tie(self.end, self.step_level); }
};

inline constexpr std::size_t most_level_spans = 1024;

struct Checkpoint {
  Totals totals;
  std::vector<HistogramGrid> grids;   // once the pilot has run
  std::vector<BatchState> in_flight;  // that have begun, as they were last seen
  double simulate_seconds = 0;
  double wall_seconds = 0;
  std::vector<LevelSpan> level_spans{};  // that have been chosen so far

  [[nodiscard]] std::uint64_t path_steps() const;
  [[nodiscard]] std::uint64_t largest_in_flight() const;

  // Of the path at this position; 0 unless it lies in a span.
  [[nodiscard]] std::uint64_t step_level_at(std::uint64_t position) const;
};

// What is computed for a design: itself, or less of it while it searches for its count of paths.
// A file's size is known only after the search, so that stores nothing of single paths, and if the
// file is to hold them, the count is run again.
Design as_computed(Design design);

RecordSizes record_sizes(const Design& design);

// Leaves the batch states out if there is no room for them, and then returns false.
bool save_checkpoint(ResultFile& file, const Design& design, const Checkpoint& checkpoint);

// Nothing if it is damaged.
std::optional<Checkpoint> read_checkpoint(ResultFile& file, const Design& design);

// Fills in the results, and finishes the file if there is one. Only a shard keeps its histogram
// grids.
void conclude(Checkpoint done, Results& results, ResultFile* file);

// What `conclude` has left in a whole file.
Checkpoint read_conclusion(const StoredResult& stored);

// Reads a dataset of a whole file, into the sink if there is one, and returns its checksum. Refuses
// the file if its totals have another.
std::uint64_t read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathDataset& dataset, const PathSink& sink = {});

// The same for all of its per-path datasets.
PathChecksums read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathSink& sink = {});

}  // namespace manypaths
