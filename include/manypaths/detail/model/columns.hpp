// The numbers of a path's State or Outputs, and their column in a [number][path] array.
#pragma once

#include <manypaths/detail/model/traits.hpp>

namespace mp::detail {

// Calls visit(i) for each number, with constant indices if there are few enough for registers.
template <class Fields>
MP_FN void for_each_number(const auto& visit) {
  if constexpr (number_count<Fields> <= max_register_numbers) {
    MP_UNROLL
    for (int i = 0; i < number_count<Fields>; ++i) {
      visit(i);
    }
  } else {
    for (int i = 0; i < number_count<Fields>; ++i) {
      visit(i);
    }
  }
}

// The index of a list slot's first number among all numbers of `fields`.
template <class Fields>
MP_FN int first_number_of(const Fields& fields, const auto* slot) {
  using Scalar = typename Fields::MpScalar;
  return static_cast<int>(reinterpret_cast<const Scalar*>(slot) -
                          reinterpret_cast<const Scalar*>(&fields));
}

// Calls unset(i) for each number in an empty slot of a long list, and set(i) for the others.
template <class Fields>
MP_FN void for_each_number(const Fields& fields, const auto& set, const auto& unset) {
  if constexpr (HasLongList<Fields>) {
    int i = 0;
    const auto go_on_to = [&](int end, const auto& visit) {
      for (int k = i; k < end; ++k) {
        visit(k);
      }
      i = end;
    };
    visit_lists(fields, [&](const auto& list) {
      go_on_to(first_number_of(fields, list.mp_items()), set);  // this may load the list's size
      go_on_to(first_number_of(fields, list.mp_items() + list.mp_held()), set);
      go_on_to(first_number_of(fields, list.mp_items() + list.mp_capacity), unset);
    });
    go_on_to(number_count<Fields>, set);
  } else {
    for_each_number<Fields>(set);
  }
}

// These copy plain numbers, since g++ 13 does not vectorise a copy of a Single.
template <class Fields, class Stored>
MP_FN void load_column(Fields& fields, const Stored* column, std::uint64_t stride) {
  auto* numbers = reinterpret_cast<typename Fields::MpScalar*>(&fields);
  for_each_number(
      fields, [&](int i) { numbers[i] = static_cast<Plain<Stored>>(column[i * stride]); },
      [](int /*i*/) {});
}

// An empty slot is stored as 0, unless it is skipped; see mp_job.
template <class Fields, class Stored>
MP_FN void store_column(const Fields& fields, Stored* column, std::uint64_t stride,
                        bool as_failed = false, bool skips_empty_slots = false) {
  const auto* numbers = reinterpret_cast<const typename Fields::MpScalar*>(&fields);
  const auto store = [&](int i, Plain<Stored> number) {
    column[i * stride] = as_failed ? Plain<Stored>(not_a_number()) : number;
  };
  const auto store_set = [&](int i) { store(i, static_cast<Plain<Stored>>(numbers[i])); };
  if (HasLongList<Fields> && skips_empty_slots) {
    for_each_number(fields, store_set, [](int /*i*/) {});
  } else {
    for_each_number(fields, store_set, [&](int i) { store(i, 0); });
  }
}

// Zeroes the empty slots of long lists, before a state is copied as plain numbers.
template <class Fields>
MP_FN void clear_empty_slots(Fields& fields) {
  auto* numbers = reinterpret_cast<typename Fields::MpScalar*>(&fields);
  for_each_number(fields, [](int /*i*/) {}, [&](int i) { numbers[i] = 0; });
}

// The empty slots of a list become NaN, so that its items' statistics leave them out.
template <class Outputs>
MP_FN void store_outputs(const Outputs& outputs, double* column, std::uint64_t stride,
                         bool as_failed = false) {
  store_column(outputs, column, stride, as_failed);
  visit_lists(outputs, [&]<class List>(const List& list) {
    const auto blank = [&](int slot) {
      for (int i = first_number_of(outputs, list.mp_items() + slot);
           i < first_number_of(outputs, list.mp_items() + slot + 1); ++i) {
        column[i * stride] = list.size() <= slot ? not_a_number() : column[i * stride];
      }
    };
    if constexpr (HasLongList<List>) {
      for (int slot = 0; slot < List::mp_capacity; ++slot) {
        blank(slot);
      }
    } else {
      MP_UNROLL
      for (int slot = 0; slot < List::mp_capacity; ++slot) {
        blank(slot);
      }
    }
  });
}

// 0 if every number is finite, and otherwise NaN.
template <class Fields>
MP_FN auto times_zero(const Fields& fields) {
  using Scalar = typename Fields::MpScalar;
  const auto* numbers = reinterpret_cast<const Scalar*>(&fields);
  Scalar zero = 0;
  for_each_number(fields, [&](int i) { zero = mp::fma(numbers[i], 0, zero); }, [](int /*i*/) {});
  return zero;
}

}  // namespace mp::detail
