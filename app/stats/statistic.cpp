#include "stats/statistic.hpp"

#include <fmt/format.h>

#include "stats/summary.hpp"

namespace manypaths {
namespace {

std::string label_at(const Axis& axis, std::size_t index) {
  return axis.labels.empty() ? fmt::format("{}", axis.values[index]) : axis.labels[index];
}

// A column is named like its array, less the stage, and then by its label.
Figure figure_of(const ArraySchema& array, const std::string& label, double value) {
  Figure figure{{}, "", value, array.is_optional};
  if (array.is_count) {
    figure.value = static_cast<std::uint64_t>(value);
  }
  if (!array.key.empty()) {
    for (const std::string_view part : split(array.key, '/')) {
      figure.key.emplace_back(part == "*" ? label : part);
    }
  }
  if (array.in_csv) {
    const bool has_stage = array.name.starts_with("final_") || array.name.starts_with("time_");
    figure.column = array.name.substr(has_stage ? array.name.find('_') + 1 : 0) +
                    (label.empty() ? "" : "_" + label);
  }
  return figure;
}

}  // namespace

bool Statistic::is_wanted(const Plan& plan) const {
  return plan.outputs.statistics.contains(option().value().name);
}

std::vector<double> Statistic::probabilities(const Plan& plan) const {
  return is_wanted(plan) ? plan.outputs.statistics.at(option().value().name)
                         : std::vector<double>{};
}

// A standard error that has sample units is followed by the 95% interval of its mean. An
// array KIND_margin gives the interval's half width, where it has more than the noise to cover.
std::vector<Figure> Statistic::figures(const Results& results, std::span<const ArraySchema> arrays,
                                       const Place& place) const {
  std::vector<Figure> found;
  for (const ArraySchema& array : arrays) {
    const bool is_over_time = std::ranges::count(array.axes, "time") > 0;
    if ((array.key.empty() && !array.in_csv) || !results.has(array.name) ||
        is_over_time != (place.size() == 3) || std::ranges::count(array.axes, "output") == 0) {
      continue;
    }
    const std::string kind = replace_all(array.name, "_std_error", "");
    const std::span<const double> values = results.part(array.name, place);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool has_labels = array.axes.size() > place.size();
      found.push_back(
          figure_of(array, has_labels ? label_at(results.schema.axes.at(array.axes.back()), i) : "",
                    values[i]));
      if (kind != array.name && !array.key.empty() && results.has(kind + "_units")) {
        const double mean = results.part(kind + "_mean", place)[i];
        const double margin = results.has(kind + "_margin")
                                  ? results.part(kind + "_margin", place)[i]
                                  : margin_95(values[i], results.part(kind + "_units", place)[i]);
        Figure interval{found.back().key, kind == "final" ? "ci95" : "",
                        std::array{mean - margin, mean + margin}};
        interval.key.back() = "ci95";
        found.push_back(std::move(interval));
      }
    }
  }
  return found;
}

std::vector<std::string> by_output(std::vector<std::string> more) {
  more.insert(more.begin(), {"scenario", "output"});
  return more;
}

std::vector<std::size_t> spread_evenly(std::size_t count, std::size_t most) {
  std::vector<std::size_t> chosen(std::min(count, most));
  for (std::size_t i = 1; i < chosen.size(); ++i) {
    chosen[i] = i * (count - 1) / (chosen.size() - 1);
  }
  return chosen;
}

std::vector<const Statistic*> statistics_of(const Plan& plan) {
  const bool is_plain = plan.methods.traits().has_plain_sample;
  std::vector<const Statistic*> wanted;
  std::ranges::copy_if(
      all_statistics(), std::back_inserter(wanted), [&](const Statistic* statistic) {
        return plan.outputs.reduces && (is_plain || !statistic->needs_plain_sample()) &&
               statistic->is_wanted(plan);
      });
  return wanted;
}

std::function<std::vector<Figure>(const Place&)> figures_of(const Results& results) {
  std::vector<std::pair<const Statistic*, Schema>> wanted;
  for (const Statistic* statistic : statistics_of(results.plan)) {
    wanted.emplace_back(statistic, statistic->schema(results.plan));
  }
  return [&results, wanted](const Place& place) {
    std::vector<Figure> all;
    for (const auto& [statistic, schema] : wanted) {
      std::ranges::move(statistic->figures(results, schema.arrays, place), std::back_inserter(all));
    }
    return all;
  };
}

}  // namespace manypaths
