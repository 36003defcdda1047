#pragma once

#include <algorithm>
#include <vector>

#include "model/plugin.hpp"

namespace manypaths {

// The rows of a state that hold something: all but the empty slots of its long lists.
class HeldRows {
 public:
  explicit HeldRows(const Plugin& plugin)
      : rows_(plugin.state_rows()), width_(plugin.doubles_per_number()) {
    for (const ListSize& list : list_sizes(plugin.state())) {
      if (list.capacity > MP_SHORT_LIST_SLOTS) {
        lists_.push_back({list.offset * width_, list.capacity});
      }
    }
  }

  [[nodiscard]] bool has_long_list() const { return !lists_.empty(); }

  // The rows that a state has even with its long lists empty.
  [[nodiscard]] std::size_t fixed_rows() const {
    std::size_t rows = rows_;
    for (const List& list : lists_) {
      rows -= list.capacity * width_;
    }
    return rows;
  }

  // Calls visit(row) in order. It reads a list's size only after visiting the size's row, so
  // `visit` may be loading `state`.
  template <class Number>
  void for_each(const Number* state, const auto& visit) const {
    std::size_t row = 0;
    const auto go_on_to = [&](std::size_t end) {
      for (; row < end; ++row) {
        visit(row);
      }
    };
    for (const List& list : lists_) {
      const std::size_t items = list.size_row + width_;
      go_on_to(items);
      const Number size = state[list.size_row];
      go_on_to(items +
               width_ * (size > 0 ? std::min(static_cast<std::size_t>(size), list.capacity) : 0));
      row = items + width_ * list.capacity;
    }
    go_on_to(rows_);
  }

 private:
  struct List {
    std::size_t size_row;
    std::size_t capacity;
  };

  std::size_t rows_;
  std::size_t width_;
  std::vector<List> lists_;
};

}  // namespace manypaths
