// A run's steps where they are uneven, or where events fall on them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace manypaths {

using EventTimes = std::map<std::string, std::vector<double>>;

class Calendar {
 public:
  // Steps of one size, which last until the next segment's first.
  struct Segment {
    std::uint64_t first_step;
    double start;
    double dt;
  };

  // An empty calendar stands for even steps without events.
  Calendar() = default;

  // The last segment starts at the horizon and never ends. An event happens where a segment ends at
  // exactly one of its times, or where the first one starts.
  Calendar(std::vector<Segment> segments, EventTimes events);

  [[nodiscard]] bool empty() const { return segments_.empty(); }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] const EventTimes& events() const { return events_; }

  // The different values of dt, rising.
  [[nodiscard]] const std::vector<double>& step_sizes() const { return step_sizes_; }

  // A model has a set of constants for each step size, in this order. The first step's comes first,
  // since init reads that set.
  [[nodiscard]] std::vector<double> sizes_of_constant_sets() const;
  [[nodiscard]] std::size_t constant_set_of(double dt) const;

  [[nodiscard]] double time_at(std::uint64_t step) const;

  // Each step is split in two, so every event stays in place.
  [[nodiscard]] Calendar halved() const;

 private:
  std::vector<Segment> segments_;
  EventTimes events_;
  std::vector<double> step_sizes_;
};

}  // namespace manypaths
