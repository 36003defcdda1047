// One thread carries one path, in registers, with the model's step inlined.
#pragma once

#include <manypaths/detail/cuda_shaped_noise.cuh>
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
template <class Model, std::uint64_t Features>
struct KernelShape {
  using Constants = typename Path<Model>::Constants;
  static constexpr int normals = Traits<Model>::normals;
  static constexpr int uniforms = Traits<Model>::uniforms;
  static constexpr bool by_value = (Features & MP_FEATURE_CONSTANT_BANK) != 0;
  static constexpr bool path_rows = (Features & MP_FEATURE_PATH_ROWS) != 0;
  static constexpr bool shaped = path_rows || (Features & MP_FEATURE_SHAPED_NOISE) != 0;
  static constexpr bool uses_table = normals > 0 && (Features & MP_FEATURE_NORMAL_BUFFER) == 0;
  static constexpr unsigned row_pieces = (sizeof(Constants) + sizeof(uint4) - 1) / sizeof(uint4);

  // Steps are taken in groups that use whole Philox blocks, if a group's draws fit in registers.
  // With two draws a step, two blocks side by side hide each other's latency.
  static constexpr int whole_group = (normals | uniforms) % 4 == 0                             ? 1
                                     : (normals | uniforms) % 2 == 0 && normals + uniforms > 2 ? 2
                                                                                               : 4;
  static constexpr int group = whole_group * (normals + uniforms) <= 16 ? whole_group : 1;

  // Behind a pointer, a few constants go to registers. More are copied to shared memory once a
  // block and read from there at each step, which costs half of what reading through L1 does.
  static constexpr bool constants_in_registers =
      !by_value && !path_rows && sizeof(Constants) <= 160;
  static constexpr bool constants_in_shared =
      !by_value && !path_rows && !constants_in_registers && sizeof(Constants) <= 16384;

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

  // With a row a path, `constants` is the scenario's first row.
  MP_DEVICE Walker(const KernelArguments& arguments, const Clock& clock, const Constants& constants,
                   const SharedNormalTable& table, State& state)
      : arguments_(arguments),
        job_(arguments.job),
        clock_(clock),
        first_row_(&constants),
        constants_(&constants),
        table_(table),
        state_(state) {}

  // Takes up the scenario's path `number`. False if it had ended in an earlier job.
  MP_DEVICE bool take(std::uint32_t number) {
    number_ = number;
    path_ = job_.first_path + blockIdx.y * job_.scenario_path_step + number;
    asm volatile("" : "+l"(path_));  // or nvcc works it out again at every step
    step_ = job_.first_step;
    if constexpr (Shape::path_rows) {
      const std::uint64_t row = number / static_cast<std::uint32_t>(job_.replicates);
      constants_ = reinterpret_cast<const Constants*>(reinterpret_cast<const uint4*>(first_row_) +
                                                      row * Shape::row_pieces);
    }
    if (job_.start == MP_START_INIT) {
      status_ = Path<Model>::start(state_, *constants_, clock_, path_);
      return true;
    }
    status_ = job_.status[index()];
    if (status_ != MP_RUNNING && job_.start == MP_START_CONTINUE) {
      return false;
    }
    load_column(state_, job_.state + index(), job_.stride);
    return true;
  }

  MP_DEVICE bool has_steps_left() const {
    return status_ == MP_RUNNING && step_ < static_cast<std::uint32_t>(job_.end_step);
  }

  // Steps as far as the next test of the state or the next observation.
  MP_DEVICE void advance() {
    const std::uint32_t next_check = (step_ | (MP_FINITE_CHECK_STEPS - 1)) + 1;
    const auto every = static_cast<std::uint32_t>(job_.observe_every);
    std::uint32_t end = ::min(next_check, static_cast<std::uint32_t>(job_.end_step));
    if (every != 0) {
      end = step_ + ::min(end - step_, every - step_ % every);
    }
#pragma unroll 1
    do {
      step_group(end);
    } while (status_ == MP_RUNNING && step_ < end);
    if (step_ % MP_FINITE_CHECK_STEPS == 0 && times_zero(state_) != 0) {
      status_ = MP_FAILED;
    }
    if (every != 0 && step_ % every == 0 && has_steps_left()) {
      observe(step_ / every - static_cast<std::uint32_t>(job_.first_step) / every - 1);
    }
  }

  MP_DEVICE void put_back() {
    // A path that was loaded after it had ended keeps its count of steps.
    const bool had_ended =
        job_.start == MP_START_LOADED && step_ == job_.first_step && status_ != MP_RUNNING;
    const std::uint32_t steps = had_ended ? job_.steps_taken[index()] : step_;
    status_ =
        Path<Model>::finish(state_, *constants_, clock_, job_, index(), path_, steps, status_);
    if (job_.state != nullptr) {
      store_column(state_, job_.state + index(), job_.stride, status_ == MP_FAILED);
    }
    job_.status[index()] = status_;
    job_.steps_taken[index()] = steps;
  }

 private:
  static constexpr int group = Shape::group;

  template <int Count>
  using Draws = double[Count == 0 ? 1 : group * Count];

  MP_DEVICE std::uint32_t index() const {
    return blockIdx.y * static_cast<std::uint32_t>(job_.scenario_stride) + number_;
  }

  MP_DEVICE void observe(std::uint64_t time) const {
    using Outputs = typename Path<Model>::Outputs;
    const ObserveContext at({clock_, path_, step_}, false);
    store_column(Path<Model>::observe(state_, *constants_, at),
                 job_.observed_outputs + time * number_count<Outputs> * job_.stride + index(),
                 job_.stride);
    if (job_.observed_state != nullptr) {
      store_column(state_, job_.observed_state + time * number_count<State> * job_.stride + index(),
                   job_.stride);
    }
  }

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
    if constexpr (Shape::uses_table && Shape::shaped) {
      const bool has_blocks = !Shape::path_rows && job_.block_steps != 0;
      ShapedNormals<group, Shape::normals>{job_, table_, clock_.philox, path_}.draw(
          first / group, has_blocks ? arguments_.normals + index() : nullptr, normals);
    } else if constexpr (Shape::uses_table) {
      draw_normals(table_, clock_.philox, path_, first / group, normals);
    } else if constexpr (Shape::normals > 0) {
      MP_UNROLL
      for (int i = 0; i < group * Shape::normals; ++i) {
        const std::uint32_t at = first + i / Shape::normals;
        if (at >= step_ && at < end) {
          const std::uint64_t row = (at - job_.first_step) * Shape::normals + i % Shape::normals;
          normals[i] = arguments_.normals[row * job_.stride + index()];
        }
      }
    }
    if constexpr (Shape::uniforms > 0) {
      const std::uint64_t mirror = Shape::shaped ? job_.mirror : 0;
      draw_uniforms(clock_.philox, path_ & ~mirror, first / group, uniforms,
                    (path_ & mirror) != 0 ? ~0U : 0U);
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
    status_ =
        Path<Model>::template step<1>(state_, *constants_, clock_, path_, step_, normals, uniforms);
    ++step_;
  }

  const KernelArguments& arguments_;
  const mp_job& job_;
  const Clock& clock_;
  const Constants* first_row_;
  const Constants* constants_;
  const SharedNormalTable& table_;
  State& state_;
  std::uint64_t path_ = 0;
  std::uint32_t number_ = 0;
  std::uint32_t step_ = 0;
  int status_ = MP_RUNNING;
};

}  // namespace mp::detail
