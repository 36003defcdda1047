// The probe extension: the model's functions on a context that records what they ask of it. The
// program runs it on a few paths, so the code that runs all of them pays nothing for this.
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/detail/cpu/code.hpp>

namespace mp::detail {

inline thread_local mp_probe_record* probe_record = nullptr;

inline void record_failure(const char* reason) {
  if (probe_record->failure.text[0] == '\0') {
    report(MP_OK, reason, &probe_record->failure);
  }
}

template <class Context>
class RecordedLookups : public Context {
 public:
  explicit RecordedLookups(const Context& context) : Context(context) {}

  using Scalar = typename Context::Scalar;

  template <int Index, int Axes, int TimeAxis, std::uint32_t Rules, int Count>
  [[nodiscard]] auto table(TableName<Index, Axes, TimeAxis, Rules, Count> name,
                           auto... arguments) const {
    const double numbers[] = {static_cast<double>(arguments)...};
    if (Count == 0 || (numbers[0] >= 0 && numbers[0] < Count)) {
      note_lookup(Index + (Count > 0 ? static_cast<int>(numbers[0]) : 0), Rules,
                  numbers + (Count > 0 ? 1 : 0), sizeof...(arguments) - (Count > 0 ? 1 : 0));
    } else {
      record_failure("the model asked for a table beyond the end of its array");
    }
    return Context::table(name, arguments...);
  }

 private:
  [[nodiscard]] std::pair<double, double> ends_of(int slot, int axis) const {
    const TableLayout<Scalar>& layout = this->settings().layouts[slot];
    if (layout.is_grid) {
      const mp_grid_axis& own = this->settings().grids[slot].axes[axis];
      return {own.first, own.last};
    }
    const AxisLayout<Scalar>& own = axis == 0 ? layout.axes[0] : layout.axes[1];
    return {static_cast<double>(own.first_node), static_cast<double>(own.last_node)};
  }

  void note_lookup(int slot, std::uint32_t rules, const double* point, int axes) const {
    mp_table_lookups& lookups = probe_record->lookups[slot];
    ++lookups.all;
    for (int axis = 0; axis < axes; ++axis) {
      const auto [first, last] = ends_of(slot, axis);
      if ((rules & MP_TABLE_PERIODIC << axis) != 0 ||
          !is_beyond(first, last, point[axis], Context::edge_slack) ||
          ((rules & MP_TABLE_WRAPPED << axis) != 0 &&
           !is_beyond_wrapped(this->settings().grids[slot].axes[axis], point[axis],
                              Context::edge_slack))) {
        continue;
      }
      if ((rules & MP_TABLE_FAILING << axis) == 0) {
        ++lookups.beyond[axis];
      } else if (probe_record->failure.text[0] == '\0') {
        std::snprintf(probe_record->failure.text, sizeof probe_record->failure.text,
                      "it left a table with failing edges: coordinate %d was %g, and the nodes run "
                      "from %g to %g",
                      axis + 1, point[axis], first, last);
      }
    }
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

  // An event at the start counts as a read of the clock, so the program can tell that init saw it.
  [[nodiscard]] bool at(auto event) const {
    const bool happens = Context::at(event);
    probe_record->clock_reads += happens ? 1 : 0;
    return happens;
  }

  // Records any failure, and copies this context back into the one that it was made from.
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
  [[nodiscard]] auto end_time() const { return from_clock(Context::end_time()); }
  [[nodiscard]] bool has_reached(auto moment) const {
    return from_clock(Context::has_reached(moment));
  }
  [[nodiscard]] bool at(auto event) const { return from_clock(Context::at(event)); }
  [[nodiscard]] const auto& prepared() const { return *from_clock(&Context::prepared()); }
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
    } else if (status == running && is_within_step(state)) {
      record_failure("the step ended before its solver had; return the solver's status from it");
    }
    return status;
  }

  static void note_endless_step() {
    record_failure("a time step had not ended after " MP_STRING(MP_MAX_STEP_CALLS) " calls or draws (mp::again); "
                   "take more steps, or a stiff solver for a stiff system");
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
struct ProbeLoops : CpuLoops<Model> {
  static constexpr bool may_vectorise = false;

  [[gnu::cold]] static void step_by_path(const mp_job& job, const mp_tile& tile) {
    detail::step_by_path<Model>(job, tile);
  }

  [[gnu::cold]] static void finish(const mp_job& job) {
    const JobInputs<Model> inputs(job);
    for (std::uint64_t i = 0; i < job.paths; ++i) {
      job.status[i] = CpuLoops<Model>::finish_path(inputs, job, i, job.status[i]);
    }
  }
};

template <class Model>
inline constexpr mp_probe probe{&CpuEntries<ProbeLoops<Probed<Model>>>::code,
                                [](mp_probe_record* record) { probe_record = record; }};

}  // namespace mp::detail
