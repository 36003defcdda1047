// Reads the on-demand random streams of a tile's paths side by side, within one step.
#pragma once

#include <cstring>
#include <manypaths/detail/cpu/lanes.hpp>
#include <manypaths/random/stream.hpp>

namespace mp::detail {

// The widest vector, in doubles.
inline constexpr int group_lanes = 8;

// Like in_all_lanes, for the first `count` lanes and the rest of their group.
template <int Group = group_lanes>
void in_first_lanes(int count, const auto& work) {
  MP_KEEP_CPU_LOOP
  for (int first = 0; first < count; first += Group) {
#pragma omp simd
    for (int lane = first; lane < first + Group; ++lane) {
      work(lane);
    }
  }
}

// A source of bits for a sampler, from up to two pairs of words that have been read already.
struct GivenPairs {
  std::uint64_t bits() {
    const std::uint64_t pair = first;
    first = second;
    ++taken;
    return pair;
  }

  std::uint64_t first = 0;
  std::uint64_t second = 0;
  std::int64_t taken = 0;
};

struct LaneStreams {
  void open(const mp_job& job, const mp_tile& tile, const Philox& philox) {
    const std::uint64_t mirror = job.mirror;
    shared = {&philox, tile.draw_blocks, 0, (job.features & MP_FEATURE_FAST_NOISE) != 0,
              static_cast<std::uint32_t>(mirror)};
    in_all_lanes([&](int lane) {
      path[lane] = tile.path[lane] & ~mirror;
      flip[lane] = (tile.path[lane] & mirror) != 0 ? ~std::uint64_t{0} : 0;
    });
  }

  // Moves the streams to the tile's step `i`.
  void go_to(const mp_tile& tile, std::uint64_t i) {
    shared.step = static_cast<std::uint32_t>(tile.first_step + i);
    if (tile.demand != nullptr) {
      std::memcpy(fast_word, tile.demand + 2 * i * lanes, sizeof fast_word);
      std::memcpy(fast_key, tile.demand + (2 * i + 1) * lanes, sizeof fast_key);
    }
  }

  void copy_lane(const LaneStreams& from, int lane, int to) {
    path[to] = from.path[lane];
    flip[to] = from.flip[lane];
    fast_word[to] = from.fast_word[lane];
    fast_key[to] = from.fast_key[lane];
  }

  [[nodiscard]] Stream stream_of(int lane, std::uint32_t position) const {
    Stream stream(*shared.philox, path[lane] | (flip[lane] & shared.mirror), Purpose::step_demand,
                  shared.step, shared.mirror);
    if (shared.is_fast) {
      stream.open_fast(static_cast<std::uint32_t>(fast_word[lane]), fast_key[lane]);
    }
    stream.seek(position);
    return stream;
  }

  // Writes `wanted` pairs of each lane's stream, from its own position on. `pairs` has two rows to
  // spare.
  void read(int count, const std::int64_t* positions, int wanted,
            std::uint64_t (*pairs)[lanes]) const {
    const std::uint32_t step = shared.step;
    if (shared.is_fast) {
      MP_KEEP_CPU_LOOP
      for (int i = 0; i < wanted; ++i) {
        in_first_lanes(count, [&](int lane) {
          pairs[i][lane] =
              flip[lane] ^ Stream::fast_pair(fast_word[lane], fast_key[lane], step,
                                             static_cast<std::uint64_t>(positions[lane] + i));
        });
      }
      return;
    }
    const bool any_odd =
        bits_of_any([&](int lane) { return -(positions[lane] & 1) & lane_bits[lane]; })
            << (64 - count) !=
        0;
    const std::uint64_t first = counter(0, Purpose::step_demand, 0).word[1];
    const int drawn = wanted + (any_odd ? 1 : 0);
    MP_KEEP_CPU_LOOP
    for (int i = 0; i < drawn; i += 2) {
      alignas(64) std::uint64_t details[lanes];
      in_all_lanes([&](int lane) {
        details[lane] = first + (static_cast<std::uint64_t>(positions[lane] + i) >> 1);
      });
      shared.draw_blocks(shared.philox, step, details, path, count, pairs[i]);
    }
    const int to_mend = any_odd || shared.mirror != 0 ? wanted : 0;
    MP_KEEP_CPU_LOOP
    for (int i = 0; i < to_mend; ++i) {
      in_first_lanes(count, [&](int lane) {
        const std::uint64_t even = pairs[i][lane];
        const std::uint64_t odd = pairs[i + 1][lane];
        pairs[i][lane] = flip[lane] ^ ((positions[lane] & 1) != 0 ? odd : even);
      });
    }
  }

  alignas(64) std::uint64_t path[lanes];  // without its mirror bit
  std::uint64_t flip[lanes];
  std::uint64_t fast_word[lanes];
  std::uint64_t fast_key[lanes];
  struct {
    const Philox* philox;
    mp_draw_blocks draw_blocks;
    std::uint32_t step;
    bool is_fast;
    std::uint32_t mirror;
  } shared;
};

}  // namespace mp::detail
