// mp_call on the GPU. Each thread takes one path, and each row of blocks one scenario. A scenario
// must have a single row of constants.
#pragma once

#include <manypaths/detail/cuda/layout.cuh>
#include <manypaths/detail/cuda/noise.cuh>
#include <manypaths/detail/methods/splitting_step.hpp>

namespace mp::detail {

template <class Model, std::uint64_t Function>
MP_DEVICE void call_on_thread(const mp_job& job, const mp_call& call,
                              const typename Traits<Model>::Settings& settings) {
  using Constants = typename Traits<Model>::Constants;
  const std::uint64_t number = blockIdx.x * MP_CALL_THREADS + threadIdx.x;
  if (number >= job.paths) {
    return;
  }
  const std::uint64_t path = job.first_path + blockIdx.y * job.scenario_path_step + number;
  const std::uint64_t i = blockIdx.y * job.scenario_stride + number;
  const void* row = static_cast<const uint4*>(job.constants) +
                    blockIdx.y * job.calendar.constant_sets * ((sizeof(Constants) + 15) / 16);
  if constexpr (Function == MP_CALL_SPLITTING_STEP) {
    constexpr bool is_fast = (MP_SHAPE_FEATURES & MP_FEATURE_FAST_NOISE) != 0;
    splitting_step<typename WrittenOf<Model>::Type,
                   is_fast ? Generators::fast : Generators::philox>(
        job, settings, row, {device_normal_rows, device_fast_normal_rows}, *call.given, path, i);
  } else {
    const auto steps = static_cast<std::uint32_t>(job.end_step);
    const std::uint32_t last = segment_after(job.calendar, steps);
    const TimeSegment<typename Traits<Model>::Scalar> segment(
        job.calendar.segments[last], job.calendar.event_counts + last * event_count<Model>);
    const auto& constants = constants_in<Constants>(row, job.calendar.segments[last]);
    const double* given = call.given + blockIdx.y * call.given_step;
    call_on_path<Model, Function>(
        constants, {settings, job.tables, {path, steps, segment.after(steps), 0, nullptr}}, job,
        call, given, i, status_at_end_step(job, i));
  }
}

template <class Model, std::uint64_t Function>
struct CallKernel {
  using Arguments = KernelArguments<typename Traits<Model>::Settings>;
  static constexpr int max_registers = 255;

  MP_DEVICE static void run(const Arguments& arguments) {
    call_on_thread<Model, Function>(arguments.job, arguments.call, arguments.settings);
  }
};

}  // namespace mp::detail
