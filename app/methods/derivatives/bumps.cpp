#include "methods/derivatives/bumps.hpp"

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "model/fields.hpp"

namespace manypaths {

std::pair<std::string, double> read_absolute_bump(const std::string& text) {
  const auto [name, value] = split_assignment(text, "--bump", "NAME=AMOUNT, such as spot=0.5");
  const double amount = parse_real(value, "--bump");
  if (!(amount > 0)) {
    refuse("--bump is {}, but the amount must be above 0", quote(text));
  }
  return {std::string(name), amount};
}

std::optional<double> absolute_bump(const Plan& plan, const std::string& name) {
  std::optional<double> found;
  for (const std::string& text : derivatives_of(plan).absolute_bumps) {
    if (const auto [given, amount] = read_absolute_bump(text);
        given == name || given == field_name_of(name)) {
      found = amount;
    }
  }
  return found;
}

std::string describe_moves(const Plan& plan, const std::vector<std::string>& names) {
  bool any_by_share = false;
  std::string exceptions;
  for (const std::string& name : names) {
    const bool is_from_zero = plan.notes.has(codes::absolute_bump, name);
    const std::optional<double> amount = absolute_bump(plan, name);
    any_by_share |= !amount && (!is_from_zero || plan.scenarios() > 1);
    if (amount) {
      exceptions += fmt::format("; {} moves by {:.6g}", name, *amount);
    } else if (is_from_zero) {
      exceptions +=
          fmt::format("; where {} is 0, it moves by {:.3g}", name, derivatives_of(plan).bump);
    }
  }
  return (any_by_share ? fmt::format(" of {:.3g}%", 100 * derivatives_of(plan).bump) : "") +
         " on shared random numbers" + exceptions;
}

}  // namespace manypaths
