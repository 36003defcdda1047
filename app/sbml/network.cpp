#include "sbml/network.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "sbml/symbols.hpp"

namespace manypaths::sbml {
namespace {

// The state holds a species as an amount, unless a rate rule moves its concentration.
bool is_held_as_amount(const Symbol& symbol) {
  return symbol.species != nullptr && !symbol.has_rate_rule();
}

Variable& variable_of(const Symbol& symbol, Network& network) {
  return (symbol.is_solved() ? network.solved : network.held)[symbol.position];
}

void require_finite(const std::string& id, const Formula& formula) {
  if (formula->is(Operation::literal) && !std::isfinite(formula->value)) {
    refuse("{} is {}, but a path's numbers must be finite", quote(id), formula->value);
  }
}

void complete_variables(Symbols& symbols, Network& network) {
  for (Symbol* symbol : symbols.all()) {
    if (!symbol->variable) {
      continue;
    }
    Variable& entry = variable_of(*symbol, network);
    entry.start = is_held_as_amount(*symbol) ? symbols.amount(*symbol, When::start)
                                             : symbols.value(*symbol, When::start);
    require_finite(entry.id, entry.start);
    if (symbol->has_rate_rule()) {
      entry.rate_rule = with_constants_gathered(
          as_number(symbols.read(*symbol->rule->getMath(), *symbol->rule, When::later)));
    }
    // A compartment may lack a size for as long as no formula needs it.
    if (symbol->is_reacting && !symbol->species->getHasOnlySubstanceUnits()) {
      const Symbol& compartment = symbols.find(symbol->species->getCompartment());
      if (compartment.given || compartment.initial_assignment != nullptr ||
          compartment.has_assignment_rule()) {
        network.sizes.push_back(symbols.size_for(*symbol, When::start));
      }
    }
  }
}

Formula stoichiometry_of(const SpeciesReference& reference, const ::Reaction& reaction,
                         Symbols& symbols) {
  if (reference.isSetStoichiometryMath() && reference.getStoichiometryMath()->isSetMath()) {
    return symbols.read(*reference.getStoichiometryMath()->getMath(), reaction, When::later);
  }
  if (reference.getLevel() == 2) {
    return literal(reference.getStoichiometry() / reference.getDenominator());
  }
  if (reference.isSetId()) {
    return symbols.value(symbols.find(reference.getId()), When::later);
  }
  if (!reference.isSetStoichiometry()) {
    refuse("{} has no stoichiometry for {}", label_of(reaction), quote(reference.getSpecies()));
  }
  return literal(reference.getStoichiometry());
}

void add_reaction(Symbol& symbol, const ::Model& model, Symbols& symbols, Network& network) {
  Reaction reaction{symbol.id, symbols.value(symbol, When::later),
                    symbol.reaction->getReversible()};
  visit_participants(*symbol.reaction, [&](const SpeciesReference& reference, int sign) {
    const Symbol& species = symbols.find(reference.getSpecies());
    if (!species.is_reacting) {
      return;
    }
    Formula change = literal(sign) * stoichiometry_of(reference, *symbol.reaction, symbols);
    const std::string& factor = species.species->isSetConversionFactor()
                                    ? species.species->getConversionFactor()
                                    : model.getConversionFactor();
    if (!factor.empty()) {
      change = change * symbols.value(symbols.find(factor), When::later);
    }
    Formula& total = reaction.changes.emplace(species.position, literal(0)).first->second;
    total = total + change;
    (sign < 0 ? reaction.reactants : reaction.products).push_back(species.variable);
  });
  std::erase_if(reaction.changes, [](const auto& change) { return change.second->is(0.0); });
  if (!reaction.changes.empty()) {
    network.reactions.push_back(std::move(reaction));
  }
}

// An event that resizes a compartment keeps the amounts in it. So a concentration in the state is
// made an amount with the old size, and corrected with the new one.
void keep_amounts(Symbols& symbols, Network& network, Event& event) {
  Formulas targets;
  for (const Assignment& assignment : event.assignments) {
    targets.push_back(assignment.target.value);
  }
  for (const Symbol* symbol : symbols.all()) {
    if (symbol->species == nullptr || !symbol->has_rate_rule()) {
      continue;
    }
    const Formula size = symbols.size_for(*symbol, When::later);
    if (std::ranges::none_of(targets, [&](const Formula& x) { return depends_on(size, x); })) {
      continue;
    }
    for (const Symbol* other : symbols.all()) {
      if (other->species != nullptr && other->has_rate_rule() &&
          depends_on(size, other->variable)) {
        refuse(
            "{} resizes the compartment of {}, whose size follows from a species with a rate "
            "rule; that is not supported",
            event.label, quote(symbol->id));
      }
    }
    const Variable& entry = variable_of(*symbol, network);
    if (const auto own = std::ranges::find(targets, entry.value); own != targets.end()) {
      event.assignments[own - targets.begin()].factor = size;
    } else {
      event.assignments.push_back({entry, literal(1), entry.value * size});
    }
    event.corrections.push_back({entry, entry.value / size, literal(1)});
  }
}

void add_event(const ::Event& given, Symbols& symbols, Network& network) {
  const Trigger* trigger = given.getTrigger();
  if (trigger == nullptr || !trigger->isSetMath()) {
    return;  // it never happens
  }
  const bool is_level_2 = given.getLevel() == 2;
  Event event{label_of(given), as_truth(symbols.read(*trigger->getMath(), given, When::later)),
              is_level_2 || trigger->getInitialValue(), is_level_2 || trigger->getPersistent(),
              given.getUseValuesFromTriggerTime()};
  for (unsigned i = 0; i < given.getNumEventAssignments(); ++i) {
    const EventAssignment& assignment = *given.getEventAssignment(i);
    if (!assignment.isSetMath()) {
      continue;
    }
    const Symbol& symbol = symbols.find(assignment.getVariable());
    if (std::ranges::count(event.assignments, symbol.id,
                           [](const Assignment& other) { return other.target.id; }) > 0) {
      refuse("{} sets {} twice", event.label, quote(symbol.id));
    }
    event.assignments.push_back(
        {variable_of(symbol, network),
         as_number(symbols.read(*assignment.getMath(), given, When::later)),
         is_held_as_amount(symbol) ? symbols.size_for(symbol, When::later) : literal(1)});
  }
  keep_amounts(symbols, network, event);
  if (!event.assignments.empty()) {
    network.events.push_back(std::move(event));
  }
}

// A model with no other outputs gets its parameters as outputs.
void add_outputs(Symbols& symbols, Network& network) {
  for (Symbol* symbol : symbols.all()) {
    if (symbol->species != nullptr) {
      network.outputs.push_back({symbol->id, symbols.amount(*symbol, When::later)});
    } else if (symbol->variable || symbol->rule != nullptr ||
               symbol->initial_assignment != nullptr) {
      network.outputs.push_back({symbol->id, symbols.value(*symbol, When::later)});
    }
  }
  if (network.outputs.empty()) {
    for (const Parameter& entry : network.parameters) {
      network.outputs.push_back({entry.name, parameter(entry.name)});
    }
  }
  if (network.outputs.empty()) {
    refuse("its model has no species, and nothing else that has a value");
  }
  for (const Output& output : network.outputs) {
    require_finite(output.name, output.value);
  }
}

}  // namespace

Network read_network(const std::string& file, bool is_exact) {
  const std::unique_ptr<SBMLDocument> document = read_document(file);
  const ::Model& model = *document->getModel();
  Network network{is_exact, model.getId(), model.getName(), time_unit_of(model),
                  has_molar_amounts(model)};
  Symbols symbols(model, network);
  complete_variables(symbols, network);
  for (Symbol* symbol : symbols.all()) {
    if (symbol->reaction != nullptr) {
      add_reaction(*symbol, model, symbols, network);
    }
  }
  for (unsigned i = 0; i < model.getNumEvents(); ++i) {
    add_event(*model.getEvent(i), symbols, network);
  }
  add_outputs(symbols, network);
  return network;
}

}  // namespace manypaths::sbml
