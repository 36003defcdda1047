// Reads a result file through HDF5 itself, as a user's program would.
#pragma once

#include <string>
#include <vector>

#include "store/hdf5_handle.hpp"

namespace manypaths::test {

class ResultReader {
 public:
  explicit ResultReader(const std::string& file);

  [[nodiscard]] bool has(const std::string& dataset) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& dataset) const;
  [[nodiscard]] std::vector<std::string> labels(const std::string& dataset) const;
  [[nodiscard]] std::string text_attribute(const std::string& name) const;

  // One output of every path.
  [[nodiscard]] std::vector<double> final(const std::string& output,
                                          std::size_t scenario = 0) const;

  // Of the bits of every per-path result and statistic.
  [[nodiscard]] std::string hash() const;

 private:
  h5::Handle file_;
};

}  // namespace manypaths::test
