// A model's mathematics, as trees that share their parts. Arithmetic on literals is done at once,
// and only by operations that give the same bits on every machine.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace manypaths::sbml {

enum class Operation : std::uint8_t {
  literal,
  parameter,  // `text` is its name
  variable,   // `text` is its place in the state, such as y[3]
  time,
  since,  // the time since its argument, which is only ever compared with 0
  named,  // its one argument, which the source works out once, under a name like `text`
  sum,
  negative,
  product,
  reciprocal,  // only as a factor of a product, after the first
  call,        // of the function `text`
  truth,       // true or false, by `value`
  comparison,  // of two numbers, by the operator `text`
  logic,       // of truths, by the operator `text`
};

// What a formula depends on, apart from parameters.
inline constexpr unsigned uses_flowing = 1;  // a variable of a differential equation
inline constexpr unsigned uses_jumping = 2;  // one that is constant between reactions and events
inline constexpr unsigned uses_time = 4;
inline constexpr unsigned uses_switch = 8;  // whether the time has passed a threshold

struct Node;
using Formula = std::shared_ptr<const Node>;
using Formulas = std::vector<Formula>;

struct Node {
  Operation operation;
  std::string text{};
  Formulas arguments{};
  double value = 0;
  unsigned uses = 0;
  std::size_t size = 1;  // in nodes, of which a named formula is one

  [[nodiscard]] bool is(Operation kind) const { return operation == kind; }
  [[nodiscard]] bool is(double literal) const { return is(Operation::literal) && value == literal; }
  [[nodiscard]] bool is_constant() const { return uses == 0; }
  [[nodiscard]] bool is_truth() const { return operation >= Operation::truth; }
};

Formula literal(double value);
Formula truth(bool value);
Formula parameter(const std::string& name);
Formula variable(const std::string& place, unsigned uses);
Formula current_time();

// As in SBML, these convert a boolean to 1 or 0, and a number x to the boolean x != 0.
Formula as_number(const Formula& formula);
Formula as_truth(const Formula& formula);
Formula named(const std::string& name, const Formula& formula);
Formula operator+(const Formula& left, const Formula& right);
Formula operator-(const Formula& formula);
Formula operator*(const Formula& left, const Formula& right);
Formula operator/(const Formula& left, const Formula& right);
Formula call(const std::string& function, Formulas arguments);
Formula choice(const Formula& condition, const Formula& if_true, const Formula& if_false);
Formula logic(const std::string& word, Formulas arguments);

// Where it can, this solves for the time: `time - last > 5` becomes `since(last + 5) > 0`. The
// solver can then stop at exactly that threshold.
Formula comparison(const std::string& word, const Formula& left, const Formula& right);

// Gathers the constant factors of each product, so that they are multiplied once for all paths.
Formula with_constants_gathered(const Formula& formula);

// Calls `visit` once for each node that the formulas reach, those of named formulas included.
void visit_nodes(const Formulas& formulas, const std::function<void(const Formula&)>& visit);

bool calls_one_of(const Formula& formula, std::initializer_list<std::string_view> functions);
bool is_choice(const Formula& formula);
bool is_rounding(const Formula& formula);  // to a whole number

bool depends_on(const Formula& formula, const Formula& part);

}  // namespace manypaths::sbml
