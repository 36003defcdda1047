// What Gillespie's method needs of a network: whole counts, and propensities that are constant
// between reactions and events.
#include <algorithm>
#include <cmath>
#include <manypaths/sbml.hpp>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "sbml/network.hpp"

namespace manypaths::sbml {
namespace {

[[noreturn]] void refuse_exact(const std::string& fault) {
  refuse("exact kinetics cannot simulate it, since {}; --kinetics ode solves the rate equations",
         fault);
}

bool is_subtracted(const Formula& term) {
  return term->is(Operation::negative) ||
         (term->is(Operation::product) && is_subtracted(term->arguments[0])) ||
         (term->is(Operation::literal) && term->value < 0);
}

// Collects the formula and each part of it that can decide its sign.
void collect_signed_parts(const Formula& formula, std::set<Formula>& parts) {
  const bool passes_signs_on = formula->is(Operation::sum) || formula->is(Operation::named) ||
                               formula->is(Operation::product) ||
                               formula->is(Operation::negative) || is_choice(formula);
  if (parts.insert(formula).second && passes_signs_on) {
    for (const Formula& argument : formula->arguments) {
      collect_signed_parts(argument, parts);
    }
  }
}

// Whether the rate looks like forward minus reverse: the reaction is declared reversible and its
// rate subtracts anything but a literal, or a term in the products is subtracted from one in the
// reactants. Literals are exempt for the A - 1 of a dimerisation, since Level 2 makes every
// reaction reversible by default.
bool has_net_rate(const Reaction& reaction) {
  const auto uses_any = [](const Formula& term, const Formulas& species) {
    return std::ranges::any_of(species, [&](const Formula& x) { return depends_on(term, x); });
  };
  Formulas only_products = reaction.products;
  std::erase_if(only_products,
                [&](const Formula& x) { return std::ranges::count(reaction.reactants, x) > 0; });
  std::set<Formula> parts;
  collect_signed_parts(reaction.rate, parts);
  std::erase_if(parts, [](const Formula& part) { return !part->is(Operation::sum); });
  bool is_net = false;
  for (const Formula& sum : parts) {
    bool has_forward = false;
    bool has_reverse = false;
    for (const Formula& term : sum->arguments) {
      if (is_subtracted(term)) {
        has_reverse |= uses_any(term, only_products);
        is_net |= reaction.is_reversible && !term->is(Operation::literal);
      } else {
        has_forward |= uses_any(term, reaction.reactants);
      }
    }
    is_net |= has_forward && has_reverse;
  }
  return is_net;
}

bool is_no_count(const Formula& formula) {
  return formula->is(Operation::literal) && !mp::sbml::is_count(formula->value);
}

void check_reaction(const Reaction& reaction, const Network& network) {
  const std::string label = "the reaction " + quote(reaction.id);
  if (has_net_rate(reaction)) {
    refuse_exact(label + " is reversible, with a net rate, and not two reactions");
  }
  if ((reaction.rate->uses & uses_time) != 0) {
    refuse_exact(label + " has a rate that changes continuously with time");
  }
  for (const auto& [position, change] : reaction.changes) {
    const std::string species = quote(network.solved[position].id);
    if (!change->is(Operation::literal)) {
      refuse_exact(fmt::format("the stoichiometry of {} in {} depends on a parameter or a variable",
                               species, label));
    }
    if (change->value != std::floor(change->value) || std::abs(change->value) > 1e9) {
      refuse_exact(fmt::format(
          "the stoichiometry of {} in {} comes to {}, which is not a whole number up to 1e9",
          species, label, change->value));
    }
  }
}

// Whether the form of a rate shows that it is 0 at this count, as A (A - 1) is at 0 and at 1.
bool vanishes_at(const Formula& rate, const Formula& species, double count, int depth = 0) {
  const Formulas& parts = rate->arguments;
  if (rate == species) {
    return count == 0;
  }
  if (rate->is(Operation::sum)) {
    return parts.size() == 2 && parts[0] == species && parts[1]->is(-count);
  }
  const auto vanishes = [&](const Formula& part) {
    return depth < 8 && vanishes_at(part, species, count, depth + 1);
  };
  return (rate->is(Operation::product) || rate->is(Operation::named)) &&
         std::ranges::any_of(parts, vanishes);
}

}  // namespace

std::set<std::size_t> unguarded_species(const Network& network) {
  std::set<std::size_t> found;
  for (const Reaction& reaction : network.reactions) {
    for (const auto& [position, change] : reaction.changes) {
      for (int count = 0; count < -change->value && !found.contains(position); ++count) {
        if (!vanishes_at(reaction.rate, network.solved[position].value, count)) {
          found.insert(position);
        }
      }
    }
  }
  return found;
}

void check_exact_kinetics(const Network& network) {
  for (const Variable& entry : network.solved) {
    if (entry.rate_rule) {
      refuse_exact(quote(entry.id) + " has a rate rule");
    }
  }
  for (const Reaction& reaction : network.reactions) {
    check_reaction(reaction, network);
  }
  for (const Variable& entry : network.solved) {
    if (is_no_count(entry.start)) {
      refuse_exact(fmt::format("the initial amount of {} is {}, which is not a whole count",
                               quote(entry.id), entry.start->value));
    }
  }
  for (const Event& event : network.events) {
    if ((event.trigger->uses & uses_time) != 0) {
      refuse_exact("the trigger of " + event.label +
                   " uses the time other than to compare it with a threshold");
    }
    for (const Assignment& assignment : event.assignments) {
      const Formula amount = assignment.value * assignment.factor;
      if (assignment.target.place().starts_with('y') && is_no_count(amount)) {
        refuse_exact(fmt::format("{} sets {} to {}, which is not a whole count", event.label,
                                 quote(assignment.target.id), amount->value));
      }
    }
  }
}

}  // namespace manypaths::sbml
