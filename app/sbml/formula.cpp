#include "sbml/formula.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "core/errors.hpp"

namespace manypaths::sbml {
namespace {

constexpr std::size_t max_formula_size = 50'000;

Formula make(Operation operation, std::string text, Formulas arguments) {
  Node node{operation, std::move(text), std::move(arguments)};
  for (const Formula& argument : node.arguments) {
    node.uses |= argument->uses;
    node.size += operation == Operation::named ? 0 : argument->size;
  }
  if (node.size > max_formula_size) {
    refuse("a formula has more than 50,000 terms, once its functions are written out");
  }
  return std::make_shared<Node>(std::move(node));
}

// Sums and products are evaluated left to right, so flattening the left operand changes no bit.
Formula joined(Operation operation, const Formula& left, const Formula& right) {
  Formulas arguments = left->is(operation) ? left->arguments : Formulas{left};
  arguments.push_back(right);
  return make(operation, "", std::move(arguments));
}

bool are_literals(const Formula& left, const Formula& right) {
  return left->is(Operation::literal) && right->is(Operation::literal);
}

// slope * time + offset, with an offset that is constant between reactions and events.
struct Line {
  double slope;
  Formula offset;
};

std::optional<Line> as_line(const Formula& formula, int depth = 0) {
  if ((formula->uses & ~uses_jumping) == 0) {
    return Line{0, formula};
  }
  // The depth bounds the work where named formulas use each other many times over.
  if ((formula->uses & (uses_flowing | uses_switch)) != 0 || depth > 8) {
    return std::nullopt;
  }
  if (formula->is(Operation::time)) {
    return Line{1, literal(0)};
  }
  if (formula->is(Operation::named) || formula->is(Operation::negative) ||
      formula->is(Operation::sum)) {
    Line total{0, literal(0)};
    for (const Formula& term : formula->arguments) {
      const std::optional<Line> line = as_line(term, depth + 1);
      if (!line) {
        return std::nullopt;
      }
      total = {total.slope + line->slope, total.offset + line->offset};
    }
    return formula->is(Operation::negative) ? Line{-total.slope, -total.offset} : total;
  }
  if (!formula->is(Operation::product)) {
    return std::nullopt;
  }
  // A product is a line if all its factors but one are literals, as in time / 60.
  std::optional<Line> line;
  double scale = 1;
  for (const Formula& factor : formula->arguments) {
    if (factor->is(Operation::literal)) {
      scale *= factor->value;
    } else if (factor->is(Operation::reciprocal) && factor->arguments[0]->is(Operation::literal)) {
      scale /= factor->arguments[0]->value;
    } else {
      line = line ? std::nullopt : as_line(factor, depth + 1);
      if (!line) {
        return std::nullopt;
      }
    }
  }
  if (!line || !std::isnormal(scale)) {
    return std::nullopt;
  }
  return Line{scale * line->slope, literal(scale) * line->offset};
}

void collect_factors(const Formula& formula, bool divides, Formulas& above, Formulas& below) {
  if (formula->is(Operation::product) || formula->is(Operation::reciprocal)) {
    for (const Formula& factor : formula->arguments) {
      collect_factors(factor, divides != formula->is(Operation::reciprocal), above, below);
    }
  } else {
    (divides ? below : above).push_back(with_constants_gathered(formula));
  }
}

}  // namespace

Formula literal(double value) {
  return std::make_shared<Node>(Node{.operation = Operation::literal, .value = value});
}

Formula truth(bool value) {
  return std::make_shared<Node>(Node{.operation = Operation::truth, .value = value ? 1.0 : 0.0});
}

Formula parameter(const std::string& name) { return make(Operation::parameter, name, {}); }

Formula variable(const std::string& place, unsigned uses) {
  return std::make_shared<Node>(
      Node{.operation = Operation::variable, .text = place, .uses = uses});
}

Formula current_time() {
  return std::make_shared<Node>(Node{.operation = Operation::time, .uses = uses_time});
}

Formula as_number(const Formula& formula) {
  return formula->is_truth() ? choice(formula, literal(1), literal(0)) : formula;
}

Formula as_truth(const Formula& formula) {
  return formula->is_truth() ? formula : comparison("!=", formula, literal(0));
}

Formula named(const std::string& name, const Formula& formula) {
  const Formula number = as_number(formula);
  return number->is(Operation::literal) ? number : make(Operation::named, name, {number});
}

Formula operator+(const Formula& left, const Formula& right) {
  const Formula a = as_number(left);
  const Formula b = as_number(right);
  if (are_literals(a, b)) {
    return literal(a->value + b->value);
  }
  return a->is(0.0) ? b : b->is(0.0) ? a : joined(Operation::sum, a, b);
}

Formula operator-(const Formula& formula) {
  const Formula a = as_number(formula);
  if (a->is(Operation::literal)) {
    return literal(0 - a->value);
  }
  return a->is(Operation::negative) ? a->arguments[0] : make(Operation::negative, "", {a});
}

Formula operator*(const Formula& left, const Formula& right) {
  const Formula a = as_number(left);
  const Formula b = as_number(right);
  if (are_literals(a, b)) {
    return literal(a->value * b->value);
  }
  if (a->is(Operation::literal) && a->value < 0) {
    return -(-a * b);
  }
  return a->is(1.0) ? b : b->is(1.0) ? a : joined(Operation::product, a, b);
}

Formula operator/(const Formula& left, const Formula& right) {
  const Formula a = as_number(left);
  const Formula b = as_number(right);
  if (are_literals(a, b)) {
    return literal(a->value / b->value);
  }
  return b->is(1.0) ? a : joined(Operation::product, a, make(Operation::reciprocal, "", {b}));
}

Formula call(const std::string& function, Formulas arguments) {
  std::ranges::transform(arguments, arguments.begin(), as_number);
  return make(Operation::call, function, std::move(arguments));
}

Formula choice(const Formula& condition, const Formula& if_true, const Formula& if_false) {
  const Formula test = as_truth(condition);
  if (test->is(Operation::truth)) {
    return test->value != 0 ? if_true : if_false;
  }
  return make(Operation::call, "mp::sbml::choose", {test, as_number(if_true), as_number(if_false)});
}

Formula logic(const std::string& word, Formulas arguments) {
  std::ranges::transform(arguments, arguments.begin(), as_truth);
  return make(Operation::logic, word, std::move(arguments));
}

Formula comparison(const std::string& word, const Formula& left, const Formula& right) {
  const Formula a = as_number(left);
  const Formula b = as_number(right);
  if (are_literals(a, b)) {
    const bool is_equal = a->value == b->value;
    return truth(word == "!=" ? !is_equal
                              : (word.ends_with('=') && is_equal) ||
                                    (word[0] == '<' && a->value < b->value) ||
                                    (word[0] == '>' && a->value > b->value));
  }
  if (((a->uses | b->uses) & uses_time) != 0) {
    if (const std::optional<Line> line = as_line(a + -b); line && line->slope != 0) {
      Node since = *make(Operation::since, "", {-line->offset / literal(line->slope)});
      since.uses |= uses_switch;
      const Formula side = std::make_shared<Node>(std::move(since));
      return make(Operation::comparison, word,
                  line->slope > 0 ? Formulas{side, literal(0)} : Formulas{literal(0), side});
    }
  }
  return make(Operation::comparison, word, {a, b});
}

Formula with_constants_gathered(const Formula& formula) {
  if (formula->is_constant()) {
    return formula;
  }
  if (formula->is(Operation::sum) || formula->is(Operation::negative)) {
    Formulas terms = formula->arguments;
    std::ranges::transform(terms, terms.begin(), with_constants_gathered);
    return make(formula->operation, "", std::move(terms));
  }
  if (!formula->is(Operation::product)) {
    return formula;
  }
  Formulas above;
  Formulas below;
  collect_factors(formula, false, above, below);
  // With no constant factor, keep the division, so that amount / size - 1 can be exactly 0.
  const bool has_constant = std::ranges::any_of(above, &Node::is_constant);
  Formula constant = literal(1);
  Formulas factors;
  for (const Formula& factor : above) {
    if (factor->is_constant()) {
      constant = constant * factor;
    } else {
      factors.push_back(factor);
    }
  }
  for (const Formula& divisor : below) {
    if (divisor->is_constant() && has_constant) {
      constant = constant / divisor;
    } else {
      factors.push_back(make(Operation::reciprocal, "", {divisor}));
    }
  }
  if (has_constant) {
    factors.insert(factors.begin(), constant);
  }
  return make(Operation::product, "", std::move(factors));
}

void visit_nodes(const Formulas& formulas, const std::function<void(const Formula&)>& visit) {
  std::set<const Node*> seen;
  Formulas left(formulas.rbegin(), formulas.rend());
  while (!left.empty()) {
    const Formula formula = std::move(left.back());
    left.pop_back();
    if (seen.insert(formula.get()).second) {
      visit(formula);
      left.insert(left.end(), formula->arguments.rbegin(), formula->arguments.rend());
    }
  }
}

bool calls_one_of(const Formula& formula, std::initializer_list<std::string_view> functions) {
  return formula->is(Operation::call) && std::ranges::count(functions, formula->text) > 0;
}

bool is_choice(const Formula& formula) { return calls_one_of(formula, {"mp::sbml::choose"}); }

bool is_rounding(const Formula& formula) {
  return calls_one_of(formula, {"mp::floor", "mp::ceil", "mp::sbml::quotient"});
}

bool depends_on(const Formula& formula, const Formula& part) {
  bool is_found = false;
  visit_nodes({formula}, [&](const Formula& node) { is_found |= node == part; });
  return is_found;
}

}  // namespace manypaths::sbml
