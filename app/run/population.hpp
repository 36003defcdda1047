// Paths whose states stay on a processor and step in lock step, for a caller that looks at them and
// changes them between steps. Path i always takes the random numbers of path i, whatever state it
// is given, so stepping in pieces gives the bits of one run.
#pragma once

#include "core/events.hpp"
#include "device/placed_inputs.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// What a run that ended at the present step would report.
struct Observation {
  std::vector<double> outputs;  // [column][path]
  std::vector<std::uint8_t> status;
  std::vector<std::int64_t> steps_taken;
};

// One thread at a time may use it. That thread's stack must have room for the model.
class Population {
 public:
  // The plan has one scenario and no coupled programs. Its count of steps is no limit.
  Population(Plan plan, const Resources& resources);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] int device() const { return resources_.device; }
  [[nodiscard]] const std::string& why_not_gpu() const { return why_not_gpu_; }
  [[nodiscard]] std::uint64_t paths() const { return live_.paths; }
  [[nodiscard]] std::uint64_t step() const { return step_; }
  [[nodiscard]] double time() const { return plan_.grid.time_at(step_); }

  // If it is told to stop, it throws Cancelled with all paths at one earlier step.
  void advance(std::uint64_t steps, const std::stop_token& stop, const ProgressCallback& progress);

  // It changes no path.
  [[nodiscard]] Observation observe(bool with_outputs);

  // Rows of the state, as [number][path]. A finite number must stay finite.
  [[nodiscard]] std::vector<double> read_state(Range rows);
  void write_state(Range rows, std::span<const double> values);

  // Path i becomes a copy of path indices[i]. There may be more or fewer paths afterwards.
  void select(std::span<const std::uint32_t> indices);

  // Returns how many paths had stopped.
  std::uint64_t restart_stopped();

  // The state in the processor's memory, as [number][path] without gaps. The caller may read and
  // write it between calls, until the number of paths changes.
  [[nodiscard]] std::shared_ptr<double> share_state();

 private:
  // They keep the pools alive, since a state that was shared can outlast the population.
  struct OwnedArrays : PathArrays {
    std::shared_ptr<Pools> pools;
    std::vector<Memory> memory;
  };

  [[nodiscard]] OwnedArrays allocate(std::uint64_t paths);
  void take(OwnedArrays arrays);
  void extend_to(std::uint64_t last_step);
  [[nodiscard]] mp_job job_on(const PathArrays& arrays) const;
  void copy(const PathArrays& to, const PathArrays& from);
  template <class Item>
  [[nodiscard]] std::vector<Item> download(const Item* array, std::uint64_t count);
  void wait_for_others();
  void check_lists(const std::function<std::vector<double>(std::size_t)>& row);
  void take_changes_of_others();

  Plan plan_;
  Resources resources_;
  Workload work_;
  std::string why_not_gpu_;
  std::unique_ptr<Backend> backend_;
  DeviceLimits limits_;
  LaunchSizer sizer_;
  PlacedInputs inputs_;
  std::unique_ptr<Worker> worker_;
  OwnedArrays live_{};
  OwnedArrays spare_{};  // for observing and gathering
  Memory outputs_;
  std::uint64_t step_;
  bool is_shared_ = false;
};

}  // namespace manypaths
