// Runs each batch of a multilevel run as one of its level's own plan.
#include "methods/multilevel/method.hpp"
#include "run/batch_runner.hpp"

namespace manypaths {
namespace {

// A runner has memory for one level at a time.
class LevelRunner : public Runner {
 public:
  explicit LevelRunner(const RunContext& whole) : whole_(whole) { turn_to(0); }

  void begin(BatchState batch) override {
    if (batch.stratum != level_) {
      turn_to(batch.stratum);
    }
    runner_->begin(std::move(batch));
  }

  void advance(Control& control) override { runner_->advance(control); }
  [[nodiscard]] bool is_done() const override { return runner_->is_done(); }
  [[nodiscard]] BatchState copy_out() override { return runner_->copy_out(); }
  Worker& worker() override { return runner_->worker(); }

  // The series of the other levels are empty.
  BatchResult finish() override {
    BatchResult result = runner_->finish();
    for (Subtree& subtree : result.totals.subtrees) {
      subtree.moments.insert(subtree.moments.begin(), level_ * context_->layout.size(), Moments{});
      subtree.moments.resize(whole_.layout.size());
    }
    return result;
  }

 private:
  void turn_to(std::size_t level) {
    runner_.reset();
    level_ = level;
    const Plan& plan = plan_of_stratum(whole_.plan, level);
    context_.reset();
    work_ = plan.workload();
    context_ = std::make_unique<RunContext>(plan, work_, whole_.backend);
    context_->capacity = whole_.capacity;
    context_->place_inputs(whole_.inputs.data());
    runner_ = std::make_unique<BatchRunner>(*context_);
  }

  const RunContext& whole_;
  std::size_t level_ = 0;
  Workload work_;
  std::unique_ptr<RunContext> context_;
  std::unique_ptr<BatchRunner> runner_;
};

}  // namespace

std::unique_ptr<Runner> Multilevel::make_runner(const RunContext& context) const {
  return std::make_unique<LevelRunner>(context);
}

}  // namespace manypaths
