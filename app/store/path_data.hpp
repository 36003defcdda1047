// The datasets of a result file that have an entry for each path, and pieces of them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "stats/path_block.hpp"
#include "stats/path_checksums.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {

// Its last axis runs along `paths`. A row is one place in the other axes.
struct PathDataset {
  std::string name;
  PathArray array;
  h5::Type type;
  std::vector<std::string> axes;
  h5::Shape leading;  // the lengths of all axes but the last
  Range paths;
  const char* description;

  [[nodiscard]] bool is_initial() const { return array >= PathArray::initial_state; }
  [[nodiscard]] std::uint64_t rows() const;
  [[nodiscard]] h5::Shape place_of(std::uint64_t row) const;
};

std::vector<PathDataset> path_datasets(const Plan& plan);

// The columns of a record's table, in the order of a RowBlock's. Their `paths` are its rows.
std::vector<PathDataset> record_datasets(const Plan& plan, std::size_t record);

// Lists the datasets of the paths, and then those of all records.
std::vector<PathDataset> all_datasets(const Plan& plan);

// Part of a row, as the file holds it.
struct DatasetSlice {
  std::string dataset;
  std::uint64_t row = 0;
  std::uint64_t first = 0;  // position in the run
  std::string_view bytes;

  static auto fields(auto& self) {
    return std::tie(self.dataset, self.row, self.first, self.bytes);
  }
};

// Takes slices, from any thread.
using PathSink = std::function<void(const std::vector<DatasetSlice>&)>;

// These point into their sources.
std::vector<DatasetSlice> slices_of(const Plan& plan, const PathBlock& block);
DatasetSlice slice_of(const Plan& plan, const TrajectoryPiece& piece);

// Reads a whole dataset and returns its checksum. If there is a sink, the data goes to it.
std::uint64_t read_stored_paths(const h5::Reader& reader, const PathDataset& dataset,
                                const PathSink& sink = {});

// Sends what does not come from running: the initial states, and NaN for the trajectories of
// outputs that are not observed. Returns their checksums.
PathChecksums send_given_paths(const Plan& plan, const PathSink& sink);

}  // namespace manypaths
