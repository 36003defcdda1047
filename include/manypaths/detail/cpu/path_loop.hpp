// The loop that steps a tile's paths one at a time.
#pragma once

#include <manypaths/detail/cpu/job_inputs.hpp>
#include <manypaths/detail/cpu/workspace.hpp>

namespace mp::detail {

// The tile's state is [lane][number], so a step touches only the numbers that it uses. The paths
// take turns, which lets the processor overlap their steps.
template <class Model>
void step_by_path(const mp_job& job, const mp_tile& shared_tile) {
  constexpr bool on_demand = Traits<Model>::on_demand;
  using Usual = DrawContext<typename Traits<Model>::Place, on_demand, Generators::both>;
  using Draws = std::conditional_t<on_demand, CachedDraws<Usual>, Usual>;
  const JobInputs<Model> inputs(job);
  const mp_tile tile = shared_tile;
  auto* states = reinterpret_cast<typename Model::State*>(tile.state);
  const LaneSet given = lanes_where([&](int lane) { return tile.status[lane] == MP_RUNNING; });
  LaneSet running = given;
  const bool repeats = can_stop<Model> && tile.positions != nullptr;
  DrawCache* cache = on_demand && !repeats && tile.draw_blocks != nullptr
                         ? &workspace_of(tile).draw_cache
                         : nullptr;
  if (cache != nullptr) {
    cache->streams.open(job, tile, inputs.settings.philox);
  }
  for (std::uint64_t i = 0; i < tile.steps && running != 0; ++i) {
    const std::uint32_t pairs = cache != nullptr ? cache->draw(tile, i, std::popcount(running)) : 0;
    for_each_lane(running, [&](int lane) {
      const auto start = static_cast<std::uint32_t>(repeats ? tile.positions[lane] : 0);
      const PathOpening open{tile.demand != nullptr ? tile.demand + 2 * i * lanes + lane : nullptr,
                             cache, pairs, lane, start};
      auto input =
          inputs.template context<Draws>(tile, i, lane, tile.path[lane], PlainLookup{}, open);
      int status = Path<Model>::step(states[lane],
                                     constants_of(job, tile.path[lane], inputs.constants), input);
      if (status != MP_RUNNING) {
        if (repeats && status == MP_AGAIN) {
          tile.positions[lane] = next_position(start, input.stream_position());
          status = within_call_limit(status, tile.positions[lane]);
          if constexpr (requires { Model::note_endless_step(); }) {
            if (status == MP_FAILED) {
              Model::note_endless_step();
            }
          }
        }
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
