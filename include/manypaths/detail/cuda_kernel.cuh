// The kernel: one thread carries one path, in registers, with the model's step inlined.
#pragma once

#include <manypaths/detail/cuda_noise.cuh>
#include <manypaths/detail/path.hpp>

namespace mp::detail {

struct KernelArguments {
  mp_job job;
  Clock clock;
  const double* normals;
  unsigned long long* queue;
  unsigned table_copies_log2;
};

// How a model's kernel is laid out.
template <class Model, bool ByValue, bool BufferedNormals>
struct KernelShape {
  using Constants = typename Path<Model>::Constants;
  static constexpr int normals = Traits<Model>::normals;
  static constexpr int uniforms = Traits<Model>::uniforms;
  static constexpr bool uses_table = normals > 0 && !BufferedNormals;

  // Steps are taken in groups that use whole Philox blocks, if a group's draws fit in registers.
  static constexpr int whole_group = (normals | uniforms) % 4 == 0   ? 1
                                     : (normals | uniforms) % 2 == 0 ? 2
                                                                     : 4;
  static constexpr int group = whole_group * (normals + uniforms) <= 16 ? whole_group : 1;

  // Behind a pointer, a few constants go to registers. More are copied to shared memory once a
  // block and read from there at each step, which costs half of what reading through L1 does.
  static constexpr bool constants_in_registers = !ByValue && sizeof(Constants) <= 160;
  static constexpr bool constants_in_shared =
      !ByValue && !constants_in_registers && sizeof(Constants) <= 16384;

  // 512 threads cap the registers at 128, which a large state would spill from.
  static constexpr int max_block_size =
      number_count<typename Model::State> + normals + uniforms <= 32 ? 512 : 256;

  // An odd stride puts the same number of neighbouring threads in different banks.
  static constexpr unsigned shared_state_stride =
      wants_state_in_shared_memory<Model>() ? number_count<typename Model::State> | 1 : 0;
};

// One thread's path in flight.
template <class Model, class Shape>
class Walker {
 public:
  using State = typename Path<Model>::State;
  using Constants = typename Path<Model>::Constants;

  MP_DEVICE Walker(const KernelArguments& arguments, const Constants& constants,
                   const SharedNormalTable& table, State& state)
      : arguments_(arguments),
        job_(arguments.job),
        constants_(constants),
        table_(table),
        state_(state) {}

  // Takes up the job's path `index`. False if it had ended before this job.
  MP_DEVICE bool take(std::uint32_t index) {
    index_ = index;
    step_ = job_.first_step;
    if (job_.first_step == 0) {
      status_ = Path<Model>::start(state_, constants_, arguments_.clock, path());
      return true;
    }
    status_ = job_.status[index];
    if (status_ != MP_RUNNING) {
      return false;
    }
    load_column(state_, job_.state + index, job_.stride);
    return true;
  }

  MP_DEVICE bool has_steps_left() const {
    return status_ == MP_RUNNING && step_ < static_cast<std::uint32_t>(job_.end_step);
  }

  // Steps as far as the next test of the state.
  MP_DEVICE void advance() {
    const std::uint32_t next_check = (step_ | (MP_FINITE_CHECK_STEPS - 1)) + 1;
    const std::uint32_t end = ::min(next_check, static_cast<std::uint32_t>(job_.end_step));
#pragma unroll 1
    do {
      step_group(end);
    } while (status_ == MP_RUNNING && step_ < end);
    if (step_ == next_check && times_zero(state_) != 0) {
      status_ = MP_FAILED;
    }
  }

  MP_DEVICE void put_back() {
    if (status_ != MP_RUNNING || step_ == job_.last_step) {
      status_ =
          Path<Model>::finish(state_, constants_, arguments_.clock, job_, index_, step_, status_);
    }
    if (job_.state != nullptr) {
      store_column(state_, job_.state + index_, job_.stride, status_ == MP_FAILED);
    }
    job_.status[index_] = status_;
    job_.steps_taken[index_] = step_;
  }

 private:
  static constexpr int group = Shape::group;

  template <int Count>
  using Draws = double[Count == 0 ? 1 : group * Count];

  MP_DEVICE std::uint64_t path() const { return job_.first_path + index_; }

  // Takes those steps of the group around step_ that lie in [step_, end).
  MP_DEVICE void step_group(std::uint32_t end) {
    const std::uint32_t first = step_ / group * group;
    Draws<Shape::normals> normals{};
    Draws<Shape::uniforms> uniforms{};
    draw(first, end, normals, uniforms);
    // Steps that draw on demand are long, and not worth a copy each.
    if (group == 1 || (!Traits<Model>::on_demand && step_ == first && first + group <= end)) {
      MP_UNROLL
      for (int i = 0; i < group; ++i) {
        if (i == 0 || status_ == MP_RUNNING) {
          step(normals + i * Shape::normals, uniforms + i * Shape::uniforms);
        }
      }
    } else if constexpr (group > 1) {
#pragma unroll 1
      for (std::uint32_t at = first; at < ::min(first + group, end); ++at) {
        if (at == step_ && status_ == MP_RUNNING) {
          step(normals, uniforms);
        }
        drop_one_step<Shape::normals>(normals);
        drop_one_step<Shape::uniforms>(uniforms);
      }
    }
  }

  MP_DEVICE void draw(std::uint32_t first, [[maybe_unused]] std::uint32_t end,
                      Draws<Shape::normals>& normals, Draws<Shape::uniforms>& uniforms) const {
    if constexpr (Shape::uses_table) {
      draw_normals(table_, arguments_.clock.philox, path(), first / group, normals);
    } else if constexpr (Shape::normals > 0) {
      MP_UNROLL
      for (int i = 0; i < group * Shape::normals; ++i) {
        const std::uint32_t at = first + i / Shape::normals;
        if (at >= step_ && at < end) {
          const std::uint64_t row = (at - job_.first_step) * Shape::normals + i % Shape::normals;
          normals[i] = arguments_.normals[row * job_.stride + index_];
        }
      }
    }
    if constexpr (Shape::uniforms > 0) {
      draw_uniforms(arguments_.clock.philox, path(), first / group, uniforms);
    }
  }

  template <int Count>
  MP_DEVICE static void drop_one_step(Draws<Count>& draws) {
    MP_UNROLL
    for (int i = Count; i < group * Count; ++i) {
      draws[i - Count] = draws[i];
    }
  }

  MP_DEVICE void step(const double* normals, const double* uniforms) {
    if constexpr (!Shape::constants_in_registers) {
      // Without this, nvcc hoists every constant out of the loop, and spills them.
      asm volatile("" ::: "memory");
    }
    status_ = Path<Model>::template step<1>(state_, constants_, arguments_.clock, path(), step_,
                                            normals, uniforms);
    ++step_;
  }

  const KernelArguments& arguments_;
  const mp_job& job_;
  const Constants& constants_;
  const SharedNormalTable& table_;
  State& state_;
  std::uint32_t index_ = 0;
  std::uint32_t step_ = 0;
  int status_ = MP_RUNNING;
};

// Every path takes every step: a thread has one path.
template <class Walk>
MP_DEVICE void walk_one_path(Walk& walker, const KernelArguments& arguments) {
  const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < arguments.job.paths && walker.take(index)) {
    while (walker.has_steps_left()) {
      walker.advance();
    }
    walker.put_back();
  }
}

// Paths can stop: a thread whose path has ended takes the next from a queue. It does so only at a
// test of the state, where the warp is together, so that the lanes' groups of steps stay in line.
template <class Walk>
MP_DEVICE void walk_queued_paths(Walk& walker, const KernelArguments& arguments) {
  const unsigned warp_lanes = ::min(32U, blockDim.x - threadIdx.x / 32 * 32);
  const unsigned warp = 0xffffffffU >> (32 - warp_lanes);
  bool has_path = false;
  bool queue_is_empty = false;
  while (true) {
    while (!has_path && !queue_is_empty) {
      const std::uint64_t index = atomicAdd(arguments.queue, 1ULL);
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

template <class Model, class Shape>
MP_DEVICE void walk(const KernelArguments& arguments, const typename Shape::Constants& constants) {
  extern __shared__ NormalRow table_memory[];
  if constexpr (Shape::uses_table) {
    SharedNormalTable::fill(table_memory, arguments.table_copies_log2);
  }
  __syncthreads();
  const SharedNormalTable table(table_memory, arguments.table_copies_log2);
  using State = typename Model::State;
  State own_state;
  State* state = &own_state;
  if constexpr (Shape::shared_state_stride > 0) {
    NormalRow* after_table =
        table_memory + (Shape::uses_table ? normal_row_count << arguments.table_copies_log2 : 0);
    state = reinterpret_cast<State*>(reinterpret_cast<double*>(after_table) +
                                     threadIdx.x * Shape::shared_state_stride);
  }
  Walker<Model, Shape> walker(arguments, constants, table, *state);
  if constexpr (can_stop<Model>) {
    walk_queued_paths(walker, arguments);
  } else {
    walk_one_path(walker, arguments);
  }
}

template <class Model, class Shape>
__global__ void __launch_bounds__(Shape::max_block_size, 1)
    paths_by_pointer(const __grid_constant__ KernelArguments arguments) {
  using Constants = typename Shape::Constants;
  const auto* source = static_cast<const Constants*>(arguments.job.constants);
  if constexpr (Shape::constants_in_registers) {
    const Constants constants = *source;
    walk<Model, Shape>(arguments, constants);
  } else if constexpr (Shape::constants_in_shared) {
    constexpr unsigned pieces = (sizeof(Constants) + sizeof(uint4) - 1) / sizeof(uint4);
    __shared__ uint4 copy[pieces];
    for (unsigned i = threadIdx.x; i < pieces; i += blockDim.x) {
      copy[i] = reinterpret_cast<const uint4*>(source)[i];
    }
    walk<Model, Shape>(arguments, *reinterpret_cast<const Constants*>(copy));
  } else {
    walk<Model, Shape>(arguments, *source);
  }
}

template <class Model, class Shape>
__global__ void __launch_bounds__(Shape::max_block_size, 1)
    paths_by_value(const __grid_constant__ KernelArguments arguments,
                   const __grid_constant__ typename Shape::Constants constants) {
  walk<Model, Shape>(arguments, constants);
}

}  // namespace mp::detail
