// A particle filter is a run that weights and resamples each island at each observation.
#include "exec/batch_runner.hpp"
#include "exec/island_runners.hpp"

namespace manypaths {
namespace {

// As [time][number of the model's Data], with NaN in the elements that are not in use.
std::vector<double> packed_data(const Simulation& simulation) {
  const std::vector<Element> all = all_elements(simulation.plugin.data());
  const auto& [names, values] = simulation.data;
  std::vector<double> packed(simulation.times() * all.size(), mp::not_a_number());
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::size_t offset = std::ranges::find(all, names[column], &Element::name)->offset;
    for (std::size_t time = 0; time < simulation.times(); ++time) {
      packed[time * all.size() + offset] = values[time * names.size() + column];
    }
  }
  return packed;
}

class FilterRunner : public BatchRunner {
 public:
  explicit FilterRunner(const RunContext& context)
      : BatchRunner(context),
        run_(context.simulation),
        records_(context),
        data_width_(total_capacity(run_.plugin.data())) {
    const auto place = [&]<class Item>(const std::vector<Item>& items) {
      return upload<Item>(context.backend, BatchRunner::worker(), items);
    };
    const std::vector<double> levels = quantile_levels(run_);
    data_ = place(packed_data(run_));
    levels_ = place(levels);
    columns_ = place(paths().columns());
    // No step works the outputs out again for a particle that has stopped, or between two
    // observations at one time.
    const bool copies_outputs = run_.can_stop || std::ranges::adjacent_find(run_.observed_steps) !=
                                                     run_.observed_steps.end();
    task_ = {.records = records_.data(),
             .times = run_.times(),
             .width = observation_width(run_),
             .time = 0,
             .is_blank = false,
             .columns = columns_.get(),
             .column_count = run_.columns.size(),
             .levels = levels_.get(),
             .level_count = levels.size(),
             .state_rows = run_.state_rows(),
             .output_rows = copies_outputs ? run_.output_rows() : 0};
  }

  void begin(BatchState batch) override {
    records_.begin(worker(), batch);
    BatchRunner::begin(std::move(batch));
  }

  [[nodiscard]] BatchState copy_out() override {
    BatchState batch = BatchRunner::copy_out();
    batch.so_far.islands = records_.fetch(worker());
    return batch;
  }

  BatchResult finish() override {
    BatchResult result = BatchRunner::finish();
    result.totals.islands = records_.fetch(worker());
    return result;
  }

 protected:
  void observed(std::size_t time) override {
    const std::size_t given = run_.data.names.size();
    task_.time = time;
    task_.is_blank =
        std::ranges::all_of(std::span(run_.data.values).subspan(time * given, given), mp::is_nan);
    worker().interact(paths().job(),
                      {run_.leaf(), lanes_for(run_.leaf()), Resampling::scratch_rows,
                       MP_CALL_LOG_LIKELIHOOD, data_.get() + time * data_width_, task_});
  }

 private:
  const Simulation& run_;
  RecordBuffer records_;
  std::size_t data_width_;
  std::shared_ptr<const double> data_;
  std::shared_ptr<const double> levels_;
  std::shared_ptr<const double* const> columns_;
  Resampling task_{};
};

}  // namespace

std::unique_ptr<Runner> make_filter_runner(const RunContext& context) {
  return std::make_unique<FilterRunner>(context);
}

}  // namespace manypaths
