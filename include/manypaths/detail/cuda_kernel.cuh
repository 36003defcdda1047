// The kernels: where their threads find paths and constants. A block serves scenario blockIdx.y.
#pragma once

#include <manypaths/detail/cuda_walker.cuh>

namespace mp::detail {

// Every path takes every step: a thread has one path.
template <class Walk>
MP_DEVICE void walk_one_path(Walk& walker, const auto& arguments) {
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < arguments.job.paths && walker.take(index)) {
    while (walker.has_steps_left()) {
      walker.advance();
    }
    walker.put_back();
  }
}

// Paths can stop: a thread whose path has ended takes the next from a queue. It does so only
// after a multiple of 8 steps, where the warp is together, so that the lanes' groups of steps stay
// in line.
template <class Walk>
MP_DEVICE void walk_queued_paths(Walk& walker, const auto& arguments) {
  const unsigned warp_lanes = ::min(32U, blockDim.x - threadIdx.x / 32 * 32);
  const unsigned warp = 0xffffffffU >> (32 - warp_lanes);
  bool has_path = false;
  bool queue_is_empty = false;
  while (true) {
    while (!has_path && !queue_is_empty) {
      const std::uint64_t index = atomicAdd(arguments.queue + blockIdx.y, 1ULL);
      queue_is_empty = index >= arguments.job.paths;
      has_path = !queue_is_empty && walker.take(index);
    }
    if (__any_sync(warp, has_path) == 0) {
      return;
    }
    if (has_path && walker.has_steps_left()) {
      walker.advance();
    }
    if (has_path && !walker.has_steps_left()) {
      walker.put_back();
      has_path = false;
    }
  }
}

// A block's copy of the constants, then the table of normals, then any states, then a calendar's
// sets of constants.
extern __shared__ uint4 shared_memory[];

template <class Model, class Shape>
MP_DEVICE void walk(const typename Shape::Arguments& arguments, const double* tables,
                    const typename Shape::Constants& constants) {
  using NormalTable = typename Shape::NormalTable;
  char* table_memory = reinterpret_cast<char*>(shared_memory) + Shape::shared_constant_bytes;
  if constexpr (Shape::uses_table) {
    NormalTable::fill(table_memory, arguments.table_copies_log2);
  }
  __syncthreads();
  const NormalTable table(table_memory, arguments.table_copies_log2);
  using State = typename Model::State;
  State own_state;
  State* state = &own_state;
  if constexpr (Shape::shared_state_bytes > 0) {
    const unsigned table_bytes =
        Shape::uses_table ? NormalTable::bytes(arguments.table_copies_log2) : 0;
    state = reinterpret_cast<State*>(table_memory + table_bytes +
                                     threadIdx.x * Shape::shared_state_bytes);
  }
  Walker<Model, Shape> walker(arguments, tables, constants, table, *state);
  if constexpr (can_stop<Model>) {
    walk_queued_paths(walker, arguments);
  } else {
    walk_one_path(walker, arguments);
  }
}

// A cap on the registers, unlike one on the block, lets a kernel that needs few run in large
// blocks.
#if CUDART_VERSION >= 12040

#define MP_KERNEL __global__ void __maxnreg__(Shape::max_registers)
#else
#define MP_KERNEL __global__ void __launch_bounds__(65536 / Shape::max_registers / 32 * 32, 1)
#endif

template <class Model, class Shape>
MP_KERNEL paths_by_pointer(const __grid_constant__ typename Shape::Arguments arguments) {
  using Constants = typename Shape::Constants;
  const uint4* source = static_cast<const uint4*>(arguments.job.constants) +
                        blockIdx.y * arguments.job.scenario_rows *
                            constant_sets<Shape>(arguments.job) * Shape::row_pieces;
  if constexpr (Shape::constants_in_registers) {
    const Constants constants = *reinterpret_cast<const Constants*>(source);
    walk<Model, Shape>(arguments, arguments.job.tables, constants);
  } else if constexpr (Shape::constants_in_shared) {
    for (unsigned i = threadIdx.x; i < Shape::row_pieces; i += blockDim.x) {
      shared_memory[i] = source[i];
    }
    walk<Model, Shape>(arguments, arguments.job.tables,
                       *reinterpret_cast<const Constants*>(shared_memory));
  } else if constexpr (Shape::sets_in_shared) {
    uint4* sets = shared_memory + arguments.first_set_piece;
    for (unsigned i = threadIdx.x; i < Shape::row_pieces * arguments.job.calendar.constant_sets;
         i += blockDim.x) {
      sets[i] = source[i];
    }
    walk<Model, Shape>(arguments, arguments.job.tables, *reinterpret_cast<const Constants*>(sets));
  } else {
    walk<Model, Shape>(arguments, arguments.job.tables,
                       *reinterpret_cast<const Constants*>(source));
  }
}

template <class Model>
struct alignas(16) TableBank {
  double numbers[HasTables<Model> ? MP_BANK_TABLE_NUMBERS : 1];
};

// One scenario a launch.
template <class Model, class Shape>
MP_KERNEL paths_by_value(const __grid_constant__ typename Shape::Arguments arguments,
                         const __grid_constant__ typename Shape::Constants constants,
                         const __grid_constant__ TableBank<Model> bank) {
  walk<Model, Shape>(arguments, bank.numbers, constants);
}

}  // namespace mp::detail
