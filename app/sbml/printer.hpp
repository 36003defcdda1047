// Formulas as C++. Whatever is constant is worked out in prepare, and reaches a path through
// Constants.
#pragma once

#include <map>

#include "sbml/identifiers.hpp"
#include "sbml/layout.hpp"
#include "sbml/network.hpp"

namespace manypaths::sbml {

class Printer;

// The statements of one function or block. The named formulas that they use come first, so each
// statement sees the state as it was before them all.
class Block {
 public:
  enum class Kind : std::uint8_t {
    prepare,  // it has the parameters, p
    rates,    // it has the constants c, the solver's y and time, and the state s
    path      // it has c, s and the moment `now`
  };

  Block(Printer& printer, Kind kind) : printer_(printer), kind_(kind) {}

  // `hint` is for the name of any new constant.
  std::string print(const Formula& formula, const std::string& hint);
  void add(std::string statement) { statements_.push_back(std::move(statement)); }
  [[nodiscard]] Lines lines() const;

 private:
  std::string operand(const Formula& formula, const std::string& hint, int least_precedence);
  std::string print_terms(const Node& node, const std::string& hint);
  [[nodiscard]] bool is_prepared(const Node& node) const;

  Printer& printer_;
  Kind kind_;
  std::set<const Node*> defined_;
  Lines definitions_;
  Lines statements_;
};

// What the blocks of a source share.
class Printer {
 public:
  explicit Printer(const std::vector<Parameter>& parameters);

  [[nodiscard]] const std::string& parameter_name(const std::string& name) const {
    return parameter_names_.at(name);
  }
  const std::string& local_name(const Formula& named);

  // The member of Constants that holds this expression of prepare's, such as c.k1.
  std::string constant(const std::string& expression, const std::string& hint);
  [[nodiscard]] const Lines& constant_names() const { return constant_names_; }

  Block& prepare() { return prepare_; }

 private:
  std::map<std::string, std::string> parameter_names_;
  Identifiers locals_{
      "a at c dy event in now out p propensities rates s status time until values y"};
  std::map<Formula, std::string> local_names_;
  Identifiers members_;
  std::map<std::string, std::string> constants_;
  Lines constant_names_;
  Block prepare_{*this, Block::Kind::prepare};
};

}  // namespace manypaths::sbml
