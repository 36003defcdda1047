// What a build with adjoint code knows of its model at compile time.
#pragma once

#include <manypaths/detail/methods/calls.hpp>

namespace mp::detail {

// The same model template on another Real.
template <class Model, class Real>
struct Rebound;
template <template <class> class Model, class Real>
struct Rebound<Model<RealFor<double>>, Real> {
  using Type = Model<Real>;
};

#ifdef MP_ADJOINT_LAYOUT

// The tables by whose nodes derivatives are wanted. `bits` has one bit for each slot.
template <class Plain>
struct WantedTables {
  static constexpr std::uint64_t bits = MP_ADJOINT_TABLES;
  static constexpr int count = table_count<Plain>();
  static constexpr int with_bits = count < 64 ? count : 64;

  static constexpr int max_axes = [] {
    int most = 1;
    if constexpr (HasTables<Plain>) {
      for (int slot = 0; slot < with_bits; ++slot) {
        const int axes = static_cast<int>(table_in_slot<Plain>(slot).table.rank);
        most = (bits >> slot & 1) != 0 && axes > most ? axes : most;
      }
    }
    return most;
  }();

  // The slot of the wanted table, if there is only one and it is neither a field nor in an array.
  // Otherwise it is -1.
  static constexpr int only = [] {
    if constexpr (HasTables<Plain>) {
      for (int slot = 0; slot < with_bits; ++slot) {
        const TableDeclaration declared = table_in_slot<Plain>(slot);
        if (bits == std::uint64_t{1} << slot && declared.rules.flags == 0 && declared.count == 0) {
          return slot;
        }
      }
    }
    return -1;
  }();
};

#endif

}  // namespace mp::detail
