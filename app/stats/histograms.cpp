// Histograms of 64 bins, which the pilot has placed.
#include "stats/estimates.hpp"

namespace manypaths {
namespace {

class Histograms : public Statistic {
 public:
  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"histograms", "histograms, which quantiles imply"}};
  }

  [[nodiscard]] Pilot pilot() const override { return Pilot::counts; }

  [[nodiscard]] Schema schema(const Design& /*design*/) const override {
    return {{{"final_histogram", by_output({"bin"}), "paths in each bin", true},
             {"final_histogram_edges", by_output({"bin_edge"}), "bounds of the bins"},
             {"time_histogram", by_output({"time", "bin"}), "paths in each bin at each time", true},
             {"time_histogram_edges", by_output({"time", "bin_edge"}), "bounds of those bins"}},
            {{"bin", {histogram_bins}}, {"bin_edge", {histogram_bins + 1}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_probe([&](const std::string& stage, const Place& place, std::size_t probe) {
      if (results.at(stage + "_count", place) > 0) {
        const Distribution distribution = estimates.distribution(probe);
        std::ranges::copy(distribution.bin_counts(),
                          results.part(stage + "_histogram", place).begin());
        std::ranges::copy(distribution.bin_bounds(),
                          results.part(stage + "_histogram_edges", place).begin());
      }
    });
  }
};

}  // namespace

const Statistic* histograms_statistic() {
  static const Histograms statistic;
  return &statistic;
}

}  // namespace manypaths
