#include "methods/exercise/training.hpp"

#include <numeric>

#include "core/bytes.hpp"
#include "device/placement.hpp"
#include "methods/exercise/trainer.hpp"

namespace manypaths {
namespace {

// What the checkpoint's section holds.
struct Training {
  std::vector<RuleFit> fits;     // [program][scenario]; the last may be unfinished
  std::vector<double> payments;  // that go with an unfinished one

  static auto fields(auto& self) { return std::tie(self.fits, self.payments); }
};

// One scenario of the program, on independent paths that follow no rule.
PathProgram training_program(PathProgram program, std::uint64_t paths) {
  return {.plugin = program.plugin,
          .constants = program.constants,
          .tables = std::move(program.tables),
          .grid = program.grid.unobserved(),
          .noise = program.noise.plain(),
          .paths = paths,
          .leaf = leaf_paths};
}

class TrainingStage {
 public:
  TrainingStage(std::span<const PathProgram> programs, std::uint64_t paths, Stage& stage)
      : paths_(paths), stage_(stage) {
    for (const PathProgram& program : programs) {
      all_steps_ += static_cast<double>(program.scenarios) * path_steps(program);
    }
    if (const auto saved = stage.sections.find(training_tag); saved != stage.sections.end()) {
      training_ = unpack<Training>(saved->second);
    }
  }

  // The programs come in their order.
  ExerciseRule train(const PathProgram& program, Diagnostics& notes) {
    ExerciseRule rule;
    std::ranges::transform(all_elements(program.plugin.basis()), std::back_inserter(rule.basis),
                           &Element::name);
    std::ranges::transform(exercise_steps(program), std::back_inserter(rule.dates),
                           [&](std::uint64_t step) { return program.grid.time_at(step); });
    const std::size_t first = std::exchange(next_fit_, next_fit_ + program.scenarios);
    fit_scenarios(program, rule, first);
    for (const RuleFit& fit : std::span(training_.fits).subspan(first, program.scenarios)) {
      std::ranges::copy(fit.coefficients, std::back_inserter(rule.coefficients));
      std::ranges::copy(fit.in_the_money, std::back_inserter(rule.in_the_money));
      if (fit.dependent > 0 && fit.dependent < rule.basis.size()) {
        notes.note("singular_basis",
                   "at every date, some of the basis functions follow from the others; the fit "
                   "leaves those out");
      }
    }
    done_steps_ += static_cast<double>(program.scenarios) * path_steps(program);
    return rule;
  }

  void update_section() { stage_.sections[training_tag] = pack(training_); }

 private:
  [[nodiscard]] double path_steps(const PathProgram& program) const {
    return static_cast<double>(paths_) * static_cast<double>(program.grid.steps);
  }

  // Returns the count of the program's scenarios that are done. What does not fit it is dropped.
  std::size_t take_over(const ExerciseRule& blank, std::size_t first, std::size_t scenarios) {
    std::vector<RuleFit>& fits = training_.fits;
    for (std::size_t i = first; i < std::min(fits.size(), first + scenarios); ++i) {
      const RuleFit& fit = fits[i];
      const bool is_sound = fit.coefficients.size() == blank.scenario_numbers() &&
                            fit.in_the_money.size() == blank.dates.size() &&
                            fit.dates_left <= blank.dates.size() &&
                            (fit.dates_left == 0 || training_.payments.size() == paths_);
      if (!is_sound || fit.dates_left > 0) {
        fits.resize(is_sound ? i + 1 : i);
        return i - first;
      }
    }
    return std::min(fits.size() - first, scenarios);
  }

  void fit_scenarios(const PathProgram& program, const ExerciseRule& blank, std::size_t first) {
    std::size_t scenario = take_over(blank, first, program.scenarios);
    if (scenario == program.scenarios) {
      return;
    }
    const Workload work{{training_program(program, paths_)}};
    const Resources pooled = with_pools(stage_.resources, program.plugin);
    std::string why_not_gpu;
    const std::unique_ptr<Backend> backend = choose_backend(work, pooled, why_not_gpu);
    const std::size_t dates = blank.dates.size();
    Trainer trainer(work.programs[0], *backend, pooled.stop, [&] {
      const double left =
          static_cast<double>(training_.fits.back().dates_left) / static_cast<double>(dates);
      stage_.report(done_steps_ + (static_cast<double>(scenario + 1) - left) * path_steps(program),
                    all_steps_, [&] {
                      training_.payments = trainer.fetch_payments();
                      update_section();
                    });
    });
    for (const std::size_t pieces = program.pieces_per_row(); scenario < program.scenarios;
         ++scenario) {
      std::vector<double> payments = std::exchange(training_.payments, {});
      if (training_.fits.size() == first + scenario) {
        training_.fits.push_back({dates, dates > 1 ? blank.basis.size() : 0,
                                  std::vector<double>(blank.scenario_numbers()),
                                  std::vector<double>(dates)});
        payments.clear();
      }
      trainer.train(
          std::span(*program.constants).subspan(scenario * pieces, pieces),
          first_training_path + (program.noise.independent ? scenario * independent_path_step : 0),
          payments, training_.fits.back());
    }
    training_.payments.clear();
  }

  std::uint64_t paths_;
  Stage& stage_;
  Training training_;
  std::size_t next_fit_ = 0;
  double done_steps_ = 0;  // of the programs that are finished
  double all_steps_ = 0;
};

}  // namespace

std::vector<std::uint64_t> exercise_steps(const PathProgram& program) {
  const std::int64_t event = program.plugin.methods().exercise_event;
  std::vector<std::uint64_t> steps(event < 0 ? program.grid.steps : 0);
  std::iota(steps.begin(), steps.end(), 1);
  for (const mp_segment& segment : PackedCalendar(program).segments) {
    if (event >= 0 && (segment.events >> event & 1) != 0) {
      steps.push_back(segment.end_step);
    }
  }
  return steps;
}

std::vector<ExerciseRule> train_rules(std::span<const PathProgram> programs, std::uint64_t paths,
                                      Stage& stage, Diagnostics& notes) {
  TrainingStage training(programs, paths, stage);
  std::vector<ExerciseRule> rules;
  for (const PathProgram& program : programs) {
    rules.push_back(training.train(program, notes));
  }
  training.update_section();
  return rules;
}

}  // namespace manypaths
