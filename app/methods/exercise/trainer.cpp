#include "methods/exercise/trainer.hpp"

#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "methods/exercise/training.hpp"

namespace manypaths {
namespace {

// The SDK's own numbers at the end of the state, which training does not need.
constexpr std::size_t added_state_rows = 2;

// The dates go backwards, and the paths forwards. So the states at a stretch of dates are recorded
// at once, from a checkpoint at the stretch's start. One stretch serves if it is small; otherwise
// about the square root of the dates takes the least memory, for a second pass over the steps.
std::size_t dates_per_stretch(const PathProgram& training, std::size_t dates,
                              std::size_t scratch_rows, const Backend& backend) {
  const std::uint64_t date_bytes = 8 * (training.state_rows() - added_state_rows);
  const std::uint64_t checkpoint_bytes = 8 * training.state_rows() + 9;
  const std::uint64_t room = 3 * backend.limits().max_slot_bytes;
  const auto path_bytes = [&](std::size_t stretch) {
    return stretch * date_bytes + (divide_up(dates, stretch) - 1) * checkpoint_bytes +
           CoupledPaths::path_bytes({}, training, 1) + 8 * (1 + scratch_rows);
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

Plan plan_of_paths(const PathProgram& training) {
  Plan plan;
  plan.model.plugin = training.plugin;
  plan.sampling.paths = training.paths;
  plan.outputs.stores_paths = false;
  return plan;
}

}  // namespace

Trainer::Trainer(const PathProgram& training, Backend& backend, std::stop_token stop,
                 std::function<void()> pause)
    : backend_(backend),
      stop_(std::move(stop)),
      pause_(std::move(pause)),
      plan_(plan_of_paths(training)),
      steps_(exercise_steps(training)),
      functions_(total_capacity(training.plugin.basis())),
      state_rows_(training.state_rows()),
      stretch_(dates_per_stretch(training, steps_.size(), functions_ + 2, backend)),
      inputs_(training, &backend),
      paths_(backend, plan_, inputs_, training.paths, 1),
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

void Trainer::train(std::span<const ConstantsPiece> constants, std::uint64_t first_path,
                    std::span<const double> payments, RuleFit& fit) {
  const std::shared_ptr<const void> placed = backend_.place(std::as_bytes(constants));
  job_ = paths_.job();
  job_.constants = placed.get();
  job_.host_constants = constants.data();
  job_.first_path = first_path;
  if (payments.empty()) {
    paths_.worker().clear(payments_, job_.paths * sizeof(double));
  } else {
    paths_.worker().copy({payments_, payments.data(), payments.size_bytes()});
  }
  const std::size_t dates = fit.dates_left;
  for (std::size_t i = 0; (i + 1) * stretch_ < dates; ++i) {
    walk(i, std::span(steps_).subspan((i + 1) * stretch_ - 1, 1));
    copy_paths(checkpoints_[i], job_);
  }
  for (std::size_t date = dates; date-- > 0; pause_()) {
    const std::size_t first = date / stretch_ * stretch_;
    if (date + 1 == dates || date + 1 == first + stretch_) {
      if (first > 0) {
        copy_paths(job_, checkpoints_[date / stretch_ - 1]);
      }
      walk(date / stretch_, std::span(steps_).subspan(first, date + 1 - first));
    }
    fit_date(date, fit);
  }
}

std::vector<double> Trainer::fetch_payments() {
  std::vector<double> payments(job_.paths);
  paths_.worker().copy({payments.data(), payments_, payments.size() * sizeof(double)});
  return payments;
}

void Trainer::fit_date(std::size_t date, RuleFit& fit) {
  const auto [found, count] = regress(date);
  const auto own = std::span(fit.coefficients).subspan(date * (1 + functions_), 1 + functions_);
  // Nothing is known of a date without a path in the money, so there the rule is to wait.
  const bool is_last = date + 1 == steps_.size();
  own[0] = count > 0 || is_last ? 0 : mp::infinity;
  if (found.coefficients.size() > functions_) {
    own[0] += found.coefficients.back();
  }
  std::copy_n(found.coefficients.begin(), functions_, own.begin() + 1);
  fit.in_the_money[date] = count / static_cast<double>(job_.paths);
  fit.dependent =
      count > 0 ? std::min<std::uint64_t>(fit.dependent, found.dependent) : fit.dependent;
  fit.dates_left = date;
  std::vector<double> applied(own.begin(), own.end());
  applied[0] = is_last ? -mp::infinity : applied[0];  // as in ExerciseRule::to_apply
  paths_.worker().copy({rule_, applied.data(), own.size_bytes()});
  if (date > 0) {
    paths_.worker().call(job_at(date), call_of(MP_CALL_EXERCISE, rule_));
  }
}

std::size_t Trainer::recorded_rows() const { return state_rows_ - added_state_rows; }

void Trainer::copy_paths(const mp_job& to, const mp_job& from) {
  paths_.worker().copy({to.state, from.state, state_rows_ * to.stride * sizeof(double)});
  paths_.worker().copy({to.status, from.status, to.paths});
  paths_.worker().copy({to.steps_taken, from.steps_taken, to.paths * sizeof(std::int64_t)});
}

// Takes the paths from the start of a stretch through these of its steps.
void Trainer::walk(std::size_t stretch, std::span<const std::uint64_t> steps) {
  job_.start = stretch == 0 ? MP_START_INIT : MP_START_LOADED;
  job_.first_step = stretch == 0 ? 0 : steps_[stretch * stretch_ - 1];
  job_.end_step = steps.back();
  Control control;
  const std::stop_callback on_stop(stop_, [&] { control.cancelled = true; });
  paths_.worker().record(job_, {steps, recorded_rows(), states_}, control);
  pause_();
}

mp_job Trainer::job_at(std::size_t date) const {
  mp_job job = job_;
  job.end_step = steps_[date];
  job.state = states_ + date % stretch_ * recorded_rows() * job.stride;
  job.outputs = payments_;
  return job;
}

// The fit of the later payments at a date, and how many paths are in the money there. A
// basis without a constant gets one, whose coefficient comes last.
std::pair<LeastSquares, double> Trainer::regress(std::size_t date) {
  paths_.worker().interact(job_at(date), {leaf_paths, warp_lanes, products_.rows,
                                          MP_CALL_REGRESSORS, nullptr, IslandTask(products_)});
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

}  // namespace manypaths
