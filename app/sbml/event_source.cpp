#include "sbml/event_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths::sbml {
namespace {

constexpr const char* inputs = "const State& s, const Constants& c";
constexpr const char* moment = "mp::Moment<Real> now";

Lines list_function(const std::string& head, const Formulas& formulas, const std::string& hint,
                    Printer& printer) {
  Block block(printer, Block::Kind::path);
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    block.add(fmt::format("out[{}] = {};", i, block.print(formulas[i], hint)));
  }
  return formulas.empty() ? Lines{} : braced("MP_FN static void " + head, block.lines());
}

Lines write_triggers(const Network& network, Printer& printer) {
  Block block(printer, Block::Kind::path);
  for (std::size_t i = 0; i < network.events.size(); ++i) {
    const Event& event = network.events[i];
    block.add(fmt::format("out[{}] = {{.is_true = {}, .persists = {}, .uses_trigger_values = {}}};",
                          i, block.print(event.trigger, "threshold"), event.persists,
                          event.uses_trigger_values));
  }
  return braced(fmt::format("MP_FN static void triggers({}, {}, mp::Trigger* out)", inputs, moment),
                block.lines());
}

// The two functions that carry an event out. They share one array of values.
Lines write_assignments(const Network& network, Printer& printer) {
  Lines evaluate;
  Lines assign;
  std::size_t slot = 0;
  for (std::size_t i = 0; i < network.events.size(); ++i) {
    const Event& event = network.events[i];
    Block values(printer, Block::Kind::path);
    Block changes(printer, Block::Kind::path);
    Block corrections(printer, Block::Kind::path);
    for (const auto& [target, value, factor] : event.assignments) {
      values.add(fmt::format("values[{}] = {};", slot, values.print(value, "new_" + target.id)));
      std::string amount = fmt::format("values[{}]", slot++);
      if (!factor->is(1.0)) {
        amount += fmt::format(" * ({})", changes.print(factor, "size"));
      }
      if (network.is_exact && target.place().starts_with('y')) {
        amount = fmt::format("mp::sbml::count({}, in, {})", amount,
                             string_literal(fmt::format("{} sets {} to no whole count", event.label,
                                                        quote(target.id))));
      }
      changes.add(fmt::format("s.{} = {};", target.place(), amount));
    }
    for (const Assignment& correction : event.corrections) {
      corrections.add(fmt::format("s.{} = {};", correction.target.place(),
                                  corrections.print(correction.value, "size")));
    }
    const std::string head = fmt::format("if (event == {})", i);
    append(evaluate, braced(head, values.lines()));
    append(assign, braced(head, changes.lines()));
    if (!event.corrections.empty()) {
      append(assign, braced(head, corrections.lines()));
    }
  }
  Lines lines = braced(
      fmt::format("MP_FN static void evaluate(int event, {}, {}, Real* values)", inputs, moment),
      evaluate);
  append(lines, braced(fmt::format("MP_FN static void assign(int event, State& s, const Constants& "
                                   "c, {}, const Real* values, auto& in)",
                                   moment),
                       assign));
  return lines;
}

// `seen` collects the parts that have been visited, so that a shared one is searched once.
bool varies_continuously(const Formula& formula, std::set<Formula>& seen) {
  if ((formula->uses & (uses_flowing | uses_time)) == 0 || formula->is_truth() ||
      formula->is(Operation::since) || is_rounding(formula) || !seen.insert(formula).second) {
    return false;
  }
  return formula->arguments.empty() ||
         std::ranges::any_of(formula->arguments,
                             [&](const Formula& part) { return varies_continuously(part, seen); });
}

// An equality of a continuous quantity holds for an instant, which the solver could step over.
void refuse_continuous_equalities(const Event& event) {
  std::set<Formula> seen;
  visit_nodes({event.trigger}, [&](const Formula& node) {
    if (node->is(Operation::comparison) && node->text == "==" &&
        (varies_continuously(node->arguments[0], seen) ||
         varies_continuously(node->arguments[1], seen))) {
      refuse(
          "the trigger of {} tests a continuous quantity for equality, which is not supported; use "
          ">= or <=",
          event.label);
    }
  });
}

}  // namespace

// The solver's error control notices a rate that jumps with the state, but could step over a pulse
// in time. So a rate's comparisons that involve only the time also stop the solver.
Stops::Stops(const Network& network) {
  Formulas triggers;
  Formulas rates;
  for (const Event& event : network.events) {
    refuse_continuous_equalities(event);
    triggers.push_back(event.trigger);
  }
  for (const Reaction& reaction : network.reactions) {
    rates.push_back(reaction.rate);
    for (const auto& [position, change] : reaction.changes) {
      rates.push_back(change);
    }
  }
  for (const Variable& entry : network.solved) {
    rates.push_back(entry.rate_rule ? entry.rate_rule : literal(0));
  }
  std::set<Formula> seen;
  const auto collect = [&](const Formulas& formulas, unsigned wanted, unsigned unwanted) {
    visit_nodes(formulas, [&](const Formula& node) {
      if (!node->is(Operation::comparison) || !seen.insert(node).second) {
        return;
      }
      const Formula& left = node->arguments[0];
      const Formula& right = node->arguments[1];
      if (left->is(Operation::since) || right->is(Operation::since)) {
        switches.push_back(left->is(Operation::since) ? left->arguments[0] : right->arguments[0]);
      } else if ((node->uses & wanted) != 0 && (node->uses & unwanted) == 0) {
        margins.push_back(left + -right);
      }
    });
  };
  collect(triggers, uses_flowing | uses_time, 0);
  collect(rates, uses_time, uses_flowing);
}

Lines write_events(const Network& network, const Stops& stops, Printer& printer) {
  std::size_t values = 0;
  for (const Event& event : network.events) {
    values += event.assignments.size();
  }
  Lines body{fmt::format(
      "static constexpr int count = {}, value_count = {}, switch_count = {}, margin_count = {};",
      network.events.size(), values, stops.switches.size(), stops.margins.size())};
  append(body, list_function(fmt::format("switches({}, Real* out)", inputs), stops.switches,
                             "threshold", printer));
  append(body, list_function(fmt::format("margins({}, {}, Real* out)", inputs, moment),
                             stops.margins, "threshold", printer));
  if (!network.events.empty()) {
    append(body, write_triggers(network, printer));
    append(body, write_assignments(network, printer));
  }
  return braced("struct Events", body, ";");
}

}  // namespace manypaths::sbml
