// From libSBML's trees of MathML to formulas.
#pragma once

#include "sbml/document.hpp"
#include "sbml/formula.hpp"

namespace manypaths::sbml {

// What the names and the time in a piece of MathML stand for.
struct Scope {
  std::function<Formula(const std::string& id)> symbol;
  Formula time;
};

// Translates MathML, and inlines each call of a function that the model defines.
class MathReader {
 public:
  explicit MathReader(const ::Model& model) : model_(model) {}

  Formula read(const ASTNode& math, const Scope& scope);

 private:
  Formula read_node(const ASTNode& math, const Scope& scope);
  Formula apply_function(const std::string& id, const Formulas& arguments, const Scope& scope);

  const ::Model& model_;
  int depth_ = 0;
  std::size_t nodes_read_ = 0;
};

}  // namespace manypaths::sbml
