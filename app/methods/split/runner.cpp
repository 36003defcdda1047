// Splitting lets all paths climb, and then gives a new generation to each island whose paths have
// ended. Islands do not wait for each other, so where a job ends changes no result.
#include "core/clock.hpp"
#include "methods/islands/record_buffer.hpp"
#include "methods/split/method.hpp"
#include "methods/split/selection.hpp"
#include "run/coupled_paths.hpp"

namespace manypaths {
namespace {

class SplitRunner : public Runner {
 public:
  explicit SplitRunner(const RunContext& context)
      : run_(context.plan),
        sizer_(context.sizer),
        paths_(context.backend, run_, context.inputs[0], context.capacity, 1),
        records_(context),
        levels_(upload<double>(context.backend, paths_.worker(), split_.thresholds)) {}

  void begin(BatchState batch) override {
    records_.begin(worker(), batch);
    paths_.begin(batch.paths, 0, batch.states);
    job_ = paths_.job();
    job_steps_ = sizer_.opening(job_.scenarios * job_.paths);
    batch_ = {batch.paths};
    batch_.so_far.checksums.paths = batch.paths.count;
    for (const Range paths : subtrees_of(batch.paths, run_.sampling.leaf())) {
      batch_.so_far.subtrees.push_back({paths, {}});
    }
    take_records();
  }

  void advance(Control& control) override {
    const Stopwatch watch;
    const std::uint64_t before = batch_.so_far.path_steps();
    const std::size_t levels = split_.thresholds.size();
    job_.end_step = static_cast<std::uint64_t>(std::clamp<double>(job_steps_, 1, MP_MAX_STEPS));
    worker().call(job_, call_of(MP_CALL_SPLITTING_STEP, levels_.get() + levels - 1));
    job_.start = MP_START_CONTINUE;
    const Selection selection{records_.data(), levels_.get(), levels, run_.state_rows()};
    worker().interact(job_, {run_.sampling.leaf(), lanes_for(run_.sampling.leaf()),
                             Selection::scratch_rows, 0, nullptr, IslandTask(selection)});
    take_records();
    const std::uint64_t taken = batch_.so_far.path_steps() - before;
    control.settled_steps += taken;
    job_steps_ =
        sizer_.adjusted(job_steps_, 1 + taken / (job_.scenarios * job_.paths), watch.seconds());
  }

  [[nodiscard]] bool is_done() const override { return is_done_; }

  [[nodiscard]] BatchState copy_out() override {
    BatchState batch = batch_;
    paths_.copy_out(batch.states);
    return batch;
  }

  BatchResult finish() override {
    PathBlock block;
    block.paths = batch_.paths;
    return {std::move(batch_.so_far), block};
  }

  Worker& worker() override { return paths_.worker(); }

 private:
  void take_records() {
    Totals& totals = batch_.so_far;
    totals.islands = records_.fetch(worker());
    totals.path_counts.assign(job_.scenarios, {});
    is_done_ = true;
    for (const IslandRecord& island : totals.islands) {
      for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
        const double* record = &island.values[scenario * split_.record_width(run_)];
        totals.path_counts[scenario] +=
            {0, static_cast<std::uint64_t>(record[split_record::failed]),
             static_cast<std::uint64_t>(record[split_record::path_steps])};
        is_done_ &= record[split_record::has_ended] != 0;
      }
    }
  }

  const Plan& run_;
  const Split& split_ = run_.methods.get<Split>();
  const LaunchSizer& sizer_;
  CoupledPaths paths_;
  RecordBuffer records_;
  std::shared_ptr<const double> levels_;
  mp_job job_{};
  double job_steps_ = 0;
  BatchState batch_;  // without its states
  bool is_done_ = false;
};

}  // namespace

std::unique_ptr<Runner> Split::make_runner(const RunContext& context) const {
  return std::make_unique<SplitRunner>(context);
}

}  // namespace manypaths
