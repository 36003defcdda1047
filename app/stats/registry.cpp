// The list of all statistics. Stored totals follow its order, so a new one never changes that of
// the others.

#include "stats/estimates.hpp"

namespace manypaths {

const Statistic* histograms_statistic();
const Statistic* quantiles_statistic();
const Statistic* tail_means_statistic();
const Statistic* differences_statistic();
const Statistic* covariance_statistic();
const Statistic* skewness_statistic();
const Statistic* tail_errors_statistic();

const std::vector<const Statistic*>& all_statistics() {
  static const std::vector<const Statistic*> all = [] {
    std::vector<const Statistic*> list{means_statistic(),
                                       histograms_statistic(),
                                       quantiles_statistic(),
                                       tail_means_statistic(),
                                       differences_statistic(),
                                       covariance_statistic(),
                                       variance_reduction_statistic(),
                                       step_check_statistic(),
                                       skewness_statistic(),
                                       tail_errors_statistic()};
    const Methods methods;
    for (const Method* method : methods.all()) {
      for (const Statistic* statistic : method->statistics()) {
        list.insert(std::ranges::find(list, statistic->successor()), statistic);
      }
    }
    return list;
  }();
  return all;
}

}  // namespace manypaths
