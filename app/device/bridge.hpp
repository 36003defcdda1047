// The Brownian bridge behind --generator sobol. The CPU and the GPU share this code.
//
// The steps form blocks of up to 32. Node 0 draws the sum of a slot's normals over all steps, and
// node 1 splits that between the two halves of the blocks. Node n leaves its halves to nodes 2n and
// 2n + 1. The first nodes take Sobol dimension node * slots + slot, and the rest Philox.
//
// Within a block, the path's usual normals are shifted together so that they add up to its sum,
// which leaves them independent and standard. Nothing is carried from block to block, so a job can
// start anywhere.
//
// On uneven steps, each normal counts with the root of its dt, so the sums are the increments of
// the Brownian motion, and the bridge divides them by time.
#pragma once

#include <manypaths/random/normal.hpp>

#include <algorithm>
#include <bit>

#include "core/numbers.hpp"
#include "device/noise.hpp"
#include "device/sobol.hpp"

namespace manypaths {

// Points are numbered in 32 bits. Higher bits of a path's number choose other scrambles.
inline constexpr std::uint64_t sobol_paths = std::uint64_t{sobol_replicates} << sobol_bits;

struct Bridge {
  static constexpr std::uint32_t max_sobol_nodes = 64;
  static constexpr std::uint32_t longest_block = 32;

  static std::uint32_t block_steps_of(std::uint64_t steps) {
    return std::min<std::uint64_t>(longest_block, std::bit_ceil(divide_up(steps, max_sobol_nodes)));
  }

  Bridge(std::uint64_t seed, std::uint64_t all_steps, std::uint32_t slot_count, bool mirrored,
         std::uint32_t first_dimension = 0)
      : philox(seed),
        steps(all_steps),
        block_steps(block_steps_of(all_steps)),
        blocks(divide_up(all_steps, block_steps)),
        slots(slot_count),
        sobol_nodes(std::min(max_sobol_nodes, (sobol_dimensions - first_dimension) / slot_count)),
        paths_per_point(sobol_replicates * (mirrored ? 2 : 1)) {}

  [[nodiscard]] MP_FN std::uint32_t steps_between(std::uint32_t first_block,
                                                  std::uint32_t end_block) const {
    return (end_block == blocks ? steps : end_block * block_steps) - first_block * block_steps;
  }

  [[nodiscard]] MP_FN double weight(std::uint32_t step) const {
    return weights != nullptr ? weights[step] : 1;
  }

  // The variance of the sum over these blocks.
  [[nodiscard]] MP_FN double span(std::uint32_t first_block, std::uint32_t end_block) const {
    return weights != nullptr ? weights[steps + end_block] - weights[steps + first_block]
                              : steps_between(first_block, end_block);
  }

  // Returns the key that scrambles this path's replicate.
  [[nodiscard]] MP_FN mp::PhiloxBlock key(std::uint64_t path, std::uint32_t dimension) const {
    return philox(mp::counter(path / sobol_paths * sobol_paths + path % sobol_replicates,
                              mp::Purpose::scramble, dimension));
  }

  // What to add to each of a block's normals, times its weight.
  [[nodiscard]] MP_FN double offset(std::uint32_t block, double sum, double sum_of_normals) const {
    return (sum - sum_of_normals) / span(block, block + 1);
  }

  // Calls emit(block, sums) for blocks [first, end) in order, with a sum for each of the paths.
  template <int Lanes>
  MP_FN void walk(const std::uint64_t* paths, std::uint32_t slot, std::uint32_t first,
                  std::uint32_t end, const auto& emit) const {
    struct Span {
      std::uint32_t node, first, end;
      double sums[Lanes];
    };
    Span stack[30];
    stack[0].node = 1;
    stack[0].first = 0;
    stack[0].end = blocks;
    double normals[Lanes];
    draw<Lanes>(paths, 0, slot, normals);
    for (int lane = 0; lane < Lanes; ++lane) {
      stack[0].sums[lane] = mp::sqrt(span(0, blocks)) * normals[lane];
    }
    for (int top = 0; top >= 0 && stack[top].first < end;) {
      Span& later = stack[top];
      if (later.end <= first) {
        --top;
      } else if (later.end - later.first == 1) {
        emit(later.first, later.sums);
        --top;
      } else {
        Span& earlier = stack[++top];
        earlier.node = 2 * later.node;
        earlier.first = later.first;
        earlier.end = (later.first + later.end) / 2;
        const double share = span(earlier.first, earlier.end) / span(later.first, later.end);
        const double spread = mp::sqrt(share * span(earlier.end, later.end));
        draw<Lanes>(paths, later.node, slot, normals);
        for (int lane = 0; lane < Lanes; ++lane) {
          earlier.sums[lane] = share * later.sums[lane] + spread * normals[lane];
          later.sums[lane] -= earlier.sums[lane];
        }
        later.node = earlier.node + 1;
        later.first = earlier.end;
      }
    }
  }

  // Each stage has a loop of its own, which the CPU runs in vectors.
  template <int Lanes>
  MP_FN void draw(const std::uint64_t* paths, std::uint32_t node, std::uint32_t slot,
                  double* normals) const {
    const auto own_block = [&](int lane) {
      return philox(mp::counter(paths[lane], mp::Purpose::bridge, node, slot));
    };
    std::uint32_t words[Lanes];
    if (node < sobol_nodes) {
      draw_points(paths, node * slots + slot, words);
    } else {
      for (int lane = 0; lane < Lanes; ++lane) {
        words[lane] = own_block(lane).word[0];
      }
    }
    std::uint32_t far_tails = 0;
    for (int lane = 0; lane < Lanes; ++lane) {
      normals[lane] = mp::table_normal(normal_rows, words[lane]);
      far_tails += mp::in_far_tail(words[lane]) ? 1 : 0;
    }
    for (int lane = 0; far_tails > 0 && lane < Lanes; ++lane) {
      if (mp::in_far_tail(words[lane])) {
        const mp::PhiloxBlock extra = own_block(lane);
        normals[lane] =
            mp::far_tail_normal(words[lane], std::uint64_t{extra.word[2]} << 32 | extra.word[1]);
      }
    }
  }

  template <int Lanes>
  MP_FN void draw_points(const std::uint64_t* paths, std::uint32_t dimension,
                         std::uint32_t (&words)[Lanes]) const {
    mp::PhiloxBlock own_keys[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) {
      const std::uint64_t path = paths[lane];
      words[lane] = lane > 0 && (path ^ paths[lane - 1]) < paths_per_point
                        ? words[lane - 1]
                        : sobol_coordinate(directions + std::size_t{dimension} * sobol_bits,
                                           path % sobol_paths / paths_per_point);
      own_keys[lane] = keys != nullptr
                           ? keys[dimension * sobol_replicates + path % sobol_replicates]
                           : key(path, dimension);
    }
    for (int lane = 0; lane < Lanes; ++lane) {
      words[lane] = scramble(words[lane], own_keys[lane]);
    }
  }

  mp::Philox philox;
  std::uint32_t steps;
  std::uint32_t block_steps;
  std::uint32_t blocks;
  std::uint32_t slots;
  std::uint32_t sobol_nodes;
  std::uint32_t paths_per_point;

  // In the memory of the processor that does the work.
  const std::uint32_t* directions = nullptr;  // of sobol_nodes * slots dimensions
  const double* weights = nullptr;  // of each step, and then the time at each block's start
  const mp::NormalRow* normal_rows = nullptr;
  const mp::PhiloxBlock* keys = nullptr;  // [dimension][replicate] of the paths in hand, or null
};

}  // namespace manypaths
