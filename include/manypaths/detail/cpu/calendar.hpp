// The CPU's loops know one step size and one set of constants. These functions cut their work into
// pieces that each lie in one segment of a calendar.
#pragma once

#include <manypaths/detail/cpu/lanes.hpp>
#include <manypaths/detail/model/clock.hpp>

namespace mp::detail {

// The sizes needed to move through a model's constants, event counts and noise.
struct CpuSizes {
  std::uint64_t constants_bytes;
  std::uint64_t events;
  std::uint64_t normals;
  std::uint64_t uniforms;
};

// The job with this segment as its first, and with that one's constants.
inline mp_job in_segment(mp_job job, std::uint32_t segment, const CpuSizes& sizes) {
  job.calendar.segments += segment;
  job.calendar.segment_count -= segment;
  job.calendar.event_counts += segment * sizes.events;
  job.constants = static_cast<const char*>(job.constants) +
                  job.calendar.segments->constant_set * ((sizes.constants_bytes + 15) / 16 * 16);
  return job;
}

[[gnu::noinline]] inline void step_by_segment(const mp_job& job, mp_tile tile,
                                              const CpuSizes& sizes,
                                              void (*step)(const mp_job&, const mp_tile&)) {
  const std::uint64_t end = tile.first_step + tile.steps;
  for (std::uint32_t segment = segment_after(job.calendar, tile.first_step + 1);
       tile.first_step < end; ++segment) {
    const std::uint64_t segment_end = job.calendar.segments[segment].end_step;
    tile.steps = (segment_end < end ? segment_end : end) - tile.first_step;
    step(in_segment(job, segment, sizes), tile);
    tile = after_steps(tile, tile.steps, sizes.normals, sizes.uniforms);
  }
}

// A path is observed in the segment of its last step. Neighbours that share one go together.
[[gnu::noinline]] inline void finish_by_segment(const mp_job& job, const CpuSizes& sizes,
                                                void (*finish)(const mp_job&)) {
  const auto steps = [&](std::uint64_t i) {
    return static_cast<std::uint32_t>(job.steps_taken[i]);
  };
  for (std::uint64_t first = 0, end = 0; first < job.paths; first = end) {
    mp_job part = in_segment(job, segment_after(job.calendar, steps(first)), sizes);
    const mp_segment& segment = *part.calendar.segments;
    do {
      ++end;
    } while (end < job.paths && steps(end) <= segment.end_step &&
             (steps(end) > segment.first_step || segment.first_step == 0));
    part.first_path += first;
    part.paths = end - first;
    part.state += first;
    part.outputs += first;
    part.status += first;
    part.steps_taken += first;
    finish(part);
  }
}

}  // namespace mp::detail
