#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace manypaths {

// Text in aligned columns.
class Table {
 public:
  // An 'l' or an 'r' for each column.
  explicit Table(std::string alignments) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] std::string format(std::string_view indent = "") const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace manypaths
