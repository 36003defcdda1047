#include "run/speed_advice.hpp"

#include <fmt/format.h>

namespace manypaths {

void SpeedAdvice::on_vectors(const Backend& backend) {
  if (backend.leaves_vectors_idle()) {
    give(fmt::format(
        "{} is stepped one path at a time, without the CPU's vectors; `manypaths check` says why",
        plan_.model.plugin.name()));
  }
}

// A resumed run cannot change its arithmetic. A CPU gains mostly from the cheaper normals, which
// are a small part of a step that loops over prepared arrays.
void SpeedAdvice::on_length(const Backend& backend, const ProgressReport& progress) {
  constexpr double long_run_seconds = 10;
  const double seconds = watch_.seconds();
  const bool is_long =
      seconds > long_run_seconds ||
      (seconds > 2 && seconds * progress.all > long_run_seconds * progress.settled &&
       progress.settled > 0);
  const Plugin& plugin = plan_.model.plugin;
  const bool would_gain = !backend.uses_host_memory() ||
                          (plugin.table().normals_per_step > 0 && plugin.prepared_bytes() == 0);
  if (is_long && would_gain && progress.at_start == 0 &&
      plan_.noise.generator == Generator::philox && !plugin.is_fused()) {
    give(
        "--fast would shorten a run like this; it gives other numbers, which are also the same on "
        "every machine");
  }
}

void SpeedAdvice::give(const std::string& line) {
  if (given_.insert(line).second) {
    events_.advice(line);
  }
}

}  // namespace manypaths
