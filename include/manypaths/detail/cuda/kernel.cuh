// The kernel that takes steps: where its threads find paths and constants. A block serves scenario
// blockIdx.y.
#pragma once

#include <manypaths/detail/cuda/group_walker.cuh>
#include <manypaths/detail/cuda/path_queue.cuh>
#include <manypaths/detail/cuda/repeat_walker.cuh>

namespace mp::detail {

// Serves models whose paths cannot stop. Each thread takes one path.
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

// Serves models whose paths can stop. A thread whose path has ended takes the next from a queue. It
// does so only after a whole number of groups of steps, where the warp is together, so that the
// lanes' groups stay in line.
template <class Walk>
MP_DEVICE void walk_queued_paths(Walk& walker, const auto& arguments) {
  PathQueue queue(arguments);
  while (true) {
    if (!queue.is_empty()) {
      if (const unsigned idle = __ballot_sync(queue.all_lanes, !walker.has_path())) {
        const std::uint32_t number = queue.take(idle);
        if (!walker.has_path() && queue.has(number)) {
          walker.take(number);
        }
        if (arguments.job.start == MP_START_CONTINUE) {
          continue;  // some may have ended already
        }
      }
    } else if (__any_sync(queue.all_lanes, walker.has_path()) == 0) {
      return;
    }
    if (walker.has_steps_left()) {
      walker.advance();
    }
    __syncwarp();  // so that the ended paths are stored together, and not one thread at a time
    if (walker.has_path() && !walker.has_steps_left()) {
      walker.put_back();
    }
  }
}

// This holds, in order and where they are used: the block's copy of the constants, the table of
// normals, the states, a calendar's sets of constants, and the sums of tallies.
extern __shared__ uint4 shared_memory[];

template <class Model, class Layout>
MP_DEVICE void walk(const typename Layout::Arguments& arguments, const double* tables,
                    const typename Layout::Constants& constants) {
  using NormalTable = typename Layout::NormalTable;
  char* table_memory = reinterpret_cast<char*>(shared_memory) + Layout::shared_constant_bytes;
  if constexpr (Layout::uses_table) {
    NormalTable::fill(table_memory, arguments.table_copies_log2);
  }
  const BlockTallies<Model> tallies(arguments, shared_memory);
  __syncthreads();
  const NormalTable table(table_memory, arguments.table_copies_log2);
  using State = typename Model::State;
  State own_state;
  State* state = &own_state;
  if constexpr (Layout::shared_state_bytes > 0) {
    const unsigned table_bytes =
        Layout::uses_table ? NormalTable::bytes(arguments.table_copies_log2) : 0;
    state = reinterpret_cast<State*>(table_memory + table_bytes +
                                     threadIdx.x * Layout::shared_state_bytes);
  }
  using Walk =
      std::conditional_t<Layout::repeats, RepeatWalker<Model, Layout>, GroupWalker<Model, Layout>>;
  Walk walker(arguments, tables, constants, table, tallies, *state);
  if constexpr (can_stop<Model>) {
    walk_queued_paths(walker, arguments);
  } else {
    walk_one_path(walker, arguments);
  }
  tallies.hand_over();
}

template <class Model, class Layout>
MP_DEVICE void walk_by_pointer(const typename Layout::Arguments& arguments) {
  using Constants = typename Layout::Constants;
  const uint4* source = static_cast<const uint4*>(arguments.job.constants) +
                        blockIdx.y * arguments.job.scenario_rows *
                            constant_sets<Layout>(arguments.job) * Layout::row_pieces;
  if constexpr (Layout::constants_in_registers) {
    const Constants constants = *reinterpret_cast<const Constants*>(source);
    walk<Model, Layout>(arguments, arguments.job.tables, constants);
  } else if constexpr (Layout::constants_in_shared) {
    for (unsigned i = threadIdx.x; i < Layout::row_pieces; i += blockDim.x) {
      shared_memory[i] = source[i];
    }
    walk<Model, Layout>(arguments, arguments.job.tables,
                        *reinterpret_cast<const Constants*>(shared_memory));
  } else if constexpr (Layout::sets_in_shared) {
    uint4* sets = shared_memory + arguments.first_set_piece;
    for (unsigned i = threadIdx.x; i < Layout::row_pieces * arguments.job.calendar.constant_sets;
         i += blockDim.x) {
      sets[i] = source[i];
    }
    walk<Model, Layout>(arguments, arguments.job.tables, *reinterpret_cast<const Constants*>(sets));
  } else {
    walk<Model, Layout>(arguments, arguments.job.tables,
                        *reinterpret_cast<const Constants*>(source));
  }
}

template <class Model, class Layout>
struct PathKernel {
  using Arguments = typename Layout::Arguments;
  static constexpr int max_registers = Layout::max_registers;

  MP_DEVICE static void run(const Arguments& arguments) {
    walk_by_pointer<Model, Layout>(arguments);
  }
};

// With the constant bank, a launch has one scenario.
template <class Model, class Layout>
  requires(Layout::by_value)
struct PathKernel<Model, Layout> {
  struct alignas(16) Set {
    typename Layout::Constants constants;
  };
  struct Arguments {
    typename Layout::Arguments common;
    Set sets[MP_SHAPE_BANK_SETS];
    alignas(16) double tables[HasTables<Model> ? MP_BANK_TABLE_NUMBERS : 1];
  };
  static constexpr int max_registers = Layout::max_registers;

  MP_DEVICE static void run(const Arguments& arguments) {
    walk<Model, Layout>(arguments.common, arguments.tables, arguments.sets[0].constants);
  }
};

}  // namespace mp::detail
