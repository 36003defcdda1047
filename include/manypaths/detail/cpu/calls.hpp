// mp_call on the CPU.
#pragma once

#include <manypaths/detail/cpu/calendar.hpp>
#include <manypaths/detail/cpu/job_inputs.hpp>
#include <manypaths/detail/methods/splitting_step.hpp>

#ifdef MP_ADJOINT_LAYOUT
#include <manypaths/detail/cpu/pullback.hpp>
#endif

namespace mp::detail {

// cpu/pullback.hpp defines this, in a build that has adjoint functions.
template <class Model, std::uint64_t Function>
void pull_back_paths(const mp_job& job, const mp_call& call);

// A function of its own: variables declared in the simd loop itself would not reach registers.
template <class Model, std::uint64_t Function>
void call_on_lane(const JobInputs<Model, true>& inputs, const mp_job& job, const mp_call& call,
                  const double* given, std::uint64_t i, std::int64_t status) {
  call_on_path<Model, Function>(inputs.constants, inputs.place(job.first_path + i, job.end_step),
                                job, call, given, i, status);
}

// The job's calendar starts with the segment of its end_step.
template <class Model, std::uint64_t Function>
void call_on_paths(const mp_job job, const mp_call call) {
  const JobInputs<Model, true> inputs(job);
  double given[given_count<Model, Function>() + 1];
  for (int k = 0; k < given_count<Model, Function>(); ++k) {
    given[k] = call.given[k];
  }
  for (std::uint64_t first = 0; first < job.paths; first += lanes) {
    const std::uint64_t count = job.paths - first < lanes ? job.paths - first : lanes;
    std::int64_t status[lanes];
    for (std::uint64_t lane = 0; lane < count; ++lane) {
      status[lane] = status_at_end_step(job, first + lane);
    }
#pragma omp simd
    for (std::uint64_t lane = 0; lane < count; ++lane) {
      call_on_lane<Model, Function>(inputs, job, call, given, first + lane, status[lane]);
    }
  }
}

template <class Model, std::uint64_t Wanted>
void call_on_cpu(const mp_job& job, const mp_call& call, const CpuSizes& sizes) {
  with_function<Model, Wanted>(call.function, [&](auto function) {
    if constexpr (function == MP_CALL_SPLITTING_STEP) {
      const JobInputs<Model> inputs(job);
      for (std::uint64_t i = 0; i < job.paths; ++i) {
        splitting_step<typename WrittenOf<Model>::Type, Generators::both>(
            job, inputs.settings, job.constants, {normal_rows, fast_normal_rows}, *call.given,
            job.first_path + i, i);
      }
    } else if constexpr ((function & adjoint_functions) != 0) {
      pull_back_paths<Model, function>(
          in_segment(job, segment_after(job.calendar, job.end_step), sizes), call);
    } else {
      call_on_paths<Model, function>(
          in_segment(job, segment_after(job.calendar, job.end_step), sizes), call);
    }
  });
}

}  // namespace mp::detail
