// Writes the result file, as docs/result-file.md describes it.
#pragma once

#include <map>
#include <optional>
#include <stop_token>

#include "store/output_file.hpp"
#include "store/path_data.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

// The most bytes of the two kinds of record that a file holds for the program itself.
struct RecordSizes {
  std::uint64_t totals;
  std::uint64_t checkpoint;  // room is claimed for this much; a larger one is tried
};

class ResultFile {
 public:
  // Lays out a draft and claims its space. `results` gives the settings and the arrays' sizes.
  ResultFile(OutputFile& file, const Results& results, RecordSizes sizes);

  // Goes on with the partial file that `file` has reopened.
  ResultFile(OutputFile& file, const StoredResult& partial, RecordSizes sizes);

  // A draft with this partial file's paths, for results whose records now have their lengths. This
  // object is of no use afterwards.
  [[nodiscard]] ResultFile redrafted(const Results& results, const std::stop_token& stop) const;

  // Any thread may call this.
  void write(const std::vector<DatasetSlice>& slices) const;

  // Replaces the checkpoint in one step, once all that was written is on the disk. The first
  // `paths_done` paths are finished.
  void save(std::string_view checkpoint, std::uint64_t paths_done);

  // Returns an empty string if no checkpoint was saved, and nothing if it is damaged.
  std::optional<std::string> last_checkpoint();

  // Writes the statistics, and gives the file its name.
  void finish(const Results& results, std::string_view totals);

 private:
  void find_datasets(const h5::Reader& reader, const Results& results);
  void find_area(std::uint64_t end);
  void follow_changes_by_others();
  void set_end_address(std::uint64_t end) const;
  void grow_area(std::uint64_t bytes);
  void write_record(std::uint64_t offset, std::string_view record) const;
  template <class Numbers>
  void write_numbers(const std::string& dataset, const Numbers& values) const;

  OutputFile& file_;
  RecordSizes sizes_;
  std::uint64_t paths_ = 0;
  std::map<std::string, std::uint64_t> offsets_;
  std::map<std::string, PathDataset> path_datasets_;

  // Checkpoints lie behind all of HDF5's objects. Until the run ends, the file's end address covers
  // them, so that they survive if a user opens the file for writing.
  Range area_;
  Range checkpoint_;  // the bytes of the last one, counted from the area's start
};

// What `finish` was given.
std::string read_totals(const StoredResult& stored);

}  // namespace manypaths
