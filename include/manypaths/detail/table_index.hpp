// Builds the index that table_layout.hpp describes.
#pragma once

#include <bit>
#include <cstring>
#include <manypaths/detail/table_layout.hpp>
#include <vector>

namespace mp::detail {

template <class Scalar>
class TableIndex {
 public:
  // The index will follow the tables' `length` doubles. In float32 it has a rounded copy of them.
  TableIndex(const double* tables, std::uint64_t length, int table_count)
      : start_(length * sizeof(double)) {
    std::vector<TableLayout<Scalar>> layouts;
    int widest = 0;
    for (int table = 0; table < table_count; ++table) {
      layouts.push_back(plain_layout<Scalar>(table, [&](int i) { return tables[i]; }));
      widest = widest > layouts.back().axes[1].count ? widest : layouts.back().axes[1].count;
    }
    add(0.0);
    const int moved_by = is_single<Scalar> ? next_offset<Scalar>() : 0;
    for (std::uint64_t i = 0; i < (is_single<Scalar> ? length : 0); ++i) {
      add(Scalar(tables[i]));
    }
    bytes_.resize(bytes_.size() + (widest + 1) * sizeof(Scalar));
    bool all_tame = true;
    for (std::uint64_t i = 0; i < length; ++i) {
      all_tame &= to_bits(tables[i]) == 0 || (abs(tables[i]) > 1e-200 && abs(tables[i]) < 1e200);
    }
    for (int table = 0; table < table_count; ++table) {
      TableLayout<Scalar>& layout = layouts[table];
      layout.is_guided = true;
      layout.is_tame = all_tame || is_single<Scalar>;
      for (AxisLayout<Scalar>& axis : layout.axes) {
        const std::vector<Scalar> nodes(tables + axis.nodes, tables + axis.nodes + axis.count);
        layout.is_tame &= add_cells(nodes, axis);
        layout.is_guided &= add_guide(nodes, axis);
        axis.nodes += moved_by;
      }
      layout.values += moved_by;
      layout.is_tame &= layout.is_guided;
      searched_ |= std::uint64_t{!layout.is_guided} << (table < 63 ? table : 63);
    }
    const double layouts_offset = next_offset<double>() - static_cast<double>(length);
    std::memcpy(bytes_.data(), &layouts_offset, sizeof layouts_offset);
    for (const TableLayout<Scalar>& layout : layouts) {
      add(layout);
    }
    next_offset<double>();
  }

  // As mp_table_index.build.
  std::uint64_t write(double* index, std::uint64_t* searched) const {
    if (index != nullptr) {
      std::memcpy(index, bytes_.data(), bytes_.size());
    }
    *searched = searched_;
    return bytes_.size() / sizeof(double);
  }

 private:
  template <class Item>
  void add(const Item& item) {
    bytes_.resize(bytes_.size() + sizeof item);
    std::memcpy(&bytes_[bytes_.size() - sizeof item], &item, sizeof item);
  }

  // Pads the index up to the place of a next item, and gives its offset.
  template <class Item>
  int next_offset() {
    const std::size_t offset = (start_ + bytes_.size() + sizeof(Item) - 1) / sizeof(Item);
    bytes_.resize(offset * sizeof(Item) - start_);
    return static_cast<int>(offset);
  }

  // False if a cell of doubles is so narrow or so wide that its inverse does not serve.
  bool add_cells(const std::vector<Scalar>& nodes, AxisLayout<Scalar>& axis) {
    using Cell = IndexedCell<Scalar>;
    axis.cells = next_offset<Cell>();
    add(Cell{is_single<Scalar> ? nodes[0] : Scalar(-1e300), 0, 0, nodes[0]});
    bool is_tame = true;
    for (std::size_t i = 0; i + 1 < nodes.size(); ++i) {
      const Scalar width = nodes[i + 1] - nodes[i];
      is_tame &= is_single<Scalar> || (width > 1e-100 && width < 1e100);
      add(Cell{nodes[i], 1 / max(width, is_single<Scalar> ? 0x1p-126 : 0), width, nodes[i + 1]});
    }
    add(Cell{nodes.back(), 0, 0, infinity});
    return is_tame;
  }

  struct Buckets {
    Scalar origin;
    int key_shift;
    int count;

    [[nodiscard]] int key(Scalar x) const { return bucket_key(x - origin) >> key_shift; }
  };

  // The widest buckets from this origin that part the nodes. Their count is 0 if none do.
  static Buckets fit_buckets(const std::vector<Scalar>& nodes, Scalar origin) {
    Buckets buckets{origin, 30, 0};
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      const auto differing = static_cast<std::uint32_t>(bucket_key(nodes[i] - origin) ^
                                                        bucket_key(nodes[i - 1] - origin));
      const int shift = static_cast<int>(std::bit_width(differing)) - 1;
      buckets.key_shift = shift < buckets.key_shift ? shift : buckets.key_shift;
    }
    if (buckets.key_shift >= 0 && is_finite(nodes.back() - origin)) {
      buckets.count = buckets.key(nodes.back()) - buckets.key(nodes[0]) + 1;
    }
    return buckets;
  }

  // Tries origins from far to near, and keeps the one that needs the fewest buckets. False if even
  // that needs too many.
  bool add_guide(const std::vector<Scalar>& nodes, AxisLayout<Scalar>& axis) {
    const int too_many = 65536 + 4 * axis.count;
    Buckets best{0, 0, too_many};
    Scalar distance = nodes.back() - nodes[0];
    for (int tries = 0; tries < 24; ++tries, distance /= 16) {
      const Buckets trial = fit_buckets(nodes, nodes[0] - distance);
      best = trial.count > 0 && trial.count < best.count ? trial : best;
    }
    if (best.count == too_many) {
      return false;
    }
    axis.origin = best.origin;
    axis.key_shift = best.key_shift;
    axis.first_entry = next_offset<GuideEntry<Scalar>>();
    axis.last_entry = axis.first_entry + best.count - 1;
    axis.key_to_entry = axis.first_entry - best.key(nodes[0]);
    for (int entry = axis.first_entry, rank = 0; entry <= axis.last_entry; ++entry) {
      const bool has_node = best.key(nodes[rank]) + axis.key_to_entry == entry;
      add(GuideEntry<Scalar>{has_node ? nodes[rank] : Scalar(not_a_number()), rank});
      rank += has_node ? 1 : 0;
    }
    return true;
  }

  std::size_t start_;
  std::vector<unsigned char> bytes_;
  std::uint64_t searched_ = 0;
};

}  // namespace mp::detail
