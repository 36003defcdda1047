// The adjoint pass over one path, for both back ends. It has no tape of operations. For each step,
// it takes the Jacobian forwards on Jets, a chunk of inputs at a time, and multiplies by it from
// the left. The inputs are the first look-ups, then the state, and then the constants' directions.
#pragma once

#include <manypaths/detail/autodiff/adjoint_model.hpp>
#include <manypaths/detail/autodiff/jet_constants.hpp>
#include <manypaths/detail/autodiff/node_scores.hpp>

namespace mp::detail {

#ifdef MP_ADJOINT_LAYOUT

// One of the `count` parameters whose derivatives are wanted.
struct WantedParameter {
  int index;
  int count;
  const double* slopes;  // of the constants' directions, by this parameter
};

// What the paths of one scenario read for one group of outputs. The constants and their rates are
// the same for all groups, so a kernel may point those at a copy.
struct PullInputs {
  std::uint64_t group;
  const double* given;
  const double* constants;  // of the job's steps
  const double* rates;
};

template <class Plain>
class Pullback {
 public:
  using Settings = typename Traits<Plain>::Settings;

  using Tables = WantedTables<Plain>;
  static constexpr int outputs = MP_ADJOINT_OUTPUTS;
  static constexpr int active = JetConstants::directions;
  static constexpr int numbers = number_count<typename Plain::State>;
  static constexpr int adjoints = outputs * numbers;
  static constexpr int gradients = outputs * active;
  static constexpr int normals = Traits<Plain>::normals;
  static constexpr int lookups = Tables::bits != 0 ? 2 : 0;
  static constexpr int no_lookup = -lookups;  // as SeededLookups::first, this seeds none
  static constexpr int input_chunks = (lookups + numbers + active - 1) / Jet::width + 1;
  static constexpr bool rereads_constants = JetLayout::words + JetConstants::seeds > 40;
  using Sums = CornerSums<outputs, Tables::max_axes, Tables::only>;
  using Scores = NodeScores<outputs, Sums::count>;

  MP_FN static PullInputs inputs_of(const mp_call& call, std::uint64_t scenario,
                                    std::uint64_t group, const void* constants) {
    const double* given = call.given + scenario * call.given_step + group * call.group_step;
    return {group, given, static_cast<const double*>(constants), given + first_rate};
  }

  // The path is the job's entry i. `segment` is the one that holds the job's steps.
  MP_FN Pullback(const mp_job& job, const Settings& settings, const TimeSegment<double>& segment,
                 const PullInputs& inputs, std::uint64_t path, std::uint64_t i)
      : job_(job),
        settings_(settings),
        segment_(segment),
        group_(inputs.group),
        given_(inputs.given),
        constants_(inputs.constants),
        rates_(inputs.rates),
        path_(path),
        i_(i) {}

  [[nodiscard]] MP_FN Scores make_scores(std::uint64_t scenario) const {
    return {job_.scores, lookups > 0 ? tally_words(job_.scores, scenario, path_) : nullptr,
            given_ + 1 + outputs};
  }

  // `scores` takes the derivatives by nodes, as a NodeScores does.
  template <std::uint64_t Function>
  MP_FN void run([[maybe_unused]] const auto& scores) {
    if constexpr (Function == MP_CALL_PULL_PREPARE) {
      for_each_index<gradients>([&](int k) { gradient(k) = stored_gradient(k); });
      for_each_index<gradients>([&](int k) { stored_gradient(k) = 0; });
      const bool has_failed = job_.status[i_] == MP_FAILED;
      for_each_parameter([&](const WantedParameter& one) { add_to_parameter(one, has_failed); });
    } else if (job_.status[i_] != MP_FAILED) {
      Sums sums;
      pull_function<Function>([&](int /*number*/, const auto& around, const auto& derivatives) {
        sums.add(around, derivatives, scores);
      });
      sums.finish(scores);
      for_each_index<adjoints>([&](int k) { stored_adjoint(k) = adjoint(k); });
      for_each_index<gradients>([&](int k) { add_to(stored_gradient(k), gradient(k)); });
    }
  }

  // The other public members are the parts of `run`, for the CPU's loop over paths.
  MP_FN double& adjoint(int k) { return adjoint_[k / numbers][k % numbers]; }
  MP_FN double& gradient(int k) { return gradient_[k % outputs][k / outputs]; }

  // Where the path keeps its adjoint and its gradient between calls.
  [[nodiscard]] MP_FN double& stored_adjoint(int k) const {
    return stored(k / numbers, k % numbers);
  }
  [[nodiscard]] MP_FN double& stored_gradient(int k) const {
    return stored(k % outputs, numbers + k / outputs);
  }

  // The tape's entry that has the state after this many steps.
  [[nodiscard]] MP_FN const double* entry(std::uint32_t steps) const {
    const auto index = static_cast<std::int64_t>(steps - job_.first_step) - 1;
    return job_.tape + index * entry_rows * static_cast<std::int64_t>(job_.stride) + i_;
  }

  // `before` is entry(step). score(number, nodes, derivatives) takes each look-up in turn.
  template <class Lookup>
  MP_FN void pull_step(std::uint32_t step, const double* before, const Lookup& lookup,
                       const auto& score) {
    double draws[normals + 1]{};
    MP_UNROLL
    for (int slot = 0; slot < normals; ++slot) {
      draws[slot] = *rows_on(before, entry_rows + numbers + slot);
    }
    pull<numbers>(
        before, by_adjoint(), score,
        [&](State& state, const Constants& constants, Lookups& seeded) {
          using Context =
              typename Traits<Plain>::template StepInput<Lookup, Generators::philox, double, 1>;
          On<Context, Lookup> in(Context(place(step, segment_.during(step), lookup), draws, draws,
                                         [](Stream& /*stream*/) {}),
                                 seeded);
          Model::step(state, constants, in);
          return state;
        });
  }

  MP_FN void for_each_parameter(const auto& visit) const {
    const auto count = static_cast<int>(given_[0]);
    const double* slopes = given_ + first_rate + JetConstants::seeds;
    MP_KEEP_LOOP
    for (int index = 0; index < count; ++index, slopes += active) {
      visit(WantedParameter{index, count, slopes});
    }
  }

  // The chain rule through prepare.
  MP_FN void add_to_parameter(const WantedParameter& parameter, bool has_failed) const {
    double sums[outputs];
    for_each_index<outputs>([&](int output) { sums[output] = derivative(output, parameter); });
    MP_UNROLL
    for (int k = 0; k < active; ++k) {
      for_each_index<outputs>([&](int output) {
        sums[output] = fma(parameter.slopes[k], gradient_[output][k], sums[output]);
      });
    }
    for_each_index<outputs>([&](int output) {
      derivative(output, parameter) =
          ((abs(sums[output]) < steepest_derivative) & !has_failed) ? sums[output] : not_a_number();
    });
  }

 private:
  using Model = typename Rebound<Plain, Jet>::Type;
  using State = typename Model::State;
  using Constants = typename Traits<Model>::Constants;

  static constexpr int entry_rows = numbers + normals;
  static constexpr int first_rate =
      (2 + outputs * (1 + Tables::count * MP_PULL_TABLE_NUMBERS)) / 2 * 2;

  using Lookups = SeededLookups<lookups, Tables::max_axes>;
  template <class Context, class Lookup = PlainLookup>
  using On = JetContext<Context, Lookups, Tables::bits, !std::is_same_v<Lookup, PlainLookup>>;

  [[nodiscard]] MP_FN double& stored(int output, int row) const {
    return job_.state[((group_ * outputs + output) * (numbers + active) + row) * job_.stride + i_];
  }

  [[nodiscard]] MP_FN double& derivative(int output, const WantedParameter& parameter) const {
    const std::uint64_t row = (group_ * outputs + output) * parameter.count + parameter.index;
    return job_.outputs[row * job_.stride + i_];
  }

  // A GPU's thread need not wait for an atomic addition. Where the compiler knows the amount to be
  // 0, it drops it.
  MP_FN static void add_to(double& sum, double amount) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(&sum));
    if (amount != 0) {
      atomicAdd(&sum, amount);
    }
#else
    sum += amount;
#endif
  }

  // A stride that fits an int saves a GPU several instructions.
  [[nodiscard]] MP_FN const double* rows_on(const double* number, int rows) const {
    return number + std::int64_t{rows} * static_cast<int>(job_.stride);
  }

  // Prefetches the tape's entry before this one. Four neighbouring paths share each 32 bytes of a
  // row, so each fetches a quarter of the rows. A long state is left out: the Jacobian may not read
  // it.
  MP_FN void prefetch_before([[maybe_unused]] const double* entry) const {
#ifdef __CUDA_ARCH__
    MP_UNROLL
    for (int row = numbers <= 4 ? -entry_rows : -normals; row < 0; row += 4) {
      const int own = row + static_cast<int>(static_cast<unsigned>(i_) % (row < -4 ? 4 : -row));
      asm volatile("prefetch.global.L2 [%0];" ::"l"(rows_on(entry, own)));
    }
#endif
  }

  // Left alone, nvcc loads all constants and their rates before the loop, and spills them. This
  // adds an offset that is always 0, since no step has the number last_step, but nvcc cannot know
  // that.
  MP_FN void keep_from_hoisting([[maybe_unused]] std::uint32_t step) {
#ifdef __CUDA_ARCH__
    if constexpr (rereads_constants) {
      const int none = step == static_cast<std::uint32_t>(job_.last_step) ? 2 : 0;
      constants_ += none;
      rates_ += none;
    }
#endif
  }

  template <class Lookup = PlainLookup>
  [[nodiscard]] MP_FN Position<Settings, Lookup> place(std::uint32_t step,
                                                       const Clock<double>& clock,
                                                       const Lookup& lookup = {}) const {
    return {settings_, job_.tables, {path_, step, clock, settings_.mirror, nullptr}, lookup};
  }

  template <std::uint64_t Function>
  MP_FN void pull_function(const auto& score) {
    const auto first = static_cast<std::uint32_t>(job_.first_step);
    const auto end = static_cast<std::uint32_t>(job_.end_step);
    if constexpr (Function == MP_CALL_PULL_OUTPUTS) {
      pull_outputs(end, score);
    } else {
      for_each_index<adjoints>([&](int k) { adjoint(k) = stored_adjoint(k); });
    }
    if constexpr (Function == MP_CALL_PULL_STEPS) {
      const double* before = entry(end);
      MP_KEEP_LOOP
      for (std::uint32_t step = end; step-- > first;) {
        before = rows_on(before, -entry_rows);
        if (step > first) {
          prefetch_before(before);
        }
        keep_from_hoisting(step);
        pull_step(step, before, PlainLookup(), score);
      }
    } else if constexpr (Function == MP_CALL_PULL_INIT) {
      pull_init(score);
    }
  }

  MP_FN void pull_outputs(std::uint32_t steps, const auto& score) {
    constexpr int count = number_count<typename Traits<Plain>::Outputs>;
    const auto add = [&](int output, int row, double slope, double sum) {
      return given_[1 + output] == row ? sum + slope : sum;
    };
    pull<count>(entry(steps), add, score,
                [&](State& state, const Constants& constants, Lookups& seeded) {
                  using Context = typename Traits<Plain>::ObserveInput;
                  On<Context> at(Context(place(steps, segment_.after(steps)), false), seeded);
                  if constexpr (HasOutputs<Model>) {
                    return Model::observe(state, constants, at);
                  } else {
                    return state;
                  }
                });
    MP_UNROLL
    for (int k = 0; k < adjoints; ++k) {
      adjoint(k) = add(k / numbers, count + k % numbers, 1, adjoint(k));
    }
  }

  MP_FN void pull_init(const auto& score) {
    pull<numbers>(entry(0), by_adjoint(), score,
                  [&](State& /*state*/, const Constants& constants, Lookups& seeded) {
                    using Context = typename Traits<Plain>::InitInput;
                    On<Context> in(Context(place(0, segment_.after(0)), Purpose::init_demand,
                                           [](Stream& /*stream*/) {}),
                                   seeded);
                    return Model::init(constants, in);
                  });
  }

  [[nodiscard]] MP_FN auto by_adjoint() const {
    return [this](int output, int row, double slope, double sum) {
      return fma(adjoint_[output][row], slope, sum);
    };
  }

  // Takes the adjoint from the `Count` results of a function of the model's back to its inputs.
  // add(output, result, slope, sum) adds one entry of the Jacobian to a sum.
  template <int Count>
  MP_FN void pull(const double* stored_state, const auto& add, const auto& score,
                  const auto& function) {
    double state[numbers];
    MP_UNROLL
    for (int k = 0; k < numbers; ++k) {
      state[k] = *rows_on(stored_state, k);
    }
    double before[outputs][numbers]{};
    int seen = 0;
    for_each_index<input_chunks>([&](auto chunk) {
      constexpr int first = decltype(chunk)::value * Jet::width;
      seen = pull_chunk<Count, first, Jet::width>(state, first == 0 ? 0 : no_lookup, before, add,
                                                  score, function);
    });
    if constexpr (lookups > 0) {
      MP_KEEP_LOOP
      for (int first = lookups; first < seen; first += lookups) {
        pull_chunk<Count, 0, lookups>(state, first, before, add, score, function);
      }
    }
    for_each_index<adjoints>([&](int k) { adjoint(k) = before[k / numbers][k % numbers]; });
  }

  // Does the work of `pull` for the inputs [First, First + Width). Returns how many look-ups the
  // function made in wanted tables.
  template <int Count, int First, int Width>
  MP_FN int pull_chunk(const double (&values)[numbers], int first_lookup,
                       double (&before)[outputs][numbers], const auto& add, const auto& score,
                       const auto& function) {
    State state;
    for_each_index<numbers>([&](auto index) {
      constexpr int k = decltype(index)::value;
      Jet& own = reinterpret_cast<Jet*>(&state)[k] = values[k];
      if constexpr (lookups + k >= First && lookups + k < First + Width) {
        own.seed(lookups + k - First);
      }
    });
    JetConstants constants(constants_);
    constants.seed<First - lookups - numbers, Width>(
        static_cast<const double*>(__builtin_assume_aligned(rates_, 16)));
    Lookups found{first_lookup};
    auto results = function(state, constants.as<Constants>(), found);

    for_each_index<Width>([&](auto direction) {
      constexpr int k = decltype(direction)::value;
      constexpr int input = First + k;
      const auto add_column = [&](int output, double sum) {
        for_each_index<Count>([&](int row) {
          if (const Jet& result = reinterpret_cast<const Jet*>(&results)[row]; result.has(k)) {
            sum = add(output, row, result.slope[k], sum);
          }
        });
        return sum;
      };
      [[maybe_unused]] double of_lookup[outputs];
      for_each_index<outputs>([&](int output) {
        if constexpr (input < lookups) {
          of_lookup[output] = add_column(output, 0);
        } else if constexpr (input < lookups + numbers) {
          before[output][input - lookups] = add_column(output, 0);
        } else if constexpr (input < lookups + numbers + active) {
          double& sum = gradient_[output][input - lookups - numbers];
          sum = add_column(output, sum);
        }
      });
      if constexpr (input < lookups) {
        if (first_lookup + k < found.seen) {
          score(first_lookup + k, found.nodes[k], of_lookup);
        }
      }
    });
    return found.seen;
  }

  const mp_job& job_;
  const Settings& settings_;
  const TimeSegment<double>& segment_;
  std::uint64_t group_;
  const double* given_;
  const double* constants_;
  const double* rates_;
  std::uint64_t path_;
  std::uint64_t i_;
  double adjoint_[outputs][numbers]{};
  double gradient_[outputs][active + 1]{};
};

#endif

}  // namespace mp::detail
