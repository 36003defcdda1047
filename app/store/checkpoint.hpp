// How a result file keeps a run's progress.
#pragma once

#include "run/progress.hpp"
#include "stats/distribution.hpp"
#include "store/result_file.hpp"

namespace manypaths {

RecordSizes record_sizes(const Plan& plan);

// Leaves the batch states out if there is no room for them, and then returns false.
bool save_checkpoint(ResultFile& file, const Plan& plan, const Progress& progress);

// Returns nothing if the checkpoint is damaged. The plan must have its code.
std::optional<Progress> read_checkpoint(ResultFile& file, const Plan& plan);

// Fills in the results, and finishes the file if there is one. Only a shard keeps its histogram
// grids.
void conclude(Progress done, Results& results, ResultFile* file);

// What `conclude` has left in a whole file.
Progress read_conclusion(const StoredResult& stored);

// Reads a dataset of a whole file, into the sink if there is one, and returns its checksum. Refuses
// the file if its totals have another.
std::uint64_t read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathDataset& dataset, const PathSink& sink = {});

// Reads and checks all of the file's per-path datasets in that way.
PathChecksums read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathSink& sink = {});

}  // namespace manypaths
