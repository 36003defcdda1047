#include "input/labelled_matrix.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"

namespace manypaths {

bool align_columns(std::vector<std::vector<double>>& rows,
                   const std::vector<std::string>& row_labels,
                   const std::vector<std::string>& column_labels, const std::string& what,
                   Diagnostics& notes) {
  if (row_labels == column_labels || !std::ranges::is_permutation(row_labels, column_labels)) {
    return false;
  }
  std::map<std::string, std::size_t> columns;
  for (const std::string& label : column_labels) {
    if (!columns.emplace(label, columns.size()).second) {
      refuse("{} has its rows and columns in different orders, and {} twice; put both in one order",
             what, quote(label));
    }
  }
  for (std::vector<double>& row : rows) {
    const std::vector<double> given = row;
    std::ranges::transform(row_labels, row.begin(),
                           [&](const std::string& label) { return given.at(columns.at(label)); });
  }
  notes.note("aligned_columns", fmt::format("{}: put the columns in the order of the rows, {}",
                                            what, first_few(row_labels)));
  return true;
}

}  // namespace manypaths
