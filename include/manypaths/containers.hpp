// A small vector and map that can live in a path's state: MP_STATE((queue, mp::Vector<Real, 8>)).
//
// Every access visits all slots with constant indices, so a small container stays in registers.
// One of more than 32 slots lives in memory, is indexed directly, and never touches its empty
// slots. A new one is empty. Misuse (overflow, or an index out of range in a change) leaves the
// size NaN for good, and every later read gives NaN, which fails the path.
#pragma once

#include <manypaths/abi.h>

#include <manypaths/math/basic.hpp>

namespace mp {

template <class Real, int Capacity>
class Vector {
 public:
  static constexpr mp_field mp_members[] = {{"size", 0, {1, 1}}, {"items", 1, {Capacity, 1}}};

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): a long list's empty slots hold
  // anything.
  MP_FN Vector() : size_(0) { clear(); }

#ifdef __CUDA_ARCH__
  // nvcc returns a struct that is trivial to copy number by number, empty slots and all.
  Vector(const Vector&)
    requires(Capacity <= MP_SHORT_LIST_SLOTS)
  = default;
  MP_FN Vector(const Vector& other)
    requires(Capacity > MP_SHORT_LIST_SLOTS)
      : size_(other.size_) {
    for (int i = 0; i < mp_held(); ++i) {
      items_[i] = other.items_[i];
    }
  }
  Vector& operator=(const Vector&) = default;
#endif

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
    if constexpr (is_small) {
      MP_UNROLL
      for (int i = Capacity - 1; i >= 0; --i) {
        found =
            detail::select(detail::select(i < size_, items_[i], not_a_number()) == value, i, found);
      }
    } else {
      for (int i = 0; i < mp_held(); ++i) {
        if (items_[i] == value) {
          return i;
        }
      }
    }
    return found;
  }

  MP_FN void set(Real index, Real value) {
    visit_slot(index, [&](int i) { items_[i] = detail::select(index == i, value, items_[i]); });
    require_index(index);
  }

  MP_FN void push_back(Real value) {
    if constexpr (is_small) {
      size_ = detail::select(size_ < Capacity, size_ + 1, not_a_number());
      set(size_ - 1, value);
    } else if (size_ >= 0 && size_ < Capacity) {
      const Real longer = size_ + 1;
      items_[static_cast<int>(size_)] = value;
      size_ = longer;
    } else {
      size_ = not_a_number();
    }
  }

  // Removes an item, closes the gap, and returns the item.
  MP_FN Real erase(Real index) {
    const Real removed = (*this)[index];
    require_index(index);
    if constexpr (is_small) {
      MP_UNROLL
      for (int i = 0; i + 1 < Capacity; ++i) {
        items_[i] = detail::select(index <= i, items_[i + 1], items_[i]);
      }
      items_[Capacity - 1] = 0;
    } else {
      for (int i = index > 0 ? static_cast<int>(index) : 0; i + 1 < mp_held(); ++i) {
        items_[i] = items_[i + 1];
      }
    }
    size_ -= 1;
    return removed;
  }

  MP_FN Real pop_back() {
    if constexpr (is_small) {
      const Real removed = (*this)[size_ - 1];
      set(size_ - 1, 0);
      size_ = detail::select(size_ > 0, size_ - 1, not_a_number());
      return removed;
    } else if (size_ >= 1 && size_ <= Capacity) {
      size_ -= 1;
      return items_[static_cast<int>(size_)];
    } else {
      return size_ = not_a_number();
    }
  }

  MP_FN Real pop_front() { return erase(0); }

  MP_FN void clear() {
    if constexpr (is_small) {
      visit_slot(0, [&](int i) { items_[i] = 0; });
    }
    size_ *= 0;
  }

  // The rest is for the SDK.
  static constexpr int mp_capacity = Capacity;
  static constexpr bool mp_has_long_list = Capacity > MP_SHORT_LIST_SLOTS;
  MP_FN void mp_visit_lists(const auto& visit) const { visit(*this); }
  [[nodiscard]] MP_FN const Real* mp_items() const { return items_; }
  [[nodiscard]] MP_FN int mp_held() const {
    return size_ > Capacity ? Capacity : size_ > 0 ? static_cast<int>(size_) : 0;
  }

 private:
  static constexpr bool is_small = !mp_has_long_list;

  // Visits the slot at this index, if there is one, and in a small list all the others too.
  MP_FN void visit_slot(Real index, const auto& visit) const {
    if constexpr (is_small) {
      MP_UNROLL
      for (int i = 0; i < Capacity; ++i) {
        visit(i);
      }
    } else if (index >= 0 && index < size_ && index < Capacity) {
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

  // NOLINTNEXTLINE(modernize-use-equals-default): with that, Map{} would clear every slot.
  MP_FN Map() {}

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

  static constexpr bool mp_has_long_list = Vector<Real, Capacity>::mp_has_long_list;
  MP_FN void mp_visit_lists(const auto& visit) const {
    visit(keys_);
    visit(values_);
  }

 private:
  Vector<Real, Capacity> keys_;
  Vector<Real, Capacity> values_;
};

}  // namespace mp
