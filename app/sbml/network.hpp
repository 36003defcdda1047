// What an SBML model means, in formulas of its parameters, its state and the time.
#pragma once

#include <map>
#include <set>

#include "sbml/formula.hpp"

namespace manypaths::sbml {

struct Parameter {
  std::string name;
  double value;
  std::string help;
  bool is_positive = false;
};

// A number of the state: a species' amount, or whatever a rate rule or an event changes.
struct Variable {
  std::string id;
  Formula value;  // reads its place in the state, such as y[3]
  Formula start{};
  Formula rate_rule{};

  [[nodiscard]] const std::string& place() const { return value->arguments[0]->text; }
};

struct Reaction {
  std::string id;
  Formula rate;
  bool is_reversible;
  std::map<std::size_t, Formula> changes{};  // by the variables' positions in Network::solved
  Formulas reactants{};                      // the amounts of those that are not boundary species
  Formulas products{};
};

struct Assignment {
  Variable target;
  Formula value;
  Formula factor;  // turns the value into an amount; evaluated when the event happens
};

struct Event {
  std::string label;
  Formula trigger;
  bool starts_true;  // the trigger, just before time 0
  bool persists;
  bool uses_trigger_values;
  std::vector<Assignment> assignments{};
  std::vector<Assignment> corrections{};  // made afterwards, from the new state
};

struct Output {
  std::string name;
  Formula value;
};

struct Network {
  bool is_exact;  // whether its reactions happen one at a time
  std::string id{};
  std::string name{};
  double time_unit = 0;  // in seconds
  bool has_molar_amounts = false;

  std::vector<Parameter> parameters{};
  std::vector<Variable> solved{};  // y, which reactions and rate rules change
  std::vector<Variable> held{};    // which events alone change
  std::vector<Reaction> reactions{};
  std::vector<Event> events{};
  std::vector<Output> outputs{};
  Formulas sizes{};  // initial compartment sizes, which scale the absolute tolerance
};

Network read_network(const std::string& file, bool is_exact);

// Refuses a network that Gillespie's method would not simulate exactly.
void check_exact_kinetics(const Network& network);

// The positions of the species whose rate laws do not visibly keep their counts from going below 0.
std::set<std::size_t> unguarded_species(const Network& network);

}  // namespace manypaths::sbml
