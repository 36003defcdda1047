#include "design/calendar.hpp"

#include <algorithm>

namespace manypaths {

Calendar::Calendar(std::vector<Segment> segments, EventTimes events)
    : segments_(std::move(segments)), events_(std::move(events)), step_sizes_(segments_.size()) {
  std::ranges::transform(segments_, step_sizes_.begin(), &Segment::dt);
  std::ranges::sort(step_sizes_);
  step_sizes_.erase(std::unique(step_sizes_.begin(), step_sizes_.end()), step_sizes_.end());
}

double Calendar::time_at(std::uint64_t step) const {
  const Segment& segment = std::ranges::upper_bound(segments_, step, {}, &Segment::first_step)[-1];
  return segment.start + static_cast<double>(step - segment.first_step) * segment.dt;
}

Calendar Calendar::halved() const {
  std::vector<Segment> finer = segments_;
  for (Segment& segment : finer) {
    segment.first_step *= 2;
    segment.dt /= 2;
  }
  return {std::move(finer), events_};
}

}  // namespace manypaths
