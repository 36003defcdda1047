#include "stats/empty_slots.hpp"

#include <fmt/format.h>

#include <manypaths/math/basic.hpp>

#include "core/text.hpp"

namespace manypaths {
namespace {

// Such as "state.queue" for state.queue.items[2]; empty if the output is no slot of the raw state.
std::string list_of(const std::string& output) {
  const std::string list = output.substr(0, output.rfind('.'));
  return list.starts_with("state.") && output.ends_with(']') ? list : "";
}

// Whether the list's size shows that all paths have filled the slot, at the end or over all times.
bool is_filled(const Results& results, std::size_t scenario, std::size_t slot, bool over_time) {
  const std::string& output = results.output(slot);
  const std::vector<Column>& columns = results.plan.outputs.columns;
  const std::size_t size =
      std::ranges::find(columns, list_of(output) + ".size", &Column::name) - columns.begin();
  const double index = std::atof(&output[output.rfind('[') + 1]);
  if (size == columns.size()) {
    return false;
  }
  if (!over_time) {
    return results.at("final_min", {scenario, size}) > index;
  }
  return std::ranges::all_of(results.part("time_variance", {scenario, size}),
                             [](double variance) { return variance == 0; }) &&
         std::ranges::min(results.part("time_mean", {scenario, size})) > index;
}

// Calls visit(place, over_time) for each slot whose statistics have empty ones among them.
void for_each_unfilled(const Results& results, const auto& visit) {
  for (std::size_t slot = 0; results.has("final_min") && slot < results.output_count(); ++slot) {
    if (list_of(results.output(slot)).empty()) {
      continue;
    }
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      if (!is_filled(results, scenario, slot, false)) {
        visit(Place{scenario, slot}, false);
      }
      if (results.has("time_mean") && results.plan.outputs.columns[slot].observed &&
          !is_filled(results, scenario, slot, true)) {
        visit(Place{scenario, slot}, true);
      }
    }
  }
}

}  // namespace

void withhold_empty_slots(Results& results) {
  for_each_unfilled(results, [&](const Place& place, bool over_time) {
    for (const ArraySchema& array : results.schema.arrays) {
      if (!array.is_count && array.axes.size() > 1 && array.axes[1] == "output" &&
          array.name.starts_with("time_") == over_time) {
        std::ranges::fill(results.part(array.name, place), mp::not_a_number());
      }
    }
  });
}

void warn_of_empty_slots(const Results& results, Diagnostics& warnings) {
  std::vector<std::string> lists;
  for_each_unfilled(results, [&](const Place& place, bool /*over_time*/) {
    if (std::string list = list_of(results.output(place[1]));
        std::ranges::count(lists, list) == 0) {
      lists.push_back(std::move(list));
    }
  });
  if (!lists.empty()) {
    warnings.warn("empty_slots",
                  fmt::format("the items of {} have no statistics, since the raw state keeps 0 in "
                              "empty slots; make the list an output",
                              join(lists)),
                  lists);
  }
}

}  // namespace manypaths
