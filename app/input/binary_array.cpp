#include "input/binary_array.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

FileKind kind_of(const std::filesystem::path& file) {
  std::error_code absent;
  std::string start(6, ' ');
  if (std::filesystem::is_regular_file(file, absent)) {
    std::ifstream(file).read(start.data(), std::ssize(start));
  }
  if (start.starts_with("PK\3\4") && file.extension() == ".npz") {
    refuse("{} is an archive of arrays; save the one that is meant with numpy.save",
           quote(file.string()));
  }
  const bool is_classic = start.starts_with("CDF") && start[3] >= 1 && start[3] <= 5;
  return start == "\x93NUMPY"                         ? FileKind::npy
         : is_classic || start.starts_with("\x89HDF") ? FileKind::netcdf
                                                      : FileKind::text;
}

InputTable BinaryArray::as_table() const {
  std::vector<std::vector<double>> nodes;
  for (const std::size_t length : shape) {
    std::vector<double>& counting = nodes.emplace_back(length);
    std::iota(counting.begin(), counting.end(), 0);
  }
  InputTable table(std::move(nodes), values);
  if (is_transposed) {
    std::ranges::reverse(table.axes);
  }
  return table;
}

void check_nodes(const std::vector<double>& nodes, const std::string& what) {
  if (!std::ranges::all_of(nodes, [](double node) { return std::isfinite(node); })) {
    refuse("{} has a node that is missing or not finite", what);
  }
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    if (nodes[i] == nodes[i - 1] || (nodes[i] > nodes[i - 1]) != (nodes[1] > nodes[0])) {
      refuse(
          "the nodes of {} must rise or fall throughout, but {} follows {}; sort them, and drop "
          "repeats",
          what, nodes[i], nodes[i - 1]);
    }
  }
}

}  // namespace manypaths
