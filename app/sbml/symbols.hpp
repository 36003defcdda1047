// What each id of a model stands for, at the start and later.
#pragma once

#include <optional>

#include "sbml/document.hpp"
#include "sbml/mathml.hpp"
#include "sbml/network.hpp"

namespace manypaths::sbml {

enum class When : std::uint8_t { start, later };

// A compartment, a species, a parameter, a stoichiometry or a reaction.
struct Symbol {
  std::string id;
  const SBase* part;
  bool is_constant = false;
  std::optional<double> declared{};  // its value in the file, unless it is a species
  const Species* species = nullptr;
  const ::Reaction* reaction = nullptr;

  const InitialAssignment* initial_assignment = nullptr;
  const Rule* rule = nullptr;
  bool is_reacting = false;
  bool is_set_by_event = false;

  Formula given{};           // its declared value, which may be a parameter
  Formula variable{};        // if it is in the state
  std::size_t position = 0;  // among Network::solved or Network::held
  std::map<std::string, Formula> local_parameters{};
  std::map<When, Formula> values{};  // null while one is being worked out

  [[nodiscard]] bool has_assignment_rule() const { return rule != nullptr && rule->isAssignment(); }
  [[nodiscard]] bool has_rate_rule() const { return rule != nullptr && rule->isRate(); }
  [[nodiscard]] bool is_solved() const { return is_reacting || has_rate_rule(); }
};

class Symbols {
 public:
  // Adds the parameters and the variables to the network, the latter still without their formulas.
  Symbols(const ::Model& model, Network& network);

  // In the file's order, with the species first.
  [[nodiscard]] const std::vector<Symbol*>& all() const { return in_order_; }
  Symbol& find(const std::string& id);

  // What the id means in a formula, which for most species is a concentration.
  Formula value(Symbol& symbol, When when);
  Formula amount(Symbol& species, When when);

  // The factor from value() to an amount: the compartment's size for a concentration, or else 1.
  Formula size_for(const Symbol& symbol, When when);

  // `part` is the element that holds the math. Error messages name it.
  Formula read(const ASTNode& math, const SBase& part, When when,
               const std::map<std::string, Formula>& locals = {});

 private:
  Symbol& add(const SBase& part, bool is_constant, bool has_value, double value);
  void add_parts();
  void note_changes();
  Symbol& target(const std::string& id, const SBase& part);
  void add_parameters(Network& network);
  void add_variables(Network& network);
  Formula work_out(Symbol& symbol, When when);
  Formula declared_start(Symbol& species, bool as_amount);

  const ::Model& model_;
  MathReader math_;
  std::map<std::string, Symbol> symbols_;
  std::vector<Symbol*> in_order_;
};

// Calls visit(reference, sign), with -1 for a reactant and 1 for a product.
void visit_participants(const ::Reaction& reaction,
                        const std::function<void(const SpeciesReference&, int)>& visit);

}  // namespace manypaths::sbml
