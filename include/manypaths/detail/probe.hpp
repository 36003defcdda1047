// The probe extension: the model's functions on a context that records what they ask of it. The
// program runs it on a few paths, so the code that runs all of them pays nothing for this.
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/detail/cpu_code.hpp>

namespace mp::detail {

inline thread_local mp_probe_record* probe_record = nullptr;

inline void record_failure(const char* reason) {
  if (probe_record->failure.text[0] == '\0') {
    report(MP_OK, reason, &probe_record->failure);
  }
}

// One node stands for a constant, which has no edge. A point may pass an edge by rounding.
template <class Scalar>
bool is_beyond(const AxisLayout<Scalar>& axis, Scalar x) {
  const Scalar margin = (is_single<Scalar> ? 1e-6 : 1e-9) * (axis.last_node - axis.first_node);
  return axis.count > 1 && (x < axis.first_node - margin || x > axis.last_node + margin);
}

template <class Context>
class RecordedLookups : public Context {
 public:
  explicit RecordedLookups(const Context& context) : Context(context) {}

  using Scalar = typename Context::Scalar;

  template <int Index, int Axes, int TimeAxis>
  [[nodiscard]] auto table(TableName<Index, Axes, TimeAxis> name, auto... coordinates) const {
    mp_table_lookups& lookups = probe_record->lookups[Index];
    ++lookups.all;
    const Scalar point[] = {static_cast<Scalar>(coordinates)...};
    for (std::size_t axis = 0; axis < sizeof...(coordinates); ++axis) {
      lookups.beyond[axis] +=
          is_beyond(this->settings().layouts[Index].axes[axis], point[axis]) ? 1 : 0;
    }
    return Context::table(name, coordinates...);
  }
};

// The context of init.
template <class Context>
class RecordedFailures : public RecordedLookups<Context> {
 public:
  using RecordedLookups<Context>::RecordedLookups;

  void fail(const char* reason = nullptr) {
    record_failure(reason != nullptr ? reason : "the model said so, by calling fail()");
    Context::fail();
  }

  // Hands what has happened back to the context that this one copied.
  void copy_back(Context& context) const {
    if (this->failed()) {
      record_failure(this->exhausted()
                         ? "one step used up its 2^22 random words on demand; take more steps"
                         : "the step asked for a draw beyond its declared noise");
    }
    context = *this;
  }
};

// The context of a step.
template <class Context>
class RecordedStep : public RecordedFailures<Context> {
 public:
  using RecordedFailures<Context>::RecordedFailures;

  [[nodiscard]] std::int64_t step() const {
    ++probe_record->step_number_reads;
    return Context::step();
  }
  [[nodiscard]] auto dt() const { return from_clock(Context::dt()); }
  [[nodiscard]] auto sqrt_dt() const { return from_clock(Context::sqrt_dt()); }
  [[nodiscard]] auto time() const { return from_clock(Context::time()); }
  [[nodiscard]] bool has_reached(auto moment) const {
    return from_clock(Context::has_reached(moment));
  }
  auto dw(int slot) { return from_clock(Context::dw(slot)); }

 private:
  static auto from_clock(auto value) {
    ++probe_record->clock_reads;
    return value;
  }
};

template <class Model>
struct Probed : Model {
  using State = typename Model::State;
  using Constants = typename Traits<Model>::Constants;

  template <class Context>
  static State init(const Constants& constants, Context& in) {
    RecordedFailures<Context> recorded(in);
    State state = Model::init(constants, recorded);
    recorded.copy_back(in);
    return state;
  }

  template <class Context>
  static Status step(State& state, const Constants& constants, Context& in) {
    RecordedStep<Context> recorded(in);
    Status status = running;
    if constexpr (can_stop<Model>) {
      status = Model::step(state, constants, recorded);
    } else {
      Model::step(state, constants, recorded);
    }
    recorded.copy_back(in);
    if (status == failed) {
      record_failure("the model said so, by returning mp::failed");
    }
    return status;
  }

  static auto observe(const State& state, const Constants& constants, const auto& at) {
    const RecordedLookups recorded(at);
    const auto outputs = Model::observe(state, constants, recorded);
    const auto* numbers = reinterpret_cast<const typename State::MpScalar*>(&outputs);
    for (int i = number_count<decltype(outputs)>; i-- > 0;) {
      probe_record->bad_output = is_finite(numbers[i]) ? probe_record->bad_output : i + 1;
    }
    return outputs;
  }
};

// Plain loops, since the lanes share the record; and marked cold, since that compiles faster.
template <class Model>
struct ProbeLoops : CpuLoops<Probed<Model>> {
  static constexpr bool may_vectorise = false;

  [[gnu::cold]] static void step_by_path(const mp_job& job, const mp_tile& tile) {
    detail::step_by_path<Probed<Model>>(job, tile);
  }

  [[gnu::cold]] static void finish(const mp_job& job) {
    const JobInputs<Probed<Model>> inputs(job);
    for (std::uint64_t i = 0; i < job.paths; ++i) {
      job.status[i] = CpuLoops<Probed<Model>>::finish_path(inputs, job, i, job.status[i]);
    }
  }
};

template <class Model>
inline constexpr mp_probe probe{&CpuEntries<ProbeLoops<Model>>::code,
                                [](mp_probe_record* record) { probe_record = record; }};

}  // namespace mp::detail
