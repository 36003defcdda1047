// A result file, opened for reading.
#pragma once

#include <filesystem>

#include "stats/results.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {

// Refuses a foreign file, or one of a later major version.
void check_format(const h5::Reader& reader);

std::vector<NamedValues> read_parameters(const h5::Reader& reader, std::size_t scenarios);

// Refuses a file that is foreign, damaged or of a later major version.
class StoredResult {
 public:
  explicit StoredResult(const std::filesystem::path& file);

  [[nodiscard]] const h5::Reader& reader() const { return reader_; }
  [[nodiscard]] const Results& results() const { return results_; }

  // A partial file has fewer than all, and no statistics.
  [[nodiscard]] std::uint64_t paths_done() const { return paths_done_; }
  [[nodiscard]] bool is_whole() const { return paths_done_ == results_.paths(); }

  // Refuses one that does not have the recorded hash.
  [[nodiscard]] const std::string& model_source() const;

  // Refuses a partial file, saying how far it got.
  void require_whole() const;

 private:
  void read_plan();
  void read_arrays();
  void read_scenarios();
  void read_inputs();
  void read_additions();

  h5::Reader reader_;
  Results results_;
  std::uint64_t paths_done_ = 0;
};

}  // namespace manypaths
