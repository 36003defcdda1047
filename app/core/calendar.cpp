#include "core/calendar.hpp"

#include <algorithm>

namespace manypaths {

Calendar::Calendar(std::vector<Segment> segments, EventTimes events)
    : segments_(std::move(segments)), events_(std::move(events)), step_sizes_(segments_.size()) {
  std::ranges::transform(segments_, step_sizes_.begin(), &Segment::dt);
  std::ranges::sort(step_sizes_);
  step_sizes_.erase(std::unique(step_sizes_.begin(), step_sizes_.end()), step_sizes_.end());
}

std::vector<double> Calendar::sizes_of_constant_sets() const {
  std::vector<double> sizes(step_sizes_.size());
  for (const double dt : step_sizes_) {
    sizes[constant_set_of(dt)] = dt;
  }
  return sizes;
}

std::size_t Calendar::constant_set_of(double dt) const {
  const double first = segments_[0].dt;
  const std::size_t shorter = std::ranges::lower_bound(step_sizes_, dt) - step_sizes_.begin();
  return dt == first ? 0 : dt < first ? shorter + 1 : shorter;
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
