// The loop that steps a tile's paths one at a time.
#pragma once

#include <manypaths/detail/cpu/job_inputs.hpp>

namespace mp::detail {

// The tile's state is [lane][number], so a step touches only the numbers that it uses. The paths
// take turns, which lets the processor overlap their steps.
template <class Model>
void step_by_path(const mp_job& job, const mp_tile& shared_tile) {
  using Draws =
      DrawContext<typename Traits<Model>::Place, Traits<Model>::on_demand, Generators::both>;
  const JobInputs<Model> inputs(job);
  const mp_tile tile = shared_tile;
  auto* states = reinterpret_cast<typename Model::State*>(tile.state);
  const LaneSet given = lanes_where([&](int lane) { return tile.status[lane] == MP_RUNNING; });
  LaneSet running = given;
  for (std::uint64_t i = 0; i < tile.steps && running != 0; ++i) {
    for_each_lane(running, [&](int lane) {
      const auto open = [&](auto& stream) {
        const std::uint64_t first = 2 * i * lanes + lane;
        if (inputs.is_fast) {
          stream.open_fast(static_cast<std::uint32_t>(tile.demand[first]),
                           tile.demand[first + lanes]);
        } else if (tile.demand != nullptr) {
          stream.open_with_block(tile.demand[first], tile.demand[first + lanes]);
        }
      };
      const int status = inputs.template step<Draws>(states[lane], tile, i, lane, tile.path[lane],
                                                     PlainLookup{}, open);
      if (status != MP_RUNNING) {
        tile.status[lane] = status;
        tile.steps_taken[lane] = static_cast<std::int64_t>(tile.first_step + i + 1);
        running &= ~(LaneSet{1} << lane);
      }
    });
  }
  if (HasLongList<typename Model::State> && job.skips_empty_slots == 0) {
    for_each_lane(given, [&](int lane) { clear_empty_slots(states[lane]); });
  }
}

}  // namespace mp::detail
