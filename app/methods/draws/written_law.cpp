#include "methods/draws/written_law.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "methods/draws/quantile_table.hpp"

namespace manypaths {
namespace {

struct LawKind {
  Law::Form form;
  const char* name;
  const char* arguments;
  const char* rule;
  bool (*takes)(double, double);
};

// Below this range most draws would round to 0, and above it a normal law serves.
constexpr bool is_shape(double shape) { return shape >= 0.01 && shape <= 1e9; }

constexpr std::array<LawKind, 6> law_kinds{
    {{Law::Form::uniform, "uniform", "a,b", "a must be below b",
      [](double a, double b) { return a < b && mp::is_finite(b - a); }},
     {Law::Form::normal, "normal", "mean,sd", "the sd must be above 0",
      [](double /*mean*/, double sd) { return sd > 0; }},
     {Law::Form::lognormal, "lognormal", "median,sigma",
      "both must be above 0; the first is the median itself, and not its logarithm",
      [](double median, double sigma) { return median > 0 && sigma > 0; }},
     {Law::Form::loguniform, "loguniform", "a,b",
      "a must be above 0 and below b; they are the ends themselves, and not their logarithms",
      [](double a, double b) { return a > 0 && a < b; }},
     {Law::Form::gamma, "gamma", "shape,scale",
      "the shape must be from 0.01 to 1e9, and the scale above 0",
      [](double shape, double scale) { return is_shape(shape) && scale > 0; }},
     {Law::Form::beta, "beta", "a,b", "both must be from 0.01 to 1e9",
      [](double a, double b) { return is_shape(a) && is_shape(b); }}}};

// The table is that of t = log(x / (shape scale)).
std::vector<double> gamma_table(double shape) {
  return tabulate_quantiles([=](double t) { return shape * (t - mp::expm1(t)); },
                            1 / mp::sqrt(shape));
}

// The table is that of t = log(x / (1 - x)) - log(a / b). The formula is kept from cancelling by
// giving it the smaller shape first.
std::vector<double> beta_table(double a, double b) {
  const auto log_density = [side = a <= b ? 1 : -1, small = mp::min(a, b), sum = a + b](double t) {
    const double share = small / sum;
    t *= side;
    return small * t - sum * (t < 30 ? mp::log1p(share * mp::expm1(t))
                                     : t + mp::log(share + (1 - share) * mp::exp(-t)));
  };
  return tabulate_quantiles(log_density, mp::sqrt(1 / a + 1 / b));
}

}  // namespace

WrittenLaw::WrittenLaw(const std::string& text, const std::string& what) {
  const std::string_view whole = trim(text);
  const std::size_t open = std::min(whole.find('('), whole.size());
  const auto* const kind =
      std::ranges::find(law_kinds, lower_case(trim(whole.substr(0, open))),
                        [](const LawKind& one) { return std::string(one.name); });
  if (kind == law_kinds.end()) {
    std::vector<std::string> forms(law_kinds.size());
    std::ranges::transform(law_kinds, forms.begin(), [](const LawKind& one) {
      return fmt::format("{}({})", one.name, one.arguments);
    });
    refuse("{}: {} is not a law; there are {}", what, quote(text), join(forms));
  }
  const std::vector<std::string_view> numbers =
      whole.ends_with(')') ? split(whole.substr(open + 1, whole.size() - open - 2), ',')
                           : std::vector<std::string_view>{};
  if (numbers.size() != 2) {
    refuse("{}: {} must have the form {}({})", what, quote(text), kind->name, kind->arguments);
  }
  form_ = kind->form;
  first_ =
      parse_real(trim(numbers[0]), fmt::format("{}: the first number of {}", what, kind->name));
  second_ =
      parse_real(trim(numbers[1]), fmt::format("{}: the second number of {}", what, kind->name));
  text_ = fmt::format("{}({},{})", kind->name, first_, second_);
  if (!kind->takes(first_, second_)) {
    refuse("{} is {}, but in {}({}) {}", what, text_, kind->name, kind->arguments, kind->rule);
  }
}

Law WrittenLaw::make(std::vector<double>& tables) const {
  constexpr double tiny = std::numeric_limits<double>::min();
  const auto add = [&](const std::vector<double>& table) {
    tables.insert(tables.end(), table.begin(), table.end());
    return static_cast<std::int32_t>(table.size() / piece_terms);
  };
  switch (form_) {
    case Law::Form::uniform:
      return {form_, first_, second_ - first_, first_, second_};
    case Law::Form::loguniform:
      return {form_, mp::log(first_), mp::log(second_) - mp::log(first_), first_, second_};
    case Law::Form::lognormal:
      return {form_, first_, second_, tiny};
    case Law::Form::gamma:
      return {form_, first_ * second_, 0, tiny, mp::infinity, add(gamma_table(first_))};
    case Law::Form::beta:
      return {form_, second_ / first_, 0, tiny, 1, add(beta_table(first_, second_))};
    case Law::Form::normal:
      break;
  }
  return {form_, first_, second_};
}

double quantile_of(const Law& law, const double* table, double probability) {
  double value = 0;
  with_quantile(law, table, [&](const auto& quantile) { value = quantile(probability); });
  return value;
}

}  // namespace manypaths
