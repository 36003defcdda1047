#pragma once

#include <cstring>
#include <manypaths/detail/model/clock.hpp>
#include <manypaths/detail/model/prepared_steps.hpp>
#include <manypaths/detail/model/record_buffers.hpp>
#include <manypaths/detail/model/tally.hpp>
#include <manypaths/detail/tables/interpolation.hpp>
#include <manypaths/random/philox.hpp>

namespace mp::detail {

template <class Lookup>
concept KeepsTallies = requires(const Lookup& lookup) { lookup.tallies; };

// What all paths of a job share. It is made on the host, from tables in the host's memory.
template <class ScalarType, int TableCount, int TallyCount, int RecordCount = 0,
          class PreparedType = void>
struct JobSettings {
  using Scalar = ScalarType;
  using Prepared = PreparedType;

  JobSettings(const mp_job& job, [[maybe_unused]] const double* tables)
      : step_size{job.dt, sqrt(job.dt)},
        philox(job.seed),
        mirror(job.mirror),
        records(job),
        prepared(job),
        rule_numbers(job.rule_numbers),
        rule(job.rule) {
    if constexpr (TableCount > 0) {
      if (job.table_index != nullptr) {
        std::memcpy(static_cast<void*>(layouts), layouts_in(job.table_index), sizeof layouts);
      }
      for (int table = 0; table < TableCount; ++table) {
        TableLayout<Scalar>& layout = layouts[table];
        if (job.table_index == nullptr) {
          layout = plain_layout<Scalar>(table, tables);
        }
        if (job.grids != nullptr && job.grids[table].values != nullptr) {
          grids[table] = job.grids[table];
          layout.is_grid = true;
          layout.is_guided = layout.has_gpu_index = false;
        }
      }
    }
    if (TallyCount > 0 && job.scores.words != nullptr) {
      std::memcpy(meshes, job.scores.meshes, sizeof meshes);
      tally_sums = job.scores.sums;
      owns_tallies = job.scores.is_exclusive != 0;
    }
  }

  // `numbers` are a point and then a weight. Adds the weight to the point's cell in `words`, the
  // sums of the path's group. A back end's Lookup may keep some of the sums itself.
  template <int Axes, int Count, class Lookup = PlainLookup>
  MP_FN void tally(int index, std::uint64_t* words, const double (&numbers)[Count],
                   [[maybe_unused]] const Lookup& lookup = {}) const {
    const mp_mesh& mesh = meshes[index];
    if (scores_tallies && tally_sums != 0 && mesh.cells != 0) {
      const TallySums sums{words + mesh.first_sum, tally_sums, mesh.cells, owns_tallies};
      score<Axes>(mesh, sums, numbers, numbers[Count - 1], [&]([[maybe_unused]] auto... scored) {
        if constexpr (KeepsTallies<Lookup>) {
          return lookup.tallies.add(index, mesh, sums, scored...);
        } else {
          return false;
        }
      });
    }
  }

  StepSize<Scalar> step_size;
  Philox philox;
  std::uint32_t mirror;
  std::uint32_t tally_sums = 0;
  bool owns_tallies = false;
  RecordBuffers<RecordCount> records;
  PreparedSteps<Prepared> prepared;
  std::uint32_t rule_numbers;
  const double* rule;
  TableLayout<Scalar> layouts[TableCount > 0 ? TableCount : 1]{};
  // These are set only where they are in use.
  mp_grid grids[TableCount > 0 ? TableCount : 1];
  mp_mesh meshes[TallyCount > 0 ? TallyCount : 1];
};

}  // namespace mp::detail
