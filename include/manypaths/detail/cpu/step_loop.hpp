// One pass of a model's step over a tile's lanes. This file has one loop over lanes, so that
// `manypaths check` can find it in g++'s report by the file's name.
#pragma once

#include <manypaths/detail/cpu/job_inputs.hpp>
#include <manypaths/detail/cpu/lane_context.hpp>

namespace mp::detail {

// OpenMP combines a reduction once for each vector lane, even if the loop has no iterations. This
// one counts those calls, and so gives a loop's vector width without running its body.
#ifndef __CUDACC__
#pragma omp declare reduction(vector_width:int : omp_out += 1)
#endif

// Whether a step may take several passes, or leave work for later; see requests.hpp.
template <class Model>
inline constexpr bool has_passes =
    Traits<Model>::on_demand || has_fields<Model>() || HasTallies<Model> || HasRecords<Model>;

// Whether a step has so few numbers that it mostly waits for its own results, and that the
// registers have room for other work meanwhile. Its loop then takes two vectors at once, and is
// scheduled.
template <class Model>
inline constexpr bool is_narrow =
    !has_passes<Model> &&
    number_count<typename Model::State> + Traits<Model>::normals + Traits<Model>::uniforms <= 8;

template <class Model, class Target>
class StepLoop {
 public:
  using Scalar = typename Traits<Model>::Scalar;

  // Takes the tile's step number `i`, unless this is a dry run, and returns whether the loop has
  // vectors. The states are [number][lane].
  bool run(const JobInputs<Model, true>& inputs, const mp_tile& shared_tile, Requests& requests,
           std::uint64_t i, const Plain<Scalar>* from, Plain<Scalar>* to, bool is_dry_run) {
    mp_tile tile =
        shared_tile;  // NOLINT(misc-const-correctness): no store in the loop can change it
    // NOLINTNEXTLINE(misc-const-correctness): g++ 12 would keep a constant one in memory.
    Lookup lookup{VectorLookup<Model>{
        inputs.settings, inputs.tables,
        inputs.segment.time_of(static_cast<std::uint32_t>(tile.first_step + i))}};
    [[maybe_unused]] const auto prepared = copy_of_prepared(inputs, tile.first_step + i);
    if constexpr (HasPrepareStep<Model>) {
      lookup.prepared = &prepared;
    }
    const int count = lanes * static_cast<int>(!is_dry_run);
    int width = 0;
    LaneMarks marks;
#pragma omp simd reduction(vector_width : width)
    for (int lane = 0; lane < count; ++lane) {
      step_lane(inputs, tile, lookup, requests, i, lane, from, to);
      if constexpr (is_narrow<Model>) {
        marks.mark(lane);
      }
    }
    marks.keep();
    if (tile.is_vectorised != nullptr) {
      *tile.is_vectorised = width > 1 ? 1 : 0;
    }
    return width > 1;
  }

  alignas(64) std::uint64_t paths[lanes];
  alignas(64) Rank<Scalar> outcomes[lanes]{};
  typename LaneScores<Model>::All scores;
  LaneConstants<Model> constants;

 private:
  // A step without passes has no need of the lanes' context, and compiles faster without it.
  using Lookup =
      std::conditional_t<has_passes<Model>, LaneLookup<Model, Target>, VectorLookup<Model>>;
  using Draws =
      std::conditional_t<has_passes<Model>, LaneDraws<Model, Target>,
                         DrawContext<Position<SettingsOf<Model>, Lookup>, false, Generators::both>>;

  static auto copy_of_prepared([[maybe_unused]] const JobInputs<Model, true>& inputs,
                               [[maybe_unused]] std::uint64_t step) {
    if constexpr (HasPrepareStep<Model>) {
      return inputs.settings.prepared.of(0, static_cast<std::uint32_t>(step));
    } else {
      return nullptr;
    }
  }

  // A function of its own: variables declared in the simd loop itself would not reach registers. It
  // is flattened by itself too, since g++ takes two rounds to break the context up into registers.
  [[gnu::flatten]] void step_lane(const JobInputs<Model, true>& inputs, const mp_tile& tile,
                                  const Lookup& lookup, Requests& all, std::uint64_t i, int lane,
                                  const Plain<Scalar>* from, Plain<Scalar>* to) {
    typename Model::State state;
    load_column(state, from + lane, lanes);
    auto input =
        inputs.template context<Draws>(tile, i, lane, paths[lane], lookup, LaneOpening{&all, lane});
    const int status = Path<Model>::step(state, constants.of_lane(lane, inputs.constants), input);
    outcomes[lane] = status;
    store_column(state, to + lane, lanes);
    if constexpr (has_passes<Model>) {
      input.report(all, scores, lane, status);
    }
  }
};

}  // namespace mp::detail
