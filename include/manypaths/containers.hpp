// A small vector and map that can live in a path's state: MP_STATE((queue, mp::Vector<Real, 8>)).
//
// Every access visits all slots with constant indices, so a small container stays in registers.
// One of more than 32 slots lives in memory, and is indexed directly.
// Value-initialised ones are empty. Misuse (overflow, or an index out of range in a change) leaves
// the size NaN for good, and every later read gives NaN, which fails the path.
#pragma once

#include <manypaths/abi.h>

#include <manypaths/math/basic.hpp>

namespace mp {

template <class Real, int Capacity>
class Vector {
 public:
  static constexpr mp_field mp_members[] = {{"size", 0, {1, 1}}, {"items", 1, {Capacity, 1}}};

  [[nodiscard]] MP_FN Real size() const { return size_; }
  [[nodiscard]] MP_FN bool empty() const { return size_ == 0; }
  [[nodiscard]] MP_FN bool full() const { return size_ == Capacity; }

  // NaN beyond the size.
  [[nodiscard]] MP_FN Real operator[](Real index) const {
    Real found = not_a_number();
    visit_slot(index, [&](int i) { found = detail::select(index == i, items_[i], found); });
    return detail::select(index < size_, found, not_a_number());
  }

  // The first index that holds `value`, or -1.
  [[nodiscard]] MP_FN Real find(Real value) const {
    Real found = -1;
    visit_slots([&](int from_end) {
      const int i = Capacity - 1 - from_end;
      found =
          detail::select(detail::select(i < size_, items_[i], not_a_number()) == value, i, found);
    });
    return found;
  }

  MP_FN void set(Real index, Real value) {
    visit_slot(index, [&](int i) { items_[i] = detail::select(index == i, value, items_[i]); });
    require_index(index);
  }

  MP_FN void push_back(Real value) {
    size_ = detail::select(size_ < Capacity, size_ + 1, not_a_number());
    set(size_ - 1, value);
  }

  // Removes an item, closes the gap, and returns the item.
  MP_FN Real erase(Real index) {
    const Real removed = (*this)[index];
    require_index(index);
    visit_slots([&](int i) {
      if (i + 1 < Capacity) {
        items_[i] = detail::select(index <= i, items_[i + 1], items_[i]);
      }
    });
    items_[Capacity - 1] = 0;
    size_ -= 1;
    return removed;
  }

  MP_FN Real pop_back() { return erase(size_ - 1); }
  MP_FN Real pop_front() { return erase(0); }

  MP_FN void clear() {
    visit_slots([&](int i) { items_[i] = 0; });
    size_ *= 0;
  }

  // For the SDK: calls visit(slot, whether it is empty) for each slot.
  MP_FN void mp_visit_slots(const auto& visit) const {
    visit_slots([&](int i) { visit(items_[i], size_ <= i); });
  }

 private:
  // Unrolling a long list's loops would keep the compilers busy for minutes.
  static constexpr bool is_small = Capacity <= 32;

  MP_FN static void visit_slots(const auto& visit) {
    if constexpr (is_small) {
      MP_UNROLL
      for (int i = 0; i < Capacity; ++i) {
        visit(i);
      }
    } else {
      for (int i = 0; i < Capacity; ++i) {
        visit(i);
      }
    }
  }

  // Visits the slot at this index, if there is one, and in a small list all the others too.
  MP_FN static void visit_slot(Real index, const auto& visit) {
    if constexpr (is_small) {
      visit_slots(visit);
    } else if (index >= 0 && index < Capacity) {
      visit(static_cast<int>(index));
    }
  }

  MP_FN void require_index(Real index) {
    const Real whole = detail::select(floor(abs(index)) == index, index, not_a_number());
    size_ = detail::select(whole < size_, size_, not_a_number());
  }

  Real size_;
  Real items_[Capacity];
};

// Keys are numbers, and entries stay in the order in which they came.
template <class Real, int Capacity>
class Map {
 public:
  static constexpr mp_field mp_members[] = {{"size", 0, {1, 1}},
                                            {"keys", 1, {Capacity, 1}},
                                            {"value_count", 0, {1, 1}},
                                            {"values", 1, {Capacity, 1}}};

  [[nodiscard]] MP_FN Real size() const { return keys_.size(); }
  [[nodiscard]] MP_FN bool empty() const { return keys_.empty(); }
  [[nodiscard]] MP_FN bool full() const { return keys_.full(); }
  [[nodiscard]] MP_FN bool contains(Real key) const { return keys_.find(key) >= 0; }
  [[nodiscard]] MP_FN const Vector<Real, Capacity>& keys() const { return keys_; }
  [[nodiscard]] MP_FN const Vector<Real, Capacity>& values() const { return values_; }

  [[nodiscard]] MP_FN Real get(Real key, Real if_absent = 0) const {
    const Real index = keys_.find(key);
    return detail::select(index >= 0, values_[index], if_absent + 0 * size());
  }

  MP_FN void set(Real key, Real value) {
    const Real index = keys_.find(key);
    if (index >= 0) {
      values_.set(index, value);
    } else {
      keys_.push_back(key);
      values_.push_back(value);
    }
  }

  // An absent key is left so.
  MP_FN void erase(Real key) {
    if (const Real index = keys_.find(key); index >= 0) {
      keys_.erase(index);
      values_.erase(index);
    }
  }

  MP_FN void clear() {
    keys_.clear();
    values_.clear();
  }

  MP_FN void mp_visit_slots(const auto& visit) const {
    keys_.mp_visit_slots(visit);
    values_.mp_visit_slots(visit);
  }

 private:
  Vector<Real, Capacity> keys_;
  Vector<Real, Capacity> values_;
};

}  // namespace mp
