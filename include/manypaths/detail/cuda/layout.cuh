// How a model's kernel is laid out, and what it is handed.
#pragma once

#include <manypaths/detail/cuda/fast_normals.cuh>
#include <manypaths/detail/model/path.hpp>

namespace mp::detail {

template <class Settings>
struct KernelArguments : mp_kernel_head {
  alignas(16) Settings settings;
};

// How a kernel spends its registers and shared memory.
struct Budget {
  int registers;
  unsigned shared_constant_bytes;  // the limit; larger constants are read through the L1 cache
  unsigned kept_bytes;             // how many bytes of the constants stay in registers
  bool needs_gpu_index;

  constexpr bool operator==(const Budget&) const = default;
};

// Reading a constant from shared memory takes twice as long as a multiply-add in float64, so a step
// through a matrix gains most from keeping part of it. A small model gains most from more threads,
// and so does one that waits for the atomic additions of its scores.
template <class Model>
constexpr Budget budget_of(std::uint32_t features, bool is_aggressive) {
  constexpr int numbers = number_count<typename Model::State>;
  constexpr int draws = Traits<Model>::normals + Traits<Model>::uniforms;
  constexpr bool on_demand = Traits<Model>::on_demand;
  constexpr std::size_t bytes = sizeof(typename Traits<Model>::Constants);
  constexpr bool may_have_matrix = numbers >= 6 && numbers <= 24 && !on_demand &&
                                   bytes > 64 * sizeof(typename Traits<Model>::Scalar);
  Budget budget{numbers + draws <= 32 ? 128 : 255, 32 << 10, 0,
                HasTables<Model> && (features & MP_KERNEL_ANY_TABLES) == 0};
  if ((features & MP_KERNEL_LARGE_BLOCKS) != 0) {
    budget.registers = 64;
    return budget;
  }
  if (may_have_matrix && draws == 0) {
    budget.registers = 255;
    budget.kept_bytes = numbers <= 12 ? 512 : 128;
  }
  if (is_aggressive && numbers + draws <= 6) {
    budget.registers = on_demand ? 96 : has_fields<Model>() ? 80 : 64;
    budget.needs_gpu_index = HasTables<Model>;
  } else if (is_aggressive && may_have_matrix && bytes > budget.shared_constant_bytes &&
             bytes <= 192 << 10) {
    budget.shared_constant_bytes = 192 << 10;
  } else if (is_aggressive && may_have_matrix && draws > 0 && numbers + draws <= 32 &&
             bytes <= 2048) {
    budget.registers = 168;
    budget.kept_bytes = 384;
  } else if (is_aggressive && HasTallies<Model> && scores_tallies && !on_demand &&
             numbers + draws <= 16) {
    budget.registers = 64;
  }
  return budget;
}

template <class Model, std::uint32_t Features, bool IsAggressive>
struct KernelLayout {
  static constexpr Budget budget = budget_of<Model>(Features, IsAggressive);
  using Constants = typename Path<Model>::Constants;
  using Scalar = typename Traits<Model>::Scalar;
  using Arguments = KernelArguments<typename Traits<Model>::Settings>;

  static constexpr int numbers = number_count<typename Model::State>;
  static constexpr int normals = Traits<Model>::normals;
  static constexpr int uniforms = Traits<Model>::uniforms;
  static constexpr bool on_demand = Traits<Model>::on_demand;
  static constexpr bool by_value = (Features & MP_FEATURE_CONSTANT_BANK) != 0;
  static constexpr bool path_rows = (Features & MP_FEATURE_PATH_ROWS) != 0;
  static constexpr bool calendar = (Features & MP_FEATURE_CALENDAR) != 0;
  static constexpr bool tapes = (Features & MP_FEATURE_TAPE) != 0;
  static constexpr bool repeats = (Features & MP_FEATURE_REPEATS) != 0;
  static constexpr bool shaped = path_rows || (Features & MP_FEATURE_SHAPED_NOISE) != 0;
  // A model without declared noise has no shaped kernel, and mirrors its draws on demand in any.
  static constexpr bool may_mirror = shaped || normals + uniforms == 0;
  static constexpr bool fast = (Features & MP_FEATURE_FAST_NOISE) != 0;
  static constexpr bool takes_blocks = (Features & MP_FEATURE_SHAPED_NOISE) != 0 && !fast;
  static constexpr unsigned row_pieces = (sizeof(Constants) + sizeof(uint4) - 1) / sizeof(uint4);

  // The table of normals that lies in shared memory.
  static constexpr bool uses_table = normals > 0 && (Features & MP_FEATURE_NORMAL_BUFFER) == 0;
  static constexpr bool float_normals = fast || is_single<Scalar>;
  using NormalTable = std::conditional_t<float_normals, SharedFastTable, SharedNormalTable>;

  // Philox's steps are taken in groups that use whole blocks, if a group's draws fit in registers.
  // With two draws a step, two blocks side by side hide each other's latency. The fast generator
  // needs no groups, but they share the cost of the loop and of the test for far tails.
  static constexpr bool is_tiny = normals + uniforms == 1 && numbers <= 4 && !on_demand;
  static constexpr int whole_group = (normals | uniforms) % 4 == 0                             ? 1
                                     : (normals | uniforms) % 2 == 0 && normals + uniforms > 2 ? 2
                                                                                               : 4;
  static constexpr int philox_group = is_tiny                                    ? 8
                                      : whole_group * (normals + uniforms) <= 16 ? whole_group
                                                                                 : 1;
  static constexpr int fast_group = normals == 0 || normals + uniforms > 4 ? 1
                                    : normals + uniforms > 2               ? 2
                                    : is_tiny                              ? 8
                                                                           : 4;

  // A step that draws on demand, reads a field or scores is mostly long, and then not worth a copy
  // for each of a group.
  static constexpr bool unrolls_group = (!on_demand || numbers <= 4) && !has_fields<Model>() &&
                                        !(HasTallies<Model> && scores_tallies);
  static constexpr int group = !fast ? philox_group : unrolls_group ? fast_group : 1;
  // A step that is taken again might have to go back in the calendar. Steps that score are not
  // unrolled, and so are never taken twice.
  static constexpr bool speculates =
      on_demand && !calendar && unrolls_group && group > 1 && normals + uniforms > 0;

  // On a calendar, a thread's constants can change from one segment to the next.
  static constexpr bool constants_change = calendar && (HasPrepare<Model> || path_rows);

  // Outside the constant bank, a few constants go to registers. More are copied to shared memory
  // once a block, and read from there at each step.
  static constexpr bool is_small = sizeof(Constants) <= 160;
  static constexpr bool block_has_one_row = !by_value && !path_rows && !constants_change;
  static constexpr bool constants_in_registers = block_has_one_row && is_small;
  static constexpr bool constants_in_shared =
      block_has_one_row && !is_small && sizeof(Constants) <= budget.shared_constant_bytes;
  // On a calendar, the sets for all step sizes may lie in shared memory, after the states.
  static constexpr bool sets_in_shared = constants_change && !path_rows && !by_value &&
                                         (Features & MP_KERNEL_GLOBAL_SETS) == 0 &&
                                         (!is_small || HasEvents<Model>);
  static constexpr bool constants_in_global =
      !by_value && !constants_in_registers && !constants_in_shared && !sets_in_shared;

  static constexpr unsigned row_bytes = row_pieces * sizeof(uint4);
  // A thread's own small row stays in registers, since the rows of a warp share no cache line. But
  // a model with events is likely to index its constants by them, which registers do not allow.
  static constexpr bool keeps_own_row =
      path_rows && is_small &&
      (!HasEvents<Model> ||
       (!HasPrepare<Model> && std::is_empty_v<typename Model::MpParameterAxes>));
  static constexpr bool keeps_constants =
      constants_change
          ? !HasEvents<Model>
          : constants_in_shared || (constants_in_global && !path_rows && normals + uniforms == 0);
  // Following a calendar takes about as many registers as these bytes do.
  static constexpr unsigned calendar_bytes = calendar ? 144 : 0;
  static constexpr unsigned max_kept_bytes =
      budget.kept_bytes - (budget.kept_bytes > calendar_bytes ? calendar_bytes : 0);
  static constexpr unsigned kept_bytes =
      keeps_own_row                                                  ? row_bytes
      : !keeps_constants                                             ? 0
      : (is_small && constants_change) || row_bytes < max_kept_bytes ? row_bytes
                                                                     : max_kept_bytes;
  static constexpr int max_registers = budget.registers;
  static constexpr bool needs_gpu_index = budget.needs_gpu_index;

  // nvcc hoists loads only out of a short loop, such as one without noise. There, a dummy store
  // that may alias the later constants keeps it from hoisting those. Each thread has a byte for
  // that store after the constants. In any other loop the step gets a copy.
  static constexpr bool hoists_constants =
      kept_bytes > 0 && normals + uniforms == 0 && !constants_change && !path_rows;
  static constexpr bool copies_constants = kept_bytes > 0 && !hoists_constants;
  static constexpr unsigned shared_constant_bytes =
      constants_in_shared ? row_bytes + (hoists_constants ? 1024 : 0) : 0;

  // An odd stride puts neighbouring threads' states in different banks.
  static constexpr unsigned shared_state_bytes =
      wants_state_in_shared_memory<Model>() ? (numbers | 1) * sizeof(Scalar) : 0;

  static constexpr mp_kernel_needs needs() {
    // Conflicts in the float64 table matter only while other reads compete with it. Fields have a
    // better use for the room, as L1 cache.
    constexpr bool wants_copies =
        uses_table && !has_fields<Model>() &&
        (float_normals || constants_in_shared || (constants_change && !is_small));
    return {shared_constant_bytes, uses_table ? NormalTable::bytes(0) : 0,
            shared_state_bytes,    sets_in_shared ? row_bytes : 0,
            wants_copies,          needs_gpu_index};
  }
};

}  // namespace mp::detail
