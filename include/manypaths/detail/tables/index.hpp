// Builds the index that tables/layout.hpp describes.
#pragma once

#include <manypaths/abi.h>

#include <bit>
#include <cstring>
#include <manypaths/detail/model/clock.hpp>
#include <manypaths/detail/tables/interpolation.hpp>
#include <span>
#include <vector>

namespace mp::detail {

struct TableShape {
  int axis_count;
  int time_axis;  // or -1
};

template <class Scalar>
class TableIndex {
 public:
  // The index will follow the tables. In float32 it has a rounded copy of them.
  TableIndex(std::span<const double> tables, const std::vector<TableShape>& shapes,
             const mp_job* gpu_job)
      : start_(tables.size_bytes()) {
    const std::size_t length = tables.size();
    const auto table_count = static_cast<int>(shapes.size());
    std::vector<TableLayout<Scalar>> layouts;
    int widest = 0;
    for (int table = 0; table < table_count; ++table) {
      layouts.push_back(plain_layout<Scalar>(table, tables.data()));
      widest = widest > layouts.back().axes[1].count ? widest : layouts.back().axes[1].count;
    }
    add(0.0);
    const int moved_by = is_single<Scalar> ? next_offset<Scalar>() : 0;
    for (std::uint64_t i = 0; i < (is_single<Scalar> ? length : 0); ++i) {
      add(Scalar(tables[i]));
    }
    bytes_.resize(bytes_.size() + (widest + 1) * sizeof(Scalar));
    bool all_moderate = true;
    for (std::uint64_t i = 0; i < length; ++i) {
      all_moderate &=
          to_bits(tables[i]) == 0 || (abs(tables[i]) > 1e-200 && abs(tables[i]) < 1e200);
    }
    for (int table = 0; table < table_count; ++table) {
      TableLayout<Scalar>& layout = layouts[table];
      layout.is_guided = true;
      layout.has_gpu_index = gpu_job != nullptr && (all_moderate || is_single<Scalar>);
      for (AxisLayout<Scalar>& axis : layout.axes) {
        const std::vector<Scalar> nodes(&tables[axis.nodes], &tables[axis.nodes] + axis.count);
        layout.has_gpu_index &= add_cells(nodes, axis);
        layout.is_guided &= add_guide(nodes, axis);
        axis.nodes += moved_by;
      }
      layout.has_gpu_index &= layout.is_guided;
      layout.has_gpu_index = layout.has_gpu_index &&
                             add_segments(tables, shapes[table].axis_count == 2, layout) &&
                             add_time_places(tables, plain_layout<Scalar>(table, tables.data()),
                                             shapes[table], *gpu_job, layout);
      layout.values += moved_by;
      searched_ |= std::uint64_t{!layout.is_guided} << (table < 63 ? table : 63);
    }
    const double layouts_offset = next_offset<double>() - static_cast<double>(length);
    std::memcpy(bytes_.data(), &layouts_offset, sizeof layouts_offset);
    for (const TableLayout<Scalar>& layout : layouts) {
      add(layout);
    }
    next_offset<double>();
  }

  // Follows the contract of mp_table_index.build.
  std::uint64_t write(double* index, std::uint64_t* searched) const {
    if (index != nullptr) {
      std::memcpy(index, bytes_.data(), bytes_.size());
    }
    *searched = searched_;
    return bytes_.size() / sizeof(double);
  }

 private:
  static constexpr int max_items = 1 << 22;  // of segments or time places in a table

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

  // Adds an axis's cells. Returns false if a cell of doubles is so narrow or so wide that its
  // inverse cannot replace a division.
  bool add_cells(const std::vector<Scalar>& nodes, AxisLayout<Scalar>& axis) {
    using Cell = IndexedCell<Scalar>;
    axis.cells = next_offset<Cell>();
    add(Cell{is_single<Scalar> ? nodes[0] : Scalar(-1e300), 0});
    bool is_moderate = true;
    for (std::size_t i = 0; i + 1 < nodes.size(); ++i) {
      const Scalar width = nodes[i + 1] - nodes[i];
      is_moderate &= is_single<Scalar> || (width > 1e-100 && width < 1e100);
      add(Cell{nodes[i], inverse_of(width)});
    }
    add(Cell{nodes.back(), 0});
    add(Cell{nodes.back(), 0});
    return is_moderate;
  }

  // Adds the GPU's copy of the values. As in interpolation.hpp, the last cells reach into the
  // finite numbers that follow them. Returns false if the table is too large to copy.
  bool add_segments(std::span<const double> tables, bool is_surface, TableLayout<Scalar>& layout) {
    const int rows = is_surface ? layout.axes[0].count : 1;
    const int columns = layout.axes[is_surface ? 1 : 0].count;
    if (std::int64_t{rows} * columns > max_items) {
      return false;
    }
    layout.segments = next_offset<Segment<Scalar>>();
    layout.pitch = columns + 1;
    const auto value = [&](std::size_t at) { return Scalar(at < tables.size() ? tables[at] : 0); };
    const auto low = [](int rank) { return rank > 0 ? rank - 1 : 0; };
    for (int row = 0; row < (is_surface ? rows + 2 : 1); ++row) {
      for (int rank = 0; rank <= columns; ++rank) {
        Segment<Scalar> segment{};
        for (int i = 0; i < segment.row_count; ++i) {
          const int at = layout.values + low(row + i) * columns + low(rank);
          segment.rows[i] = {value(at), value(at + 1) - value(at)};
        }
        add(segment);
      }
    }
    return true;
  }

  // Adds each step's place on the time axis. The shares are those of `bracket`, except that a share
  // of 1 becomes 0 in the next cell. Returns false if there are too many steps.
  bool add_time_places(std::span<const double> tables, const TableLayout<Scalar>& plain,
                       TableShape shape, const mp_job& job, TableLayout<Scalar>& layout) {
    if (shape.time_axis < 0 || job.last_step > max_items) {
      return shape.time_axis < 0;
    }
    const AxisLayout<Scalar>& axis = plain.axes[shape.time_axis];
    const auto node = [&](int i) { return Scalar(tables[axis.nodes + i]); };
    layout.time_places = next_offset<TimePlace<Scalar>>();
    int rank = 1;
    const mp_segment even = endless_segment(job.dt);
    const mp_segment* segment = job.calendar.segments != nullptr ? job.calendar.segments : &even;
    for (std::uint32_t step = 0; step < job.last_step; ++step) {
      segment += step == segment->end_step ? 1 : 0;
      const Scalar time = held_inside(axis, TimeSegment<Scalar>(*segment, nullptr).time_of(step));
      while (rank < axis.count && node(rank) <= time) {
        ++rank;
      }
      Scalar share = 0;
      if (rank < axis.count) {
        const Scalar width = node(rank) - node(rank - 1);
        const Scalar distance = time - node(rank - 1);
        share = is_single<Scalar> ? distance * inverse_of(width) : distance / width;
      }
      const bool moves_on = !is_single<Scalar> && share == 1;
      add(TimePlace<Scalar>{
          moves_on ? Scalar(0) : share,
          layout.offset(shape.time_axis, shape.axis_count, rank + (moves_on ? 1 : 0))});
    }
    return true;
  }

  static Scalar inverse_of(Scalar width) {
    return 1 / max(width, is_single<Scalar> ? 0x1p-126 : 0);
  }

  struct Buckets {
    Scalar origin;
    int key_shift;
    int count;

    [[nodiscard]] int key(Scalar x) const { return bucket_key(x - origin) >> key_shift; }
  };

  // Returns the widest buckets from this origin that separate the nodes. Their count is 0 if none
  // do.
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

  // Tries origins from far to near, and keeps the one that needs the fewest buckets. Returns false
  // if even that needs too many.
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
      const std::int64_t key = is_single<Scalar> ? 0 : bucket_key(nodes[rank] - axis.origin);
      add(GuideEntry<Scalar>{static_cast<Rank<Scalar>>(key << 32 | rank), nodes[rank]});
      rank += best.key(nodes[rank]) + axis.key_to_entry == entry ? 1 : 0;
    }
    return true;
  }

  std::size_t start_;
  std::vector<unsigned char> bytes_;
  std::uint64_t searched_ = 0;
};

}  // namespace mp::detail
