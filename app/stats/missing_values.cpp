#include "stats/missing_values.hpp"

#include <manypaths/math/basic.hpp>

#include "core/text.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// Such as queue.items[2], whose statistics are meant to be those of the paths that have filled it.
bool is_a_slot(const std::string& output) { return has(output, ".") && has(output, "["); }

// The times at which some paths have a value, but fewer than at the end.
std::vector<std::size_t> times_with_missing_values(const Results& results, const Place& place) {
  std::vector<std::size_t> times;
  if (!results.has("time_count") || !results.has("final_count") ||
      is_a_slot(results.output(place[1]))) {
    return times;
  }
  const double at_end = results.at("final_count", place);
  const std::span<const double> counts = results.part("time_count", place);
  for (std::size_t time = 0; time < counts.size(); ++time) {
    if (counts[time] > 0 && counts[time] < at_end) {
      times.push_back(time);
    }
  }
  return times;
}

}  // namespace

void withhold_times_with_missing_values(Results& results) {
  for_each_output(results, [&](const Place& place) {
    for (const std::size_t time : times_with_missing_values(results, place)) {
      for (const ArraySchema& array : results.schema.arrays) {
        if (!array.is_count && array.axes.size() > 2 && array.axes[1] == "output" &&
            array.axes[2] == "time") {
          std::ranges::fill(results.part(array.name, {place[0], place[1], time}),
                            mp::not_a_number());
        }
      }
    }
  });
}

void warn_of_missing_values(const Results& results, Diagnostics& warnings) {
  OutputWarning{results, warnings}(
      "not_finite_in_time",
      "some paths have no finite {} at some observation times, which therefore have no statistics "
      "of it; time_count shows them",
      [&](const Place& place) { return !times_with_missing_values(results, place).empty(); });
}

}  // namespace manypaths
