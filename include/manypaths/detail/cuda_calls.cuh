// mp_call on the GPU: one thread a path, and a row of blocks a scenario.
#pragma once

#include <manypaths/detail/climb.hpp>
#include <manypaths/detail/cuda_launch.cuh>
#include <manypaths/detail/cuda_noise.cuh>

#ifdef MP_ADJOINT_LAYOUT
#include <manypaths/detail/cuda_pullback.cuh>
#endif

namespace mp::detail {

// cuda_pullback.cuh defines this, in a build that has adjoint functions.
template <class Model, std::uint64_t Function>
void queue_pullback(const mp_job& job, const mp_call& call,
                    const typename Traits<Model>::Settings& settings, const mp_launch& launch);

inline constexpr unsigned call_threads = 128;

template <class Model, std::uint64_t Function>
__global__ void __launch_bounds__(call_threads)
    call_on_paths(const __grid_constant__ mp_job job, const __grid_constant__ mp_call call,
                  const __grid_constant__ typename Traits<Model>::Settings settings) {
  using Constants = typename Traits<Model>::Constants;
  const std::uint64_t number = blockIdx.x * call_threads + threadIdx.x;
  if (number >= job.paths) {
    return;
  }
  const std::uint64_t path = job.first_path + blockIdx.y * job.scenario_path_step + number;
  const std::uint64_t i = blockIdx.y * job.scenario_stride + number;
  const void* row = static_cast<const uint4*>(job.constants) +
                    blockIdx.y * job.calendar.constant_sets * ((sizeof(Constants) + 15) / 16);
  if constexpr (Function == MP_CALL_CLIMB) {
    climb<typename WrittenOf<Model>::Type>(job, settings, row, device_normal_rows, *call.given,
                                           path, i);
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

// A program that makes calls also gives an index of the tables, so none of them is read back.
template <class Model>
void queue_call(const mp_job& job, const mp_call& call, const mp_launch& launch) {
  with_function<Model>(call.function, [&](auto function) {
    check(cudaSetDevice(launch.device));
    const typename Traits<Model>::Settings settings(job, [](int /*offset*/) { return 0.0; });
    if constexpr ((decltype(function)::value & adjoint_functions) != 0) {
      queue_pullback<Model, decltype(function)::value>(job, call, settings, launch);
    } else {
      const void* entries[] = {&job, &call, &settings};
      check(cudaLaunchKernel(
          reinterpret_cast<const void*>(call_on_paths<Model, decltype(function)::value>),
          dim3((job.paths - 1) / call_threads + 1, job.scenarios), dim3(call_threads),
          const_cast<void**>(entries), 0, static_cast<cudaStream_t>(launch.stream)));
    }
  });
}

}  // namespace mp::detail
