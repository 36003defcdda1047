// What the CPU's loops take from a job.
#pragma once

#include <manypaths/detail/cpu/path_rows.hpp>

namespace mp::detail {

// What a job's paths read within the first segment of its calendar, if it has one. g++ will not
// vectorise a conditional read through a pointer, so for vectors the constants are copied, unless
// they are so large that this costs more than it saves.
template <class Model, bool ForVectors = false>
struct JobInputs {
  using Constants = typename Path<Model>::Constants;
  using Scalar = typename Traits<Model>::Scalar;

  explicit JobInputs(const mp_job& job)
      : constants(*static_cast<const Constants*>(job.constants)),
        settings(job, job.tables),
        segment(job.calendar.segments != nullptr ? *job.calendar.segments : endless_segment(job.dt),
                job.calendar.event_counts),
        tallies(job.scores),
        tables(job.tables) {
    // A step reads a rule for early exercise whether or not there is one.
    if constexpr (HasBasis<Model>) {
      static constexpr double no_rule[1 + number_count<typename Model::Basis>]{};
      settings.rule = job.rule_numbers != 0 ? job.rule : no_rule;
    }
  }

  [[nodiscard]] typename Path<Model>::Place place(std::uint64_t path, std::uint32_t step) const {
    return {settings, tables, facts(path, step, segment.after(step))};
  }

  [[nodiscard]] PathFacts<Scalar> facts(std::uint64_t path, std::uint32_t step,
                                        const Clock<Scalar>& clock) const {
    return {path, step, clock, settings.mirror,
            HasTallies<Model> ? tally_words(tallies, 0, path) : nullptr};
  }

  // The context of one lane in the tile's step `i`. `Draws` is its base class for draws on demand,
  // and `opening` is passed to that class's constructor.
  template <class Draws, class Lookup>
  [[nodiscard]] StepContext<Draws, Traits<Model>::normals, Traits<Model>::uniforms, double, lanes>
  context(const mp_tile& tile, std::uint64_t i, int lane, std::uint64_t path, const Lookup& lookup,
          const auto& opening) const {
    const auto number = static_cast<std::uint32_t>(tile.first_step + i);
    // The vector loop only notes its scores. Finding their words takes a division, which has no
    // vector form, and which g++ may fail to drop from a long step.
    PathFacts<Scalar> known =  // NOLINT(misc-const-correctness): it must go to registers

        ForVectors
            ? PathFacts<Scalar>{path, number, segment.during(number), settings.mirror, nullptr}
            : facts(path, number, segment.during(number));
    return {Position<typename Traits<Model>::Settings, Lookup>(settings, tables, known, lookup),
            tile.normals + i * Traits<Model>::normals * lanes + lane,
            tile.uniforms + i * Traits<Model>::uniforms * lanes + lane, opening};
  }

  alignas(64) std::conditional_t<ForVectors && sizeof(Constants) <= 65536, Constants,
                                 const Constants&> constants;
  typename Traits<Model>::Settings settings;
  TimeSegment<Scalar> segment;
  mp_scores tallies;
  const double* tables;
};

}  // namespace mp::detail
