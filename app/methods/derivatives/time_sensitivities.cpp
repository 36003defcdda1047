// The derivatives of the means by parameters at each observation.
#include <algorithm>

#include "methods/derivatives/sensitivities.hpp"
#include "stats/estimates.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

class TimeSensitivities : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return derivatives_of(plan).time_sensitivities;
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::slot, derivatives_of(plan).sensitivities.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all(derivatives_of(batch.plan).sensitivities.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = derivative_series(batch, i, site.scenario, site.column);
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override {
    const std::vector<std::string> axes = by_output({"time", "sensitivity"});
    return {
        {{"time_sensitivity_mean", axes, "derivative of the mean at each time", false, "", true},
         {"time_sensitivity_std_error", axes, "its standard error", false, "", true},
         {"time_sensitivity_count", axes, "paths behind it", true},
         effective_hits_schema("time_sensitivity", axes)}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      for (std::size_t i = 0;
           stage == "time" && i < derivatives_of(results.plan).sensitivities.size(); ++i) {
        store_derivative(estimates, results, "time_sensitivity", {place[0], place[1], place[2], i},
                         estimates.layout().index(*this, slot, i), results.at("time_count", place));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    OutputWarning{results, warnings}(
        "derivative_not_finite",
        "at some times, some paths have no finite derivative, so those of {} are withheld there",
        [&](const Place& place) {
          const std::span<const double> values = results.part("time_count", place);
          for (std::size_t time = 0; time < values.size(); ++time) {
            if (std::ranges::min(results.part("time_sensitivity_count",
                                              {place[0], place[1], time})) < values[time]) {
              return true;
            }
          }
          return false;
        });
  }
};

}  // namespace

const Statistic* time_sensitivities_statistic() {
  static const TimeSensitivities statistic;
  return &statistic;
}

}  // namespace manypaths
