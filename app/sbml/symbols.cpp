#include "sbml/symbols.hpp"

#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths::sbml {
namespace {

// A refusal that already says where in the file its cause lies.
struct PlacedError : InputError {
  using InputError::InputError;
};

std::string help_for(const SBase& part, const std::string& kind) {
  const std::string& name = part.getName();
  if (name.empty() || name == part.getIdAttribute()) {
    return kind;
  }
  return kind.empty() ? name : fmt::format("{} ({})", name, kind);
}

Formula add_parameter(const SBase& part, Parameter entry, Network& network) {
  if (!std::isfinite(entry.value)) {
    refuse("{} is {}, but a parameter must be finite", label_of(part), entry.value);
  }
  return parameter(network.parameters.emplace_back(std::move(entry)).name);
}

}  // namespace

void visit_participants(const ::Reaction& reaction,
                        const std::function<void(const SpeciesReference&, int)>& visit) {
  for (unsigned i = 0; i < reaction.getNumReactants(); ++i) {
    visit(*reaction.getReactant(i), -1);
  }
  for (unsigned i = 0; i < reaction.getNumProducts(); ++i) {
    visit(*reaction.getProduct(i), 1);
  }
}

Symbols::Symbols(const ::Model& model, Network& network) : model_(model), math_(model) {
  add_parts();
  note_changes();
  add_parameters(network);
  add_variables(network);
}

Symbol& Symbols::add(const SBase& part, bool is_constant, bool has_value, double value) {
  const std::string& id = part.getIdAttribute();
  if (!SyntaxChecker::isValidSBMLSId(id) || id.size() > 500) {
    refuse("{} needs an id of up to 500 letters, digits and _", label_of(part));
  }
  const auto [place, is_new] = symbols_.emplace(id, Symbol{id, &part, is_constant});
  if (!is_new) {
    refuse("the id {} is used twice", quote(id));
  }
  if (has_value) {
    place->second.declared = value;
  }
  return *in_order_.emplace_back(&place->second);
}

void Symbols::add_parts() {
  for (unsigned i = 0; i < model_.getNumSpecies(); ++i) {
    const Species& species = *model_.getSpecies(i);
    add(species, species.getConstant(), false, 0).species = &species;
    if (model_.getCompartment(species.getCompartment()) == nullptr) {
      refuse("{} lies in {}, which is no compartment", label_of(species),
             quote(species.getCompartment()));
    }
  }
  for (unsigned i = 0; i < model_.getNumParameters(); ++i) {
    const ::Parameter& entry = *model_.getParameter(i);
    add(entry, entry.getConstant(), entry.isSetValue(), entry.getValue());
  }
  for (unsigned i = 0; i < model_.getNumCompartments(); ++i) {
    const Compartment& compartment = *model_.getCompartment(i);
    add(compartment, compartment.getConstant(), compartment.isSetSize(), compartment.getSize());
  }
  for (unsigned i = 0; i < model_.getNumReactions(); ++i) {
    const ::Reaction& reaction = *model_.getReaction(i);
    add(reaction, true, false, 0).reaction = &reaction;
    visit_participants(reaction, [&](const SpeciesReference& reference, int /*sign*/) {
      if (model_.getLevel() > 2 && reference.isSetId()) {
        add(reference, reference.getConstant(), reference.isSetStoichiometry(),
            reference.getStoichiometry());
      }
    });
  }
}

Symbol& Symbols::find(const std::string& id) {
  const auto found = symbols_.find(id);
  if (found == symbols_.end()) {
    refuse("{} is not defined", quote(id));
  }
  return found->second;
}

Symbol& Symbols::target(const std::string& id, const SBase& part) {
  const auto found = symbols_.find(id);
  if (found == symbols_.end() || found->second.reaction != nullptr) {
    refuse("{} sets {}, which is no species, parameter, compartment or stoichiometry",
           label_of(part), quote(id));
  }
  Symbol& symbol = found->second;
  if (symbol.is_constant && part.getTypeCode() != SBML_INITIAL_ASSIGNMENT) {
    refuse("{} changes {}, which is declared constant", label_of(part), quote(id));
  }
  if (symbol.has_assignment_rule() ||
      (symbol.rule != nullptr && dynamic_cast<const Rule*>(&part))) {
    refuse("{} sets {}, which a rule already sets", label_of(part), quote(id));
  }
  return symbol;
}

// In Level 3 Version 2, a part without math has no effect.
void Symbols::note_changes() {
  for (unsigned i = 0; i < model_.getNumRules(); ++i) {
    if (const Rule& rule = *model_.getRule(i); rule.isSetMath()) {
      target(rule.getVariable(), rule).rule = &rule;
    }
  }
  for (unsigned i = 0; i < model_.getNumInitialAssignments(); ++i) {
    if (const InitialAssignment& given = *model_.getInitialAssignment(i); given.isSetMath()) {
      if (std::exchange(target(given.getSymbol(), given).initial_assignment, &given) != nullptr) {
        refuse("{} has two initial assignments", quote(given.getSymbol()));
      }
    }
  }
  for (unsigned i = 0; i < model_.getNumEvents(); ++i) {
    const ::Event& event = *model_.getEvent(i);
    for (unsigned k = 0; k < event.getNumEventAssignments(); ++k) {
      if (const EventAssignment& given = *event.getEventAssignment(k); given.isSetMath()) {
        target(given.getVariable(), given).is_set_by_event = true;
      }
    }
  }
  for (unsigned i = 0; i < model_.getNumReactions(); ++i) {
    const ::Reaction& reaction = *model_.getReaction(i);
    visit_participants(reaction, [&](const SpeciesReference& reference, int /*sign*/) {
      const auto found = symbols_.find(reference.getSpecies());
      if (found == symbols_.end() || found->second.species == nullptr) {
        refuse("{} has {} in it, which is no species", label_of(reaction),
               quote(reference.getSpecies()));
      }
      Symbol& symbol = found->second;
      symbol.is_reacting = !symbol.species->getBoundaryCondition();
      if (symbol.is_reacting && (symbol.is_constant || symbol.rule != nullptr)) {
        refuse("{} changes {}, which is constant or has a rule, and so must be a boundary species",
               label_of(reaction), quote(symbol.id));
      }
    });
  }
}

// A local parameter is named by its id if that is unique, and otherwise REACTION_ID.
void Symbols::add_parameters(Network& network) {
  std::multiset<std::string> ids;
  std::vector<std::pair<Symbol*, const ::Parameter*>> locals;
  for (Symbol* symbol : in_order_) {
    ids.insert(symbol->id);
    if (symbol->reaction != nullptr && symbol->reaction->isSetKineticLaw()) {
      const KineticLaw& law = *symbol->reaction->getKineticLaw();
      for (unsigned i = 0; i < law.getNumParameters(); ++i) {
        ids.insert(locals.emplace_back(symbol, law.getParameter(i)).second->getId());
      }
    }
    if (!symbol->declared || symbol->initial_assignment != nullptr ||
        symbol->has_assignment_rule()) {
      continue;
    }
    const int type = symbol->part->getTypeCode();
    const bool varies = symbol->rule != nullptr || symbol->is_set_by_event;
    const char* kind = varies                           ? "at the start"
                       : type == SBML_COMPARTMENT       ? "a compartment's size"
                       : type == SBML_SPECIES_REFERENCE ? "a stoichiometry"
                                                        : "";
    const double value = *symbol->declared;
    symbol->given = type == SBML_SPECIES_REFERENCE && network.is_exact
                        ? literal(value)
                        : add_parameter(*symbol->part,
                                        {symbol->id, value, help_for(*symbol->part, kind),
                                         type == SBML_COMPARTMENT && value > 0},
                                        network);
  }
  for (const auto& [owner, local] : locals) {
    const std::string& id = local->getId();
    if (!SyntaxChecker::isValidSBMLSId(id) || owner->local_parameters.contains(id)) {
      refuse("{} in {} needs an id of its own", label_of(*local), label_of(*owner->part));
    }
    std::string name = id;
    if (ids.count(id) > 1) {
      for (name = owner->id + "_" + id; ids.contains(name);) {
        name += '_';
      }
      ids.insert(name);
    }
    owner->local_parameters[id] =
        local->isSetValue()
            ? add_parameter(*local, {name, local->getValue(), help_for(*local, "in " + owner->id)},
                            network)
            : nullptr;
  }
}

void Symbols::add_variables(Network& network) {
  for (Symbol* symbol : in_order_) {
    if (symbol->is_solved() || symbol->is_set_by_event) {
      std::vector<Variable>& list = symbol->is_solved() ? network.solved : network.held;
      symbol->position = list.size();
      const Formula place =
          variable(fmt::format("{}[{}]", symbol->is_solved() ? "y" : "held", list.size()),
                   symbol->is_solved() && !network.is_exact ? uses_flowing : uses_jumping);
      symbol->variable = named(symbol->id, place);
      list.push_back({symbol->id, symbol->variable});
    }
  }
}

Formula Symbols::read(const ASTNode& math, const SBase& part, When when,
                      const std::map<std::string, Formula>& locals) {
  const auto symbol = [&](const std::string& id) {
    const auto local = locals.find(id);
    if (local != locals.end() && !local->second) {
      refuse("the local parameter {} has no value", quote(id));
    }
    return local != locals.end() ? local->second : value(find(id), when);
  };
  try {
    return math_.read(math, {symbol, when == When::start ? literal(0) : current_time()});
  } catch (const PlacedError&) {
    throw;
  } catch (const InputError& error) {
    throw PlacedError(fmt::format("in {}, {}", label_of(part), error.what()));
  }
}

Formula Symbols::value(Symbol& symbol, When when) {
  if (const auto [known, is_new] = symbol.values.emplace(when, nullptr); !is_new) {
    if (!known->second) {
      refuse("{} is defined in terms of itself", quote(symbol.id));
    }
    return known->second;
  }
  Formula formula = work_out(symbol, when);
  symbol.values[when] = formula;
  return formula;
}

Formula Symbols::work_out(Symbol& symbol, When when) {
  const bool varies = symbol.variable || symbol.rule != nullptr || symbol.reaction != nullptr;
  const std::string name = symbol.id + (varies && when == When::start ? "_at_start" : "");
  if (symbol.reaction != nullptr) {
    const KineticLaw* law = symbol.reaction->getKineticLaw();
    if (law == nullptr || !law->isSetMath()) {
      refuse("{} has no rate law", label_of(*symbol.part));
    }
    return named(name, with_constants_gathered(
                           read(*law->getMath(), *symbol.part, when, symbol.local_parameters)));
  }
  if (symbol.has_assignment_rule()) {
    return named(name, read(*symbol.rule->getMath(), *symbol.rule, when));
  }
  if (when == When::later) {
    if (symbol.species == nullptr || symbol.has_rate_rule()) {
      return symbol.variable ? symbol.variable : value(symbol, When::start);
    }
    const Formula size = size_for(symbol, when);
    return size->is_constant() && !symbol.variable ? value(symbol, When::start)
                                                   : amount(symbol, when) / size;
  }
  if (const InitialAssignment* given = symbol.initial_assignment) {
    return named(name, read(*given->getMath(), *given, when));
  }
  if (symbol.species != nullptr) {
    return declared_start(symbol, false);
  }
  if (!symbol.given) {
    refuse("{} has no {}", label_of(*symbol.part),
           symbol.part->getTypeCode() == SBML_COMPARTMENT ? "size" : "value");
  }
  return symbol.given;
}

Formula Symbols::size_for(const Symbol& symbol, When when) {
  if (symbol.species == nullptr || symbol.species->getHasOnlySubstanceUnits()) {
    return literal(1);
  }
  // A compartment of 0 dimensions has concentrations only in Level 3, and only if it has a size.
  const Compartment& compartment = *model_.getCompartment(symbol.species->getCompartment());
  Symbol& size = find(compartment.getId());
  const bool has_size = model_.getLevel() > 2 && (size.declared || size.rule != nullptr ||
                                                  size.initial_assignment != nullptr);
  return compartment.getSpatialDimensionsAsDouble() == 0 && !has_size ? literal(1)
                                                                      : value(size, when);
}

// The compartment's size is asked for only where it is needed, since it may depend on the species.
Formula Symbols::declared_start(Symbol& species, bool as_amount) {
  const Species& declared = *species.species;
  if (declared.isSetInitialAmount()) {
    const Formula start = literal(declared.getInitialAmount());
    return as_amount ? start : start / size_for(species, When::start);
  }
  if (!declared.isSetInitialConcentration()) {
    refuse("{} has no initial amount or concentration", label_of(declared));
  }
  const Formula start = literal(declared.getInitialConcentration());
  return start->is(0.0) || !(as_amount || declared.getHasOnlySubstanceUnits())
             ? start
             : start * value(find(declared.getCompartment()), When::start);
}

// When a compartment changes size, a species without a rule keeps its amount.
Formula Symbols::amount(Symbol& species, When when) {
  if (when == When::later && species.rule == nullptr) {
    return species.variable ? species.variable : amount(species, When::start);
  }
  if (when == When::start && species.initial_assignment == nullptr &&
      !species.has_assignment_rule()) {
    return declared_start(species, true);
  }
  const Formula concentration = value(species, when);
  return concentration * size_for(species, when);
}

}  // namespace manypaths::sbml
