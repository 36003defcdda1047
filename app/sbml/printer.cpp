#include "sbml/printer.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace manypaths::sbml {
namespace {

// How tightly an expression binds, from a logical operator's up to a name's.
constexpr int of_logic = 0;
constexpr int of_comparison = 1;
constexpr int of_sum = 2;
constexpr int of_product = 3;
constexpr int of_name = 4;

int precedence_of(const Node& node) {
  switch (node.operation) {
    case Operation::logic:
      return node.text == "!" ? of_name : of_logic;
    case Operation::comparison:
      return of_comparison;
    case Operation::sum:
    case Operation::negative:
      return of_sum;
    case Operation::product:
      return of_product;
    default:
      return node.value < 0 ? of_sum : of_name;
  }
}

}  // namespace

bool Block::is_prepared(const Node& node) const {
  return kind_ != Kind::prepare && node.is_constant() && !node.is_truth() &&
         !node.is(Operation::literal);
}

std::string Block::operand(const Formula& formula, const std::string& hint, int least_precedence) {
  const std::string text = print(formula, hint);
  return is_prepared(*formula) || precedence_of(*formula) >= least_precedence ? text
                                                                              : "(" + text + ")";
}

std::string Block::print_terms(const Node& node, const std::string& hint) {
  const bool is_sum = node.is(Operation::sum);
  const int own = precedence_of(node);
  std::string text = operand(node.arguments[0], hint, own);
  for (std::size_t i = 1; i < node.arguments.size(); ++i) {
    const Formula& term = node.arguments[i];
    if (!is_sum && term->is(Operation::reciprocal)) {
      text += " / " + operand(term->arguments[0], hint, own + 1);
    } else if (is_sum && (term->is(Operation::negative) || term->value < 0)) {
      text += " - " + operand(-term, hint, own + 1);
    } else {
      text += (is_sum ? " + " : " * ") + operand(term, hint, own + 1);
    }
  }
  return text;
}

std::string Block::print(const Formula& formula, const std::string& hint) {
  const Node& node = *formula;
  if (is_prepared(node)) {
    const bool has_name = node.is(Operation::parameter) || node.is(Operation::named);
    return printer_.constant(printer_.prepare().print(formula, hint), has_name ? node.text : hint);
  }
  const auto arguments = [&](int least_precedence) {
    Lines texts;
    for (const Formula& argument : node.arguments) {
      texts.push_back(operand(argument, hint, least_precedence));
    }
    return texts;
  };
  switch (node.operation) {
    case Operation::literal:
      return number_literal(node.value);
    case Operation::truth:
      return node.value != 0 ? "true" : "false";
    case Operation::parameter:
      return "p." + printer_.parameter_name(node.text);
    case Operation::variable:
      return kind_ == Kind::rates && node.text.starts_with('y') ? node.text : "s." + node.text;
    case Operation::time:
      return kind_ == Kind::rates ? "time" : "now.time";
    case Operation::since:
      return fmt::format("now.since({})", print(node.arguments[0], hint));
    case Operation::named:
      if (defined_.insert(&node).second) {
        const std::string value = print(node.arguments[0], node.text + "_factor");
        definitions_.push_back(
            fmt::format("const auto {} = {};", printer_.local_name(formula), value));
      }
      return printer_.local_name(formula);
    case Operation::negative:
      return "-" + operand(node.arguments[0], hint, of_name);
    case Operation::call:
      return fmt::format("{}({})", node.text, join(arguments(of_logic)));
    case Operation::comparison:
      return join(arguments(of_sum), " " + node.text + " ");
    case Operation::logic:
      return node.text == "!" ? "!" + arguments(of_name)[0]
                              : join(arguments(node.text == "!=" ? of_name : of_comparison),
                                     " " + node.text + " ");
    default:
      return print_terms(node, hint);
  }
}

Lines Block::lines() const {
  Lines all = definitions_;
  append(all, statements_);
  return all;
}

Printer::Printer(const std::vector<Parameter>& parameters) {
  Identifiers names;
  for (const Parameter& entry : parameters) {
    parameter_names_[entry.name] = names.add(entry.name);
  }
}

const std::string& Printer::local_name(const Formula& named) {
  const auto [place, is_new] = local_names_.try_emplace(named);
  if (is_new) {
    place->second = locals_.add(named->text);
  }
  return place->second;
}

std::string Printer::constant(const std::string& expression, const std::string& hint) {
  const auto [place, is_new] = constants_.try_emplace(expression);
  if (is_new) {
    place->second = "c." + constant_names_.emplace_back(members_.add(hint));
    prepare_.add(fmt::format("{} = {};", place->second, expression));
  }
  return place->second;
}

}  // namespace manypaths::sbml
