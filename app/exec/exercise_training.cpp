#include "exec/exercise_training.hpp"

#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "exec/pilot.hpp"
#include "exec/variant.hpp"
#include "stats/least_squares.hpp"

namespace manypaths {
namespace {

// The SDK's own numbers at the end of the state, which training does not need.
constexpr std::size_t added_state_rows = 2;

// The dates go backwards, and the paths forwards. So the states at a stretch of dates are recorded
// at once, from a checkpoint at the stretch's start. One stretch serves if it is small; otherwise
// about the square root of the dates takes the least memory, for a second pass over the steps.
std::size_t dates_per_stretch(const Simulation& training, std::size_t dates,
                              std::size_t scratch_rows, const Backend& backend) {
  const std::uint64_t date_bytes = 8 * (training.state_rows() - added_state_rows);
  const std::uint64_t checkpoint_bytes = 8 * training.state_rows() + 9;
  const std::uint64_t room = 3 * backend.limits().most_slot_bytes;
  const auto path_bytes = [&](std::size_t stretch) {
    return stretch * date_bytes + (divide_up(dates, stretch) - 1) * checkpoint_bytes +
           Variant::path_bytes(training, 1) + 8 * (1 + scratch_rows);
  };
  if (path_bytes(dates) * training.paths <= std::min<std::uint64_t>(room, 640 << 20)) {
    return dates;
  }
  const auto stretch =
      std::clamp<std::size_t>(std::lround(std::sqrt(static_cast<double>(dates * checkpoint_bytes) /
                                                    static_cast<double>(date_bytes))),
                              1, dates);
  if (path_bytes(stretch) * training.paths > room) {
    refuse(
        "training on {} keeps each path's state at {} of them at once: {} x {} = {}, and at most "
        "{} can be had; take fewer --train-paths",
        counted(dates, "exercise date"), stretch + divide_up(dates, stretch),
        counted(training.paths, "path"), counted(path_bytes(stretch), "byte"),
        byte_size(static_cast<double>(path_bytes(stretch) * training.paths)),
        byte_size(static_cast<double>(room)));
  }
  return stretch;
}

class Trainer {
 public:
  // `training` is one scenario of the simulation, on the training paths.
  Trainer(const Simulation& training, Backend& backend, std::stop_token stop)
      : backend_(backend),
        stop_(std::move(stop)),
        steps_(exercise_steps(training)),
        functions_(total_capacity(training.plugin.basis())),
        state_rows_(training.state_rows()),
        stretch_(dates_per_stretch(training, steps_.size(), functions_ + 2, backend)),
        inputs_(training, &backend),
        paths_(backend, inputs_, training.paths, 1),
        states_(allocate(stretch_ * recorded_rows() * paths_.stride())),
        payments_(allocate(paths_.stride())),
        rule_(allocate(1 + functions_)),
        products_{allocate(divide_up(training.paths, leaf_paths) *
                           Products{nullptr, functions_ + 2}.pairs()),
                  functions_ + 2} {
    paths_.begin({0, training.paths}, 0, {});
    while ((checkpoints_.size() + 1) * stretch_ < steps_.size()) {
      mp_job& kept = checkpoints_.emplace_back(paths_.job());
      kept.state = allocate(state_rows_ * kept.stride);
      kept.status = allocate<std::uint8_t>(kept.stride);
      kept.steps_taken = allocate<std::int64_t>(kept.stride);
    }
  }

  // Appends a scenario's part to the rule. Returns the fewest dependent functions at any date.
  std::size_t train(std::span<const ConstantsPiece> constants, std::uint64_t first_path,
                    ExerciseRule& rule) {
    const std::shared_ptr<const void> placed = backend_.place(std::as_bytes(constants));
    job_ = paths_.job();
    job_.constants = placed.get();
    job_.first_path = first_path;
    for (std::size_t i = 0; i < checkpoints_.size(); ++i) {
      walk(i, std::span(steps_).subspan((i + 1) * stretch_ - 1, 1));
      copy_paths(checkpoints_[i], job_);
    }
    paths_.worker().clear(payments_, job_.paths * sizeof(double));
    rule.coefficients.resize(rule.coefficients.size() + rule.scenario_numbers());
    rule.in_the_money.resize(rule.in_the_money.size() + steps_.size());
    std::size_t dependent = steps_.size() > 1 ? functions_ : 0;
    for (std::size_t date = steps_.size(); date-- > 0;) {
      const std::size_t first = date / stretch_ * stretch_;
      if (date + 1 == steps_.size() || date + 1 == first + stretch_) {
        if (first > 0) {
          copy_paths(job_, checkpoints_[date / stretch_ - 1]);
        }
        walk(date / stretch_, std::span(steps_).subspan(first, date + 1 - first));
      }
      const std::size_t place = rule.in_the_money.size() - steps_.size() + date;
      const auto [fit, count] = regress(date);
      const auto own = std::span(rule.coefficients).subspan(place * rule.width(), rule.width());
      // Nothing is known of a date without a path in the money, so there the rule is to wait.
      const bool is_last = date + 1 == steps_.size();
      own[0] = count > 0 || is_last ? 0 : mp::infinity;
      if (fit.coefficients.size() > functions_) {
        own[0] += fit.coefficients.back();
      }
      std::copy_n(fit.coefficients.begin(), functions_, own.begin() + 1);
      rule.in_the_money[place] = count / static_cast<double>(job_.paths);
      dependent = count > 0 ? std::min(dependent, fit.dependent) : dependent;
      std::vector<double> applied(own.begin(), own.end());
      applied[0] = is_last ? -mp::infinity : applied[0];  // as in ExerciseRule::to_apply
      paths_.worker().copy({rule_, applied.data(), own.size_bytes()});
      if (date > 0) {
        paths_.worker().call(job_at(date), call_of(MP_CALL_EXERCISE, rule_));
      }
    }
    return dependent < functions_ ? dependent : 0;
  }

 private:
  template <class Item = double>
  Item* allocate(std::size_t count) {
    return static_cast<Item*>(memory_.emplace_back(backend_.allocate(count * sizeof(Item))).get());
  }

  [[nodiscard]] std::size_t recorded_rows() const { return state_rows_ - added_state_rows; }

  void copy_paths(const mp_job& to, const mp_job& from) {
    paths_.worker().copy({to.state, from.state, state_rows_ * to.stride * sizeof(double)});
    paths_.worker().copy({to.status, from.status, to.paths});
    paths_.worker().copy({to.steps_taken, from.steps_taken, to.paths * sizeof(std::int64_t)});
  }

  // Takes the paths from the start of a stretch through these of its steps.
  void walk(std::size_t stretch, std::span<const std::uint64_t> steps) {
    job_.start = stretch == 0 ? MP_START_INIT : MP_START_LOADED;
    job_.first_step = stretch == 0 ? 0 : steps_[stretch * stretch_ - 1];
    job_.end_step = steps.back();
    Control control;
    const std::stop_callback on_stop(stop_, [&] { control.cancelled = true; });
    paths_.worker().record(job_, {steps, recorded_rows(), states_}, control);
    throw_if_stopped(stop_);
  }

  [[nodiscard]] mp_job job_at(std::size_t date) const {
    mp_job job = job_;
    job.end_step = steps_[date];
    job.state = states_ + date % stretch_ * recorded_rows() * job.stride;
    job.outputs = payments_;
    return job;
  }

  // The fit of the later payments at a date, and how many paths are in the money there. A
  // basis without a constant gets one, whose coefficient comes last.
  std::pair<LeastSquares, double> regress(std::size_t date) {
    throw_if_stopped(stop_);
    paths_.worker().interact(job_at(date), {leaf_paths, warp_lanes, products_.rows,
                                            MP_CALL_REGRESSORS, nullptr, products_});
    std::vector<double> leaves(divide_up(job_.paths, leaf_paths) * products_.pairs());
    paths_.worker().copy({leaves.data(), products_.sums, leaves.size() * sizeof(double)});
    std::vector<double> sums(products_.pairs());
    for (auto leaf = leaves.begin(); leaf != leaves.end(); leaf += std::ssize(sums)) {
      std::transform(sums.begin(), sums.end(), leaf, sums.begin(), std::plus());
    }
    // The sums are of the functions, the payment and 1, in a lower triangle.
    const auto sum_of = [&](std::size_t i, std::size_t j) {
      return sums[std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j)];
    };
    const std::size_t one = functions_ + 1;
    std::vector<std::size_t> rows(functions_);
    std::iota(rows.begin(), rows.end(), 0);
    if (std::ranges::none_of(rows, [&](std::size_t i) {
          return sum_of(i, one) * sum_of(i, one) > (1 - 1e-12) * sum_of(i, i) * sum_of(one, one);
        })) {
      rows.push_back(one);
    }
    rows.push_back(functions_);
    std::vector<std::vector<double>> products;
    for (const std::size_t i : rows) {
      std::ranges::transform(rows, std::back_inserter(products.emplace_back()),
                             [&](std::size_t j) { return sum_of(i, j); });
    }
    return {fit_least_squares(std::move(products)), sums.back()};
  }

  Backend& backend_;
  std::stop_token stop_;
  std::vector<std::uint64_t> steps_;
  std::size_t functions_;
  std::size_t state_rows_;
  std::size_t stretch_;
  std::vector<Memory> memory_;
  PlacedInputs inputs_;
  Variant paths_;
  double* states_;    // [date of a stretch][number][path]
  double* payments_;  // that the rule gives each path after the date in hand
  double* rule_;      // of that date
  Products products_;
  std::vector<mp_job> checkpoints_;  // with the arrays at the start of each later stretch
  mp_job job_{};
};

}  // namespace

std::vector<std::uint64_t> exercise_steps(const Simulation& simulation) {
  const std::int64_t event = simulation.plugin.methods().exercise_event;
  std::vector<std::uint64_t> steps(event < 0 ? simulation.steps : 0);
  std::iota(steps.begin(), steps.end(), 1);
  for (const mp_segment& segment : PackedCalendar(simulation).segments) {
    if (event >= 0 && (segment.events >> event & 1) != 0) {
      steps.push_back(segment.end_step);
    }
  }
  return steps;
}

ExerciseRule train_exercise_rule(const Simulation& simulation, const Resources& resources,
                                 Diagnostics& notes) {
  Simulation training =
      pilot_of(simulation, 0, 1, static_cast<std::uint32_t>(simulation.train_paths));
  training.exercise = {};
  training.stores_paths = false;
  const Resources pooled = with_pools(resources, training);
  std::string why_not_gpu;
  const std::unique_ptr<Backend> backend = choose_backend(training, pooled, why_not_gpu);
  Trainer trainer(training, *backend, resources.stop);

  ExerciseRule rule;
  std::ranges::transform(all_elements(simulation.plugin.basis()), std::back_inserter(rule.basis),
                         &Element::name);
  std::ranges::transform(exercise_steps(simulation), std::back_inserter(rule.dates),
                         [&](std::uint64_t step) { return simulation.time_at(step); });
  const std::size_t pieces = simulation.pieces_per_row();
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    if (trainer.train(
            std::span(simulation.constants).subspan(scenario * pieces, pieces),
            first_training_path + (simulation.independent ? scenario * independent_path_step : 0),
            rule) > 0) {
      notes.note(
          "singular_basis",
          "at every date, some of the basis functions follow from the others; the fit leaves "
          "those out");
    }
  }
  return rule;
}

}  // namespace manypaths
