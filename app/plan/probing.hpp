// What a model does on its paths, learnt by running a few of them through its probe on the CPU.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "device/cpu/traced_path.hpp"
#include "run/trial.hpp"
#include "stats/path_counts.hpp"

namespace manypaths {

// While this lives, the calling thread's use of the plugin's probe is recorded in it.
class InstrumentedModel {
 public:
  explicit InstrumentedModel(const Plugin& plugin);
  InstrumentedModel(const InstrumentedModel&) = delete;
  InstrumentedModel& operator=(const InstrumentedModel&) = delete;
  ~InstrumentedModel();

  // The model, with its probe for CPU code if it has one.
  [[nodiscard]] const Plugin& plugin() const { return plugin_; }
  [[nodiscard]] const mp_probe_record& record() const { return record_; }

 private:
  const mp_probe* extension_;
  Plugin plugin_;
  std::vector<mp_table_lookups> lookups_;
  mp_probe_record record_{};
};

// Warns of look-ups beyond a table's edges, and of a step that cannot be halved, in any scenario.
Diagnostics find_model_behaviour(const Trial& trial);

// Why a number of this state is not finite; empty if all are.
std::string flaw_in_state(const Plan& plan, std::span<const double> state);

// Why the path that the probe has just followed failed, where the state was last seen to be finite.
std::string recorded_reason(const InstrumentedModel& probe, bool failed_in_step);

// Follows these paths again to learn why each failed. A reason is empty if that takes too long.
std::vector<std::string> explain_failures(
    const std::function<const Plan&(const FailedPath&)>& plan_of,
    const std::vector<FailedPath>& failures, const std::stop_token& stop);

}  // namespace manypaths
