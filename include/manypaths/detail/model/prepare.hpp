// Calls a model's prepare and prepare_step on behalf of the C entries.
#pragma once

#include <exception>
#include <manypaths/detail/methods/calls.hpp>
#include <manypaths/detail/model/description.hpp>
#include <manypaths/detail/model/message.hpp>
#include <manypaths/notices.hpp>

namespace mp::detail {

// Rounds the values to floats, and refuses those that this would change beyond their last digits.
template <class Real>
void round_values(const std::vector<mp_parameter>& parameters, const double* values,
                  Real* rounded) {
  static thread_local char message[300];
  for (const mp_parameter& parameter : parameters) {
    const bool is_whole = (parameter.rules & MP_RULE_WHOLE) != 0;
    for (std::uint32_t left = parameter.field.extents[0] * parameter.field.extents[1]; left > 0;
         --left) {
      const double size = abs(*values);
      if (size > (is_whole ? 0x1p24 : 0x1.fffffep127) || (size > 0 && size < 0x1p-126)) {
        std::snprintf(
            message, sizeof message,
            "%.100s holds %g, and float32 has only %s; use --precision double",
            parameter.field.declaration, *values,
            is_whole ? "the whole numbers up to 16,777,216" : "sizes from 1.2e-38 to 3.4e38");
        throw Refusal{message};
      }
      *rounded++ = *values++;
    }
  }
}

template <class Model>
const Description<Model>& description_of() {
  static const Description<Model> fields;
  return fields;
}

int reporting_errors(mp_message* error, const auto& work) {
  try {
    work();
    return MP_OK;
  } catch (const Refusal& refusal) {
    return report(MP_REFUSED, refusal.message, error);
  } catch (const std::exception& exception) {
    return report(MP_REFUSED, exception.what(), error);
  } catch (...) {
    return report(MP_FAULT, "prepare threw an exception", error);
  }
}

template <class Model>
void prepare_into(void* constants, const typename Model::Parameters& parameters, double dt,
                  [[maybe_unused]] const mp_run* run) {
  using Constants = typename Traits<Model>::Constants;
  if constexpr (requires {
                  requires std::is_same_v<decltype(Model::matches_source), const char* const>;
                }) {
    matches_source(Model::matches_source);
  }
  const auto store = [&](const RunInput<Model>* input) {
    const auto* prepared = new Constants(prepare<Model>(parameters, dt, input));
    std::memcpy(constants, prepared, sizeof(Constants));
    delete prepared;
  };
  if constexpr (PreparesWithRun<Model>) {
    const mp_job& job = *run->job;
    const SettingsWith<Model> settings(job, job.tables);
    const RunInput<Model> input({settings, job.tables, {}}, *run);
    store(&input);
    require(!input.has_left_table(), "prepare reads a table beyond its edges, or beyond its array");
  } else {
    store(nullptr);
  }
}

// A Parameters struct holds the lengths of its axes, and then its values.
template <class Model>
int prepare_constants(const std::int64_t* axis_lengths, const double* values, double dt,
                      const mp_run* run, void* constants, mp_message* error) {
  using Parameters = typename Model::Parameters;
  using Axes = typename Model::MpParameterAxes;
  using Scalar = typename Traits<Model>::Scalar;
  constexpr std::size_t axis_bytes = std::is_empty_v<Axes> ? 0 : sizeof(Axes);
  constexpr std::size_t value_bytes =
      std::is_empty_v<Parameters> ? 0 : sizeof(Parameters) - axis_bytes;
  // Both the parameters and the constants may be too large for the stack.
  std::vector<Parameters> parameters(1);
  auto* bytes = reinterpret_cast<unsigned char*>(parameters.data());
  if constexpr (axis_bytes > 0) {
    std::memcpy(bytes, axis_lengths, axis_bytes);
  }
  return reporting_errors(error, [&] {
    if constexpr (is_single<Scalar>) {
      round_values(description_of<Model>().parameters, values,
                   reinterpret_cast<Scalar*>(bytes + axis_bytes));
    } else if constexpr (value_bytes > 0) {
      std::memcpy(bytes + axis_bytes, values, value_bytes);
    }
    prepare_into<Model>(constants, parameters[0], dt, run);
  });
}

template <class Model>
int prepare_steps(const mp_job* job, void* steps, mp_message* error) {
  const SettingsWith<Model> settings(*job, job->tables);
  auto* prepared = static_cast<PreparedStep<Model>*>(steps);
  return reporting_errors(error, [&] {
    for (auto step = static_cast<std::uint32_t>(job->first_step); step < job->end_step; ++step) {
      const std::uint32_t number = segment_after(job->calendar, step + 1);
      const mp_segment& stored = job->calendar.segments[number];
      const TimeSegment<typename Traits<Model>::Scalar> segment(
          stored, job->calendar.event_counts + number * event_count<Model>);
      const SharedStepInput<Model> at(
          {settings, job->tables, {0, step, segment.during(step), 0, nullptr}});
      new (prepared++) PreparedStep<Model>(
          Model::prepare_step(constants_in<ConstantsOf<Model>>(job->constants, stored), at));
      require(!at.has_left_table(),
              "prepare_step reads a table beyond its edges, or beyond its array");
    }
  });
}

}  // namespace mp::detail
