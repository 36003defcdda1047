// The list of all statistics. Stored totals follow its order, so a new one goes last.
#include "stats/estimates.hpp"
#include "stats/sensitivities.hpp"
#include "stats/step_levels.hpp"

namespace manypaths {

const Statistic* histograms_statistic();
const Statistic* quantiles_statistic();
const Statistic* tail_means_statistic();
const Statistic* differences_statistic();
const Statistic* covariance_statistic();

const Statistic* sensitivities_statistic();
const Statistic* step_check_statistic();
const Statistic* skewness_statistic();
const Statistic* tail_errors_statistic();
const Statistic* tallies_statistic();
const Statistic* filter_statistic();
const Statistic* splitting_statistic();
const Statistic* time_sensitivities_statistic();
const Statistic* table_sensitivities_statistic();
const Statistic* second_order_statistic();
const Statistic* time_difference_bias_statistic();

const std::vector<const Statistic*>& all_statistics() {
  static const std::vector<const Statistic*> all{
      means_statistic(),
      histograms_statistic(),
      quantiles_statistic(),
      tail_means_statistic(),
      differences_statistic(),
      covariance_statistic(),
      variance_reduction_statistic(),
      sensitivities_statistic(),
      step_check_statistic(),
      skewness_statistic(),
      tail_errors_statistic(),
      tallies_statistic(),
      filter_statistic(),
      splitting_statistic(),
      time_sensitivities_statistic(),
      table_sensitivities_statistic(),
      second_order_statistic(),
      multilevel_statistic(),
      difference_bias_statistic(),
      time_difference_bias_statistic(),
  };
  return all;
}

}  // namespace manypaths
