#include "run/tolerance.hpp"

#include <bit>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "run/plan.hpp"
#include "run/warnings.hpp"
#include "stats/summary.hpp"

namespace manypaths {

Tolerance::Tolerance(const std::vector<std::string>& texts, const Simulation& simulation) {
  for (const std::string& text : texts) {
    const auto [name, value] =
        split_assignment(text, "--tolerance", "OUTPUT=ERROR, such as call=0.01 or call=0.1%");
    const bool is_relative = value.ends_with('%');
    const double error =
        parse_real(value.substr(0, value.size() - (is_relative ? 1 : 0)), "--tolerance");
    if (!(error > 0)) {
      refuse("--tolerance is {}, but must be above 0", quote(value));
    }
    for (const std::size_t column : select(simulation.columns, name, "--tolerance")) {
      goals_.push_back({column, is_relative ? error / 100 : error, is_relative});
    }
  }
}

// An output that has not varied, or has had few hits, has not converged.
bool Tolerance::is_met(const Simulation& simulation, const SeriesPlan& plan,
                       const Totals& totals) const {
  const std::vector<Moments> roots = totals.moments.roots();
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    for (const Goal& goal : goals_) {
      const Moments& moments =
          roots[plan.values(plan.probe(plan.final_stage(), scenario, goal.column))];
      const Summary summary = summarise(moments, moments);
      if (!(summary.std_error > 0 && moments.nonzero >= enough_values &&
            summary.std_error <= goal.error * (goal.is_relative ? std::abs(summary.mean) : 1))) {
        return false;
      }
    }
  }
  return true;
}

bool Tolerance::run(const Simulation& simulation, Engine& engine,
                    const ProgressCallback& show_progress, Totals& totals) const {
  for (std::uint64_t leaves = 4; totals.paths < simulation.paths;
       leaves += std::bit_floor(leaves) / 4) {
    run_paths(simulation, engine, std::min(simulation.paths, leaves * leaf_paths), nullptr,
              show_progress, totals);
    if (is_met(simulation, engine.plan(), totals)) {
      return true;
    }
  }
  return false;
}

}  // namespace manypaths
