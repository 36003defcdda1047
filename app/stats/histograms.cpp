// Histograms of 64 bins, which the pilot has placed.
#include <cmath>
#include "stats/estimates.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

class Histograms : public Statistic {
 public:
  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"histograms", "histograms, which quantiles imply"}};
  }

  [[nodiscard]] Pilot pilot() const override { return Pilot::counts; }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const bool counts = plan.outputs.weight.empty();
    const std::string what = counts ? "paths" : "weight";
    return {
        {{"final_histogram", by_output({"bin"}), what + " in each bin", counts},
         {"final_histogram_edges", by_output({"bin_edge"}), "bounds of the bins"},
         {"time_histogram", by_output({"time", "bin"}), what + " in each bin at each time", counts},
         {"time_histogram_edges", by_output({"time", "bin_edge"}), "bounds of those bins"}},
        {{"bin", {histogram_bins}}, {"bin_edge", {histogram_bins + 1}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      if (results.at(stage + "_count", place) > 0) {
        const Distribution distribution = estimates.distribution(slot);
        std::ranges::copy(distribution.bin_counts(),
                          results.part(stage + "_histogram", place).begin());
        std::ranges::copy(distribution.bin_bounds(),
                          results.part(stage + "_histogram_edges", place).begin());
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const std::optional<std::size_t> column = results.plan.outputs.weight_column();
    const auto warn_if = [&](const char* code, const std::string& sentence, const auto& test) {
      OutputWarning{results, warnings}(code, sentence, [&](const Place& place) {
        return place[1] == column &&
               test(Spread(results, place), results.at("final_std_error", place));
      });
    };
    // Kish's effective count of the weights.
    const auto effective = [](const Spread& w) {
      return w.count / (1 + w.variance / w.mean / w.mean);
    };
    const bool is_ratio = results.plan.outputs.likelihood_ratio;
    warn_if("bad_weights",
            "the weights {} must not be negative, and the largest must lie between 1e-30 and 1e38; "
            "the quantiles, tail means and histograms are left out",
            [](const Spread& w, double) {
              return !(w.min >= 0 && w.max > 0x1p-100 && w.max < 0x1p127);
            });
    warn_if(
        "uneven_weights",
        "the sum of the weights {} rests on few paths, so the weighted statistics and their errors "
        "are unreliable; if the weights have a mean of 1, give --likelihood-ratio",
        [&](const Spread& w, double) {
          return !is_ratio && (effective(w) < 100 || w.max > 0.02 * w.mean * w.count);
        });
    warn_if("not_likelihood_ratio", "the mean of {} is not 1, as --likelihood-ratio takes it to be",
            [&](const Spread& w, double error) {
              return is_ratio && std::abs(w.mean - 1) > 6 * error + 1e-6 &&
                     (w.mean > 1 || effective(w) > 100);
            });
  }
};

}  // namespace

const Statistic* histograms_statistic() {
  static const Histograms statistic;
  return &statistic;
}

}  // namespace manypaths
