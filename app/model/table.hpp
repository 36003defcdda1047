// A curve, surface or field that the user has given.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/range.hpp"

namespace manypaths {

// A file's table of more values than this goes into a result as its path and hash. Any other table
// does so from the second count.
inline constexpr std::uint64_t max_copied_from_file = 1 << 20;
inline constexpr std::uint64_t max_copied_values = 1 << 25;

// Doubles or floats, which all copies of a table share.
class TableValues {
 public:
  TableValues() = default;
  explicit TableValues(std::vector<double> values);

  // Room that is still to be filled. Refuses, before any work, what is too large.
  TableValues(std::span<const std::size_t> shape, bool is_float, const std::string& what);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_float() const { return is_float_; }
  [[nodiscard]] std::size_t value_bytes() const { return is_float_ ? 4 : 8; }
  [[nodiscard]] void* data() const { return data_.get(); }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(data()), size_ * value_bytes()};
  }

  // Calls `use` with a span of the values in their own type.
  void visit(const auto& use) const {
    if (is_float_) {
      use(std::span(static_cast<float*>(data()), size_));
    } else {
      use(std::span(static_cast<double*>(data()), size_));
    }
  }

 private:
  std::shared_ptr<void> data_;
  std::size_t size_ = 0;
  bool is_float_ = false;
};

// The values stay in the order in which they came, and the strides put them in the model's.
struct InputTable {
  struct Axis {
    std::vector<double> nodes;  // rising
    std::int64_t stride = 0;
    double period = 0;
  };

  InputTable() = default;

  // The values go row by row. The nodes may fall. `survey` is still to be called.
  InputTable(std::vector<std::vector<double>> nodes, TableValues given);
  InputTable(std::vector<std::vector<double>> nodes, std::vector<double> given)
      : InputTable(std::move(nodes), TableValues(std::move(given))) {}

  std::vector<Axis> axes;
  TableValues values;       // none in a result that has only the path and the hash
  std::int64_t origin = 0;  // the place of the value at the first node of every axis
  std::string source;       // FILE:VARIABLE, if it came from a binary file

  double least = 0;
  double most = 0;
  std::uint64_t missing = 0;  // values that are not finite
  std::string hash;           // only of a table that is not copied into results

  // Gives an axis other nodes, in any order. The values are copied unless the nodes rise or fall.
  void set_nodes(std::size_t axis, std::vector<double> nodes);

  // Works out the last four members.
  void survey();

  [[nodiscard]] std::uint64_t size() const;

  // Returns the table with each value raised by a share of its size, or of the table's where it is
  // 0. The shares all differ, and lie between this one and half of it.
  [[nodiscard]] InputTable moved(double share) const;

  // Returns the table with this amount added at some nodes, which are counted row by row.
  [[nodiscard]] InputTable shifted(Range nodes, double amount) const;

  [[nodiscard]] bool is_copied() const { return hash.empty(); }

  // Row by row; and the same where one axis is held at a node.
  [[nodiscard]] std::vector<double> in_order() const;
  [[nodiscard]] std::vector<double> slice(std::size_t axis, std::size_t node) const;
};

struct NamedTable {
  std::string name;
  std::string help;
  std::vector<std::string> axes;
  InputTable table;
};

}  // namespace manypaths
