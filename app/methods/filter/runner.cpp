// A particle filter is a run that weights and resamples each island at each observation.
#include "methods/filter/method.hpp"
#include "methods/filter/resampling.hpp"
#include "methods/islands/record_buffer.hpp"
#include "run/batch_runner.hpp"

namespace manypaths {
namespace {

// As [time][number of the model's Data], with NaN in the elements that are not in use.
std::vector<double> packed_data(const Plan& plan) {
  const std::vector<Element> all = all_elements(plan.model.plugin.data());
  const std::vector<std::string>& names = plan.methods.get<Filter>().names;
  const std::vector<double>& values = plan.methods.get<Filter>().values;
  std::vector<double> packed(plan.grid.times() * all.size(), mp::not_a_number());
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::size_t offset = std::ranges::find(all, names[column], &Element::name)->offset;
    for (std::size_t time = 0; time < plan.grid.times(); ++time) {
      packed[time * all.size() + offset] = values[time * names.size() + column];
    }
  }
  return packed;
}

class FilterRunner : public BatchRunner {
 public:
  explicit FilterRunner(const RunContext& context)
      : BatchRunner(context),
        run_(context.plan),
        records_(context),
        data_width_(total_capacity(run_.model.plugin.data())) {
    const auto place = [&]<class Item>(const std::vector<Item>& items) {
      return upload<Item>(context.backend, BatchRunner::worker(), items);
    };
    const std::vector<double> levels = quantile_probabilities(run_);
    data_ = place(packed_data(run_));
    levels_ = place(levels);
    columns_ = place(paths().columns());
    // No step works the outputs out again for a particle that has stopped, or between two
    // observations at one time.
    const bool copies_outputs =
        run_.model.can_stop ||
        std::ranges::adjacent_find(run_.grid.observed_steps) != run_.grid.observed_steps.end();
    task_ = {.records = records_.data(),
             .times = run_.grid.times(),
             .width = observation_width(run_),
             .time = 0,
             .is_blank = false,
             .columns = columns_.get(),
             .column_count = run_.outputs.columns.size(),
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
    const std::size_t given = filter_.names.size();
    task_.time = time;
    task_.is_blank =
        std::ranges::all_of(std::span(filter_.values).subspan(time * given, given), mp::is_nan);
    worker().interact(paths().job(), {run_.sampling.leaf(), lanes_for(run_.sampling.leaf()),
                                      Resampling::scratch_rows, MP_CALL_LOG_LIKELIHOOD,
                                      data_.get() + time * data_width_, IslandTask(task_)});
  }

 private:
  const Plan& run_;
  const Filter& filter_ = run_.methods.get<Filter>();
  RecordBuffer records_;
  std::size_t data_width_;
  std::shared_ptr<const double> data_;
  std::shared_ptr<const double> levels_;
  std::shared_ptr<const double* const> columns_;
  Resampling task_{};
};

}  // namespace

std::unique_ptr<Runner> Filter::make_runner(const RunContext& context) const {
  return std::make_unique<FilterRunner>(context);
}

}  // namespace manypaths
