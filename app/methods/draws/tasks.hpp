// The work on a batch's draws, for either back end. Both are island tasks whose "paths" are rows.
#pragma once

#include <manypaths/random/counters.hpp>

#include "device/noise.hpp"
#include "device/sobol.hpp"
#include "device/team.hpp"
#include "methods/draws/law.hpp"

namespace manypaths {

// One drawn parameter.
struct Draw {
  Law law;
  std::uint64_t table;  // where its law's table starts, among those of all
  double least;         // of the values that the model takes
  double most;
  bool can_leave;  // whether the law can give any other
};

// Gives the uniform number whose quantile is a path's draw. Each parameter has two independent
// samples: the run's own, and a second one for Sobol indices.
struct DrawDesign {
  mp::Philox philox;
  std::uint32_t parameters;
  std::uint64_t replicates;
  std::uint64_t mirror;  // 1 if each odd path mirrors the draws of the one before it
  std::uint64_t scenario_path_step;
  bool is_sobol;

  // Under Sobol, neighbouring paths lie in different replicates, and so never share their draws.
  [[nodiscard]] MP_FN std::uint64_t paths_per_row() const { return is_sobol ? 1 : replicates; }

  // `path` is the first of its row.
  [[nodiscard]] MP_FN double random(std::uint64_t path, std::uint32_t parameter,
                                    std::uint32_t sample) const {
    const mp::PhiloxBlock block =
        philox(mp::counter(path & ~mirror, mp::Purpose::parameter, parameter, sample));
    const std::uint64_t bits =
        (std::uint64_t{block.word[1]} << 32 | block.word[0]) ^ (0 - (path & mirror));
    return mp::detail::from_bits(0x3ff0000000000000 | bits >> 12) - (1 - 0x1p-53);
  }

  [[nodiscard]] MP_FN std::uint32_t dimension(std::uint32_t parameter, std::uint32_t sample) const {
    return sample * parameters + parameter;
  }

  // The path's Sobol point, before its scramble.
  [[nodiscard]] MP_FN std::uint32_t coordinate(const std::uint32_t* directions, std::uint64_t path,
                                               std::uint32_t own_dimension) const {
    const auto point = static_cast<std::uint32_t>(path / sobol_replicates);
    return sobol_coordinate(directions + std::size_t{own_dimension} * sobol_bits,
                            point / static_cast<std::uint32_t>(replicates));
  }

  // Each replicate has a scramble of its own, and so does each independent scenario.
  [[nodiscard]] MP_FN double scrambled(std::uint32_t word, std::uint64_t path,
                                       std::uint32_t own_dimension) const {
    const std::uint64_t replicate = path - path % independent_path_step + path % sobol_replicates;
    const std::uint32_t cell =
        scramble(word, philox(mp::counter(replicate, mp::Purpose::parameter, own_dimension, 2)));
    return mp::detail::from_bits(0x3ff0000000000000 | std::uint64_t{cell} << 20) - (1 - 0x1p-33);
  }
};

// Fills `values`, as [sample][parameter][scenario][row].
struct DrawValues {
  DrawDesign design;
  const Draw* draws;
  const double* tables;
  const std::uint32_t* directions;
  std::uint32_t samples;
  std::uint64_t first_path;
  double* values;
  std::uint64_t stride;            // from one parameter's values to the next's
  std::uint32_t* is_out_of_range;  // is set if the model does not take some value

  MP_FN void operator()(const auto& team, const mp_job& job, const Island& island) const {
    const DrawDesign own = design;
    const std::uint64_t step = own.paths_per_row();
    const std::uint64_t first = first_path + island.place % job.scenarios * own.scenario_path_step +
                                island.first_path * step;
    for (std::uint32_t dimension = 0; dimension < samples * own.parameters; ++dimension) {
      const std::uint32_t parameter = dimension % own.parameters;
      const std::uint32_t sample = dimension / own.parameters;
      double* const row = values + dimension * stride + island.entry;
      if (own.is_sobol) {
        // The 32 replicates of a point follow each other, so a CPU works it out once for them.
        std::uint64_t point = ~std::uint64_t{0};
        std::uint32_t word = 0;
        team.each(island.size, [&](std::size_t i) {
          if ((first + i) / sobol_replicates != point) {
            point = (first + i) / sobol_replicates;
            word = own.coordinate(directions, first + i, dimension);
          }
          row[i] = mp::detail::from_bits(word);
        });
        team.each(island.size, [&](std::size_t i) {
          const auto bits = static_cast<std::uint32_t>(mp::detail::to_bits(row[i]));
          row[i] = own.scrambled(bits, first + i, dimension);
        });
      } else {
        team.each(island.size,
                  [&](std::size_t i) { row[i] = own.random(first + i * step, parameter, sample); });
      }
      const Draw draw = draws[parameter];
      with_quantile(draw.law, tables + draw.table, [&](const auto& quantile) {
        team.each(island.size, [&](std::size_t i) { row[i] = quantile(row[i]); });
      });
      const auto is_outside = [&](std::size_t i) {
        return std::int64_t{row[i] < draw.least || row[i] > draw.most};
      };
      if (draw.can_leave && total(team, island.size, is_outside) > 0) {
        team.once([&] { *is_out_of_range = 1; });
      }
    }
  }
};

// One number of the constants that a drawn value sets.
struct DrawTarget {
  std::uint32_t number;  // among the row's doubles, or its floats
  std::uint32_t dimension;
};

// Writes the drawn values into the rows of a model whose constants are its parameters.
struct WriteRows {
  const double* values;
  std::uint64_t stride;
  bool has_scenarios;  // whether each scenario has values of its own
  const DrawTarget* targets;
  std::uint32_t target_count;
  bool is_single;
  const std::uint64_t* blanks;  // [scenario][word]; null once the rows have their other numbers
  std::uint64_t row_words;
  std::uint64_t* rows;

  MP_FN void operator()(const auto& team, const mp_job& job, const Island& island) const {
    std::uint64_t* const first_row = rows + island.entry * row_words;
    const std::uint64_t words = row_words;
    if (blanks != nullptr) {
      const std::uint64_t* const blank = blanks + island.place % job.scenarios * words;
      team.each(island.size, [&](std::size_t i) {
        for (std::uint64_t word = 0; word < words; ++word) {
          first_row[i * words + word] = blank[word];
        }
      });
    }
    for (std::uint32_t k = 0; k < target_count; ++k) {
      const DrawTarget target = targets[k];
      const double* const from =
          values + target.dimension * stride + (has_scenarios ? island.entry : island.first_path);
      if (is_single) {
        float* const to = reinterpret_cast<float*>(first_row) + target.number;
        team.each(island.size,
                  [&](std::size_t i) { to[2 * i * words] = static_cast<float>(from[i]); });
      } else {
        std::uint64_t* const to = first_row + target.number;
        team.each(island.size,
                  [&](std::size_t i) { to[i * words] = mp::detail::to_bits(from[i]); });
      }
    }
  }
};

}  // namespace manypaths
