// Fits the exercise rule of one scenario at a time, from the last date backwards.
#pragma once

#include "methods/exercise/products.hpp"
#include "run/coupled_paths.hpp"
#include "stats/least_squares.hpp"

namespace manypaths {

// One scenario's part of a rule, as far as it has been fitted.
struct RuleFit {
  std::uint64_t dates_left = 0;  // the first so many, which have no coefficients yet
  std::uint64_t dependent = 0;   // the fewest functions, at any date, that follow from the others
  std::vector<double> coefficients;  // [date][term]
  std::vector<double> in_the_money;  // [date]

  static auto fields(auto& self) {
    return std::tie(self.dates_left, self.dependent, self.coefficients, self.in_the_money);
  }
};

class Trainer {
 public:
  // `training` has one scenario, on the training paths. It keeps references to that and the back
  // end. `pause` is called between two pieces of work, and must throw if the stop has been
  // requested.
  Trainer(const PathProgram& training, Backend& backend, std::stop_token stop,
          std::function<void()> pause);

  // Fits the dates that are left. `payments` are those that went with the fit, or none for a new
  // one.
  void train(std::span<const ConstantsPiece> constants, std::uint64_t first_path,
             std::span<const double> payments, RuleFit& fit);

  // What the dates that have been fitted pay each path.
  std::vector<double> fetch_payments();

 private:
  template <class Item = double>
  Item* allocate(std::size_t count) {
    return static_cast<Item*>(memory_.emplace_back(backend_.allocate(count * sizeof(Item))).get());
  }

  [[nodiscard]] std::size_t recorded_rows() const;
  [[nodiscard]] mp_job job_at(std::size_t date) const;
  void copy_paths(const mp_job& to, const mp_job& from);
  void walk(std::size_t stretch, std::span<const std::uint64_t> steps);
  void fit_date(std::size_t date, RuleFit& fit);
  std::pair<LeastSquares, double> regress(std::size_t date);

  Backend& backend_;
  std::stop_token stop_;
  std::function<void()> pause_;
  Plan plan_;  // which tells the paths how many they are
  std::vector<std::uint64_t> steps_;
  std::size_t functions_;
  std::size_t state_rows_;
  std::size_t stretch_;
  std::vector<Memory> memory_;
  PlacedInputs inputs_;
  CoupledPaths paths_;
  double* states_;    // [date of a stretch][number][path]
  double* payments_;  // that the rule gives each path after the date in hand
  double* rule_;      // of that date
  Products products_;
  std::vector<mp_job> checkpoints_;  // with the arrays at the start of each later stretch
  mp_job job_{};
};

}  // namespace manypaths
