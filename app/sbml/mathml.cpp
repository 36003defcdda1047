#include "sbml/mathml.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths::sbml {
namespace {

constexpr int max_depth = 1000;
constexpr std::size_t max_nodes_read = 2'000'000;

// A function of one argument, in terms of one that the SDK has.
struct Unary {
  const char* function;
  bool inverts_argument = false;
  bool inverts_result = false;
};

const std::map<ASTNodeType_t, Unary> unary_functions{
    {AST_FUNCTION_ABS, {"mp::abs"}},
    {AST_FUNCTION_CEILING, {"mp::ceil"}},
    {AST_FUNCTION_FLOOR, {"mp::floor"}},
    {AST_FUNCTION_EXP, {"mp::exp"}},
    {AST_FUNCTION_LN, {"mp::log"}},
    {AST_FUNCTION_FACTORIAL, {"mp::sbml::factorial"}},
    {AST_FUNCTION_SIN, {"mp::sin"}},
    {AST_FUNCTION_COS, {"mp::cos"}},
    {AST_FUNCTION_TAN, {"mp::tan"}},
    {AST_FUNCTION_SINH, {"mp::sinh"}},
    {AST_FUNCTION_COSH, {"mp::cosh"}},
    {AST_FUNCTION_TANH, {"mp::tanh"}},
    {AST_FUNCTION_CSC, {"mp::sin", false, true}},
    {AST_FUNCTION_SEC, {"mp::cos", false, true}},
    {AST_FUNCTION_COT, {"mp::tan", false, true}},
    {AST_FUNCTION_CSCH, {"mp::sinh", false, true}},
    {AST_FUNCTION_SECH, {"mp::cosh", false, true}},
    {AST_FUNCTION_COTH, {"mp::tanh", false, true}},
    {AST_FUNCTION_ARCSIN, {"mp::asin"}},
    {AST_FUNCTION_ARCCOS, {"mp::acos"}},
    {AST_FUNCTION_ARCTAN, {"mp::atan"}},
    {AST_FUNCTION_ARCSINH, {"mp::sbml::asinh"}},
    {AST_FUNCTION_ARCCOSH, {"mp::sbml::acosh"}},
    {AST_FUNCTION_ARCTANH, {"mp::sbml::atanh"}},
    {AST_FUNCTION_ARCCSC, {"mp::asin", true}},
    {AST_FUNCTION_ARCSEC, {"mp::acos", true}},
    {AST_FUNCTION_ARCCOT, {"mp::atan", true}},
    {AST_FUNCTION_ARCCSCH, {"mp::sbml::asinh", true}},
    {AST_FUNCTION_ARCSECH, {"mp::sbml::acosh", true}},
    {AST_FUNCTION_ARCCOTH, {"mp::sbml::atanh", true}}};

const std::map<ASTNodeType_t, const char*> relations{
    {AST_RELATIONAL_EQ, "=="},  {AST_RELATIONAL_NEQ, "!="}, {AST_RELATIONAL_LT, "<"},
    {AST_RELATIONAL_LEQ, "<="}, {AST_RELATIONAL_GT, ">"},   {AST_RELATIONAL_GEQ, ">="}};

std::string name_of(const ASTNode& math) {
  const char* name = math.isOperator() ? math.getOperatorName() : math.getName();
  return name != nullptr ? name : "";
}

// libSBML would multiply by a power of ten, which rounds twice and depends on libm.
double value_of(const ASTNode& number) {
  if (number.getType() != AST_REAL_E || !std::isfinite(number.getMantissa())) {
    return number.getValue();
  }
  const std::string digits = fmt::format("{}", number.getMantissa());
  const std::size_t mark = digits.find('e');
  const long own = mark == std::string::npos ? 0 : std::stol(digits.substr(mark + 1));
  const long exponent = own + std::clamp(number.getExponent(), -1000L, 1000L);
  return std::strtod(fmt::format("{}e{}", digits.substr(0, mark), exponent).c_str(), nullptr);
}

Formula power(const Formula& base, const Formula& exponent) {
  if (exponent->is(1.0)) {
    return base;
  }
  for (const int whole : {2, 3, 4}) {
    if (exponent->is(whole)) {
      return call(fmt::format("mp::sbml::power<{}>", whole), {base});
    }
  }
  return call("mp::pow", {base, exponent});
}

Formula root(const Formula& degree, const Formula& x) {
  return degree->is(2.0) ? call("mp::sqrt", {x}) : call("mp::sbml::root", {degree, x});
}

Formula logarithm(const Formula& base, const Formula& x) {
  if (base->is(10.0) || base->is(2.0)) {
    return call(base->is(2.0) ? "mp::log2" : "mp::log10", {x});
  }
  return call("mp::log", {x}) / call("mp::log", {base});
}

// The arguments are value, condition, value, condition, ..., and an optional `otherwise` value.
Formula piecewise(const Formulas& pieces) {
  Formula result =
      pieces.size() % 2 == 1 ? pieces.back() : literal(std::numeric_limits<double>::quiet_NaN());
  for (std::size_t end = pieces.size() / 2 * 2; end > 0; end -= 2) {
    result = choice(pieces[end - 1], pieces[end - 2], result);
  }
  return result;
}

Formula all_joined(const std::string& word, const Formulas& truths, bool if_none) {
  return truths.empty()       ? truth(if_none)
         : truths.size() == 1 ? as_truth(truths[0])
                              : logic(word, truths);
}

// a < b < c means a < b and b < c.
Formula chain(const char* word, const Formulas& numbers) {
  Formulas links;
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    links.push_back(comparison(word, numbers[i - 1], numbers[i]));
  }
  return all_joined("&&", links, true);
}

Formula apply_operator(const ASTNode& math, const Formulas& x) {
  const auto expect = [&](std::size_t least, std::size_t most) {
    if (x.size() < least || x.size() > most) {
      refuse("{} cannot take {}", quote(name_of(math)), counted(x.size(), "argument"));
    }
  };
  const auto fold = [&](const Formula& if_none, const auto& join) {
    return x.empty() ? if_none : std::accumulate(x.begin() + 1, x.end(), x[0], join);
  };
  const ASTNodeType_t type = math.getType();
  if (const auto found = unary_functions.find(type); found != unary_functions.end()) {
    expect(1, 1);
    const Unary& unary = found->second;
    const Formula result =
        call(unary.function, {unary.inverts_argument ? literal(1) / x[0] : x[0]});
    return unary.inverts_result ? literal(1) / result : result;
  }
  if (const auto found = relations.find(type); found != relations.end()) {
    expect(type == AST_RELATIONAL_NEQ ? 2 : 0, type == AST_RELATIONAL_NEQ ? 2 : x.size());
    return chain(found->second, x);
  }
  switch (type) {
    case AST_PLUS:
      return fold(literal(0), [](const Formula& a, const Formula& b) { return a + b; });
    case AST_TIMES:
      return fold(literal(1), [](const Formula& a, const Formula& b) { return a * b; });
    case AST_MINUS:
      expect(1, 2);
      return x.size() == 1 ? -x[0] : x[0] + -x[1];
    case AST_DIVIDE:
      expect(2, 2);
      return x[0] / x[1];
    case AST_POWER:
    case AST_FUNCTION_POWER:
      expect(2, 2);
      return power(x[0], x[1]);
    case AST_FUNCTION_ROOT:
      expect(1, 2);
      return root(x.size() == 1 ? literal(2) : x[0], x.back());
    case AST_FUNCTION_LOG:
      expect(1, 2);
      return logarithm(x.size() == 1 ? literal(10) : x[0], x.back());
    case AST_FUNCTION_QUOTIENT:
    case AST_FUNCTION_REM:
      expect(2, 2);
      return call(type == AST_FUNCTION_REM ? "mp::fmod" : "mp::sbml::quotient", x);
    case AST_FUNCTION_MAX:
    case AST_FUNCTION_MIN:
      expect(1, x.size());
      return fold(nullptr, [&](const Formula& a, const Formula& b) {
        return call(type == AST_FUNCTION_MAX ? "mp::max" : "mp::min", {a, b});
      });
    case AST_FUNCTION_PIECEWISE:
      return piecewise(x);
    case AST_LOGICAL_AND:
      return all_joined("&&", x, true);
    case AST_LOGICAL_OR:
      return all_joined("||", x, false);
    case AST_LOGICAL_XOR:
      return as_truth(fold(truth(false),
                           [](const Formula& a, const Formula& b) { return logic("!=", {a, b}); }));
    case AST_LOGICAL_NOT:
      expect(1, 1);
      return logic("!", x);
    case AST_LOGICAL_IMPLIES:
      expect(2, 2);
      return logic("||", {logic("!", {x[0]}), x[1]});
    case AST_FUNCTION_DELAY:
      refuse("the function delay is not supported");
    case AST_FUNCTION_RATE_OF:
      refuse("the function rateOf is not supported");
    default:
      refuse("the MathML element {} is not supported", quote(name_of(math)));
  }
}

}  // namespace

Formula MathReader::read(const ASTNode& math, const Scope& scope) {
  if (++depth_ > max_depth) {
    refuse("formulas are nested more than 1,000 deep, or a function calls itself");
  }
  if (++nodes_read_ > max_nodes_read) {
    refuse("the formulas have more than 2,000,000 terms, once their functions are written out");
  }
  Formula formula = read_node(math, scope);
  --depth_;
  return formula;
}

Formula MathReader::read_node(const ASTNode& math, const Scope& scope) {
  switch (math.getType()) {
    case AST_INTEGER:
    case AST_REAL:
    case AST_REAL_E:
    case AST_RATIONAL:
      return literal(value_of(math));
    case AST_NAME:
      return scope.symbol(name_of(math));
    case AST_NAME_TIME:
      return scope.time;
    case AST_NAME_AVOGADRO:
      return literal(6.02214179e23);  // the value that Level 3 fixes
    case AST_CONSTANT_E:
      return literal(std::numbers::e);
    case AST_CONSTANT_PI:
      return literal(std::numbers::pi);
    case AST_CONSTANT_TRUE:
    case AST_CONSTANT_FALSE:
      return truth(math.getType() == AST_CONSTANT_TRUE);
    default:
      break;
  }
  // libSBML nests a long sum or product to the left, one level for each term.
  std::vector<const ASTNode*> operands;
  const ASTNode* first = &math;
  const bool is_chain = math.getType() == AST_PLUS || math.getType() == AST_TIMES;
  while (is_chain && first->getNumChildren() == 2 &&
         first->getChild(0)->getType() == math.getType()) {
    operands.push_back(first->getChild(1));
    first = first->getChild(0);
  }
  for (unsigned i = first->getNumChildren(); i > 0; --i) {
    operands.push_back(first->getChild(i - 1));
  }
  Formulas arguments;
  std::for_each(operands.rbegin(), operands.rend(),
                [&](const ASTNode* operand) { arguments.push_back(read(*operand, scope)); });
  return math.getType() == AST_FUNCTION ? apply_function(name_of(math), arguments, scope)
                                        : apply_operator(math, arguments);
}

Formula MathReader::apply_function(const std::string& id, const Formulas& arguments,
                                   const Scope& scope) {
  const FunctionDefinition* function = model_.getFunctionDefinition(id);
  if (function == nullptr || function->getBody() == nullptr) {
    refuse("the function {} is not defined", quote(id));
  }
  if (function->getNumArguments() != arguments.size()) {
    refuse("the function {} takes {}, but is given {}", quote(id),
           counted(function->getNumArguments(), "argument"), arguments.size());
  }
  // Some editors export a random draw as an annotated function with a placeholder body.
  if (function->isSetAnnotation() && function->getAnnotation()->hasChild("distribution")) {
    refuse("the function {} stands for a random draw, which is not supported", quote(id));
  }
  const auto argument = [&](const std::string& name) {
    for (unsigned i = 0; i < arguments.size(); ++i) {
      if (name_of(*function->getArgument(i)) == name) {
        return arguments[i];
      }
    }
    refuse("the function {} uses {}, which is not one of its arguments", quote(id), quote(name));
  };
  return read(*function->getBody(), {argument, scope.time});
}

}  // namespace manypaths::sbml
