// The lanes of a tile, and sets of them.
#pragma once

#include <manypaths/abi.h>

#include <array>
#include <bit>
#include <cstdint>
#include <manypaths/detail/compiler.hpp>
#include <utility>

namespace mp::detail {

inline constexpr int lanes = MP_TILE_LANES;

using LaneSet = std::uint32_t;  // a bit for each lane
static_assert(sizeof(LaneSet) * 8 == lanes);
inline constexpr LaneSet all_lanes = ~LaneSet{0};

// 1 << lane, as a table, since g++ would not vectorise the shift.
alignas(64) inline constexpr auto lane_bits = [] {
  std::array<std::uint64_t, lanes> bits{};
  for (int lane = 0; lane < lanes; ++lane) {
    bits[lane] = std::uint64_t{1} << lane;
  }
  return bits;
}();

inline bool has_lane(LaneSet set, int lane) { return (set & lane_bits[lane]) != 0; }

// The work must have no loop, and must touch only its own lane.
inline void in_all_lanes(const auto& work) {
#pragma omp simd
  for (int lane = 0; lane < lanes; ++lane) {
    work(lane);
  }
}

// g++ takes as many turns of a loop at once as a vector holds of its narrowest type. So a loop over
// doubles that also marks its lanes here works on two vectors side by side, and each fills the time
// in which the other waits for a result.
class LaneMarks {
 public:
  void mark(int lane) { marks_[lane] = lane; }
  void keep() const { asm volatile("" ::"m"(marks_)); }  // or g++ would drop the stores

 private:
  alignas(64) std::int32_t marks_[lanes];
};

// The bits that any lane's word has.
inline std::uint64_t bits_of_any(const auto& word) {
  alignas(64) std::uint64_t bits[lanes];
  in_all_lanes([&](int lane) { bits[lane] = word(lane); });
  // g++ would do the end of a simd reduction one lane at a time.
  using Four [[gnu::vector_size(32), gnu::may_alias]] = std::uint64_t;
  const auto* fours = reinterpret_cast<const Four*>(bits);
  const Four four = ((fours[0] | fours[1]) | (fours[2] | fours[3])) |
                    ((fours[4] | fours[5]) | (fours[6] | fours[7]));
  const auto two =
      __builtin_shufflevector(four, four, 0, 1) | __builtin_shufflevector(four, four, 2, 3);
  return two[0] | two[1];
}

inline LaneSet lanes_where(const auto& holds) {
  return static_cast<LaneSet>(bits_of_any([&](int lane) {
    const std::uint64_t bit = lane_bits[lane];
    return holds(lane) ? bit : 0;
  }));
}

inline void overwrite(LaneSet set, auto* row, const auto& fresh) {
  in_all_lanes([&](int lane) {
    const auto kept = row[lane];
    const auto other = fresh(lane);
    row[lane] = has_lane(set, lane) ? other : kept;
  });
}

inline void for_each_lane(LaneSet set, const auto& visit) {
  MP_KEEP_CPU_LOOP
  for (; set != 0; set &= set - 1) {
    visit(std::countr_zero(set));
  }
}

// The tile once it has taken some of its steps, each of which has so many normals and uniforms.
inline mp_tile after_steps(mp_tile tile, std::uint64_t steps, std::uint64_t normals,
                           std::uint64_t uniforms) {
  tile.first_step += steps;
  tile.normals += steps * normals * lanes;
  tile.uniforms += steps * uniforms * lanes;
  tile.demand += tile.demand != nullptr ? steps * 2 * lanes : 0;
  return tile;
}

}  // namespace mp::detail
