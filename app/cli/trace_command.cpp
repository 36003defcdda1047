#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "device/cpu/traced_path.hpp"
#include "plan/continuation.hpp"
#include "plan/inputs.hpp"
#include "plan/probing.hpp"
#include "report/report.hpp"

namespace manypaths {
namespace {

// Prints states as CSV. The rows after the first one that is not finite are held back: they are
// printed only if the state recovers before the run would have noticed.
class RowPrinter {
 public:
  explicit RowPrinter(const Plan& plan) : plan_(plan) {
    fmt::print("step,time");
    for (const Field& field : plan.model.plugin.state()) {
      for (const Element& element : elements(field, plan.model.parameters.lengths)) {
        elements_.push_back(element);
        fmt::print(",{}", element.name);
      }
    }
    fmt::print("\n");
  }

  void add(std::uint64_t step, std::span<const double> state) {
    held_ += fmt::format("{},{}", step, plan_.grid.time_at(step));
    for (const Element& element : elements_) {
      held_ += fmt::format(",{}", plain(state[element.offset]));
    }
    held_ += "\n";
    std::string not_finite;
    const auto bad = std::ranges::find_if_not(state, mp::is_finite);
    if (bad != state.end()) {
      const auto offset = static_cast<std::size_t>(bad - state.begin());
      not_finite = fmt::format("at step {}, where {}{}", step, flaw_in_state(plan_, state),
                               std::ranges::count(elements_, offset, &Element::offset) == 0
                                   ? ", beyond its axis's length"
                                   : "");
    }
    if (not_finite.empty() || fault_.empty()) {
      fmt::print("{}", std::exchange(held_, ""));
      fault_ = not_finite;
    }
  }

  // Where the state stopped being finite; empty if it still is.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  static double plain(double value) { return std::isnan(value) ? mp::not_a_number() : value; }

  const Plan& plan_;
  std::vector<Element> elements_;

  std::string held_;
  std::string fault_;
};

ExitStatus trace(const Arguments& arguments) {
  RunSpec spec = read_spec(arguments);
  const auto index = arguments.count("path", 0);
  if (!index) {
    refuse("trace needs --path K, the number of the path to follow");
  }
  spec.set("first-path", OptionValue{{*index}})
      .set("paths", "1")
      .set("backend", "cpu")
      .set("simd", "scalar");
  spec.whole_units = false;
  complete_spec(spec);
  read_parameter_files(spec);
  inherit_from_saved_run(spec);
  const Plan plan =
      plan_and_run_stages(load_for_command(arguments, spec), spec, Resources{spec.resources});
  const std::size_t scenario = arguments.count("scenario", 0, plan.scenarios() - 1).value_or(0);
  if (const std::string exemption = plan.exemption(); !exemption.empty()) {
    tell("warning: with " + exemption + ", this path can differ from the run's");
  }

  if (!arguments.has("quiet")) {
    tell_diagnostics(plan.notes);
  }
  // So that a crash in the model keeps the rows before it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const InstrumentedModel probe(plan.model.plugin);
  // Under gdb, the probe would stand between the user and the context of the step.
  TracedPath path(plan.program(), arguments.has("debug") ? plan.model.plugin : probe.plugin(),
                  scenario, 0);
  RowPrinter printer(plan);
  printer.add(path.steps(), path.state());
  while (path.has_steps_left()) {
    path.step();
    printer.add(path.steps(), path.state());
  }
  const bool failed_in_step = path.status() == MP_FAILED;
  path.finish();
  if (path.status() != MP_FAILED) {
    if (path.status() == MP_STOPPED && !arguments.has("quiet")) {
      tell(fmt::format("path {} stopped at step {}", *index, path.steps()));
    }
    return ExitStatus::done;
  }
  const std::string cause = recorded_reason(probe, failed_in_step);
  const bool has_reason = probe.record().failure.text[0] != '\0';
  tell(fmt::format("path {} failed {}", *index,
                   printer.fault().empty() ? fmt::format("at step {}: {}", path.steps(), cause)
                                           : printer.fault() + (has_reason ? ": " + cause : "")));
  return ExitStatus::some_paths_failed;
}

}  // namespace

Command trace_command() {
  const OptionGroup own{"The path (it is always followed on the CPU, which gives the GPU's bits)",
                        {{"path", "K", "its number"},
                         {"scenario", "S", "its scenario, counted from 0 (default 0)"},
                         {"quiet", "", "no notes"}}};
  return {"trace",
          "MODEL",
          "Print one path's state at each step, as CSV",
          "manypaths trace heston --path 17 --steps 100 > path.csv",
          {own, options_of(OptionTopic::simulation), options_of(OptionTopic::inputs),
           options_of(OptionTopic::calendar), options_of(OptionTopic::scenarios),
           options_of(OptionTopic::build), options_of(OptionTopic::resources),
           options_of(OptionTopic::gpu)},
          trace};
}

}  // namespace manypaths
