#include "sbml/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <manypaths/solvers/rosenbrock.hpp>

#include "core/text.hpp"
#include "sbml/event_source.hpp"

namespace manypaths::sbml {
namespace {

// Above this many entries, the MP_LISTED_ macros compile much faster than the usual ones.
constexpr std::size_t max_macro_entries = 40;

// Up to this size, Gillespie's method gets the changes as a matrix.
constexpr std::size_t max_matrix_entries = 512;

// Rosenbrock's method factors a dense matrix with this many rows at each substep.
constexpr std::size_t max_stiff_variables = mp::max_stiff_equations;

// Strips a formula's name, so that it is printed in place and not as a local variable.
Formula unnamed(const Formula& formula) {
  return formula->is(Operation::named) ? formula->arguments[0] : formula;
}

// Whether a variable of a differential equation goes through a function that can repeat itself.
bool is_periodic(const Formula& formula) {
  bool is_found = false;
  visit_nodes({formula}, [&](const Formula& node) {
    is_found |= (node->uses & uses_flowing) != 0 &&
                (is_rounding(node) || calls_one_of(node, {"mp::sin", "mp::cos", "mp::fmod"}));
  });
  return is_found;
}

class SourceWriter {
 public:
  explicit SourceWriter(Network network)
      : network_(std::move(network)), stops_(network_), printer_(completed_parameters()) {}

  std::string write(const std::string& name) {
    Lines functions = has_events() ? write_events(network_, stops_, printer_) : Lines{};
    for (const Lines& function : {write_init(), write_step(), write_observe()}) {
      append(functions, functions.empty() ? Lines{} : Lines{""});
      append(functions, function);
    }
    Lines body = write_parameters();
    for (const Lines& part : {write_state(), write_outputs(), write_settings(), write_prepare()}) {
      append(body, part);
    }
    append(body, functions);
    Lines lines{network_.is_exact ? "// An SBML model, simulated exactly by Gillespie's method."
                                  : "// The rate equations of an SBML model.",
                "#include <manypaths/model.hpp>", "#include <manypaths/sbml.hpp>"};
    append(lines, has_events() || observes_time() ? Lines{"#include <manypaths/solvers/events.hpp>"}
                                                  : Lines{});
    append(lines, {"", "template <class Real>"});
    append(lines, braced("struct Network", body, ";"));
    append(lines, {"", fmt::format("MP_EXPORT(Network, {}, {});", string_literal(name),
                                   string_literal(shortened(network_.name)))});
    return laid_out(lines);
  }

 private:
  static std::string shortened(std::string text) {
    constexpr std::size_t most = 200;
    if (text.size() > most) {
      std::size_t end = most;
      while (end > 0 && (text[end] & 0xc0) == 0x80) {  // within a character of UTF-8
        --end;
      }
      text = text.substr(0, end) + "...";
    }
    return text;
  }

  [[nodiscard]] bool has_events() const {
    return !network_.events.empty() || !stops_.switches.empty() || !stops_.margins.empty();
  }

  [[nodiscard]] bool observes_time() const {
    return std::ranges::any_of(network_.outputs, [](const Output& output) {
      return (output.value->uses & (uses_time | uses_switch)) != 0;
    });
  }

  // Adds the tolerances, and the placeholder variable or reaction that a solver needs if the
  // network has none. Returns all parameters.
  const std::vector<Parameter>& completed_parameters() {
    const auto add_variable = [&](const char* id, const Formula& start, const Formula& rate) {
      const Formula place = variable(fmt::format("y[{}]", network_.solved.size()), uses_flowing);
      network_.solved.push_back({id, named(id, place), start, rate});
    };
    // A margin may swing while the variables hardly bend. Integrating it keeps the substeps short
    // enough to see its sign change.
    for (const Formula& margin : stops_.margins) {
      if ((margin->uses & uses_time) != 0 || is_periodic(margin)) {
        add_variable("a margin's integral", literal(1), margin);
      }
    }
    if (network_.solved.empty()) {
      add_variable("unused", literal(0), literal(0));
    }
    if (network_.is_exact && network_.reactions.empty()) {
      network_.reactions.push_back({"none", literal(0), false, {{0, literal(1)}}});
    }
    if (!network_.is_exact) {
      relative_ = add_setting("relative_tolerance", 1e-8, "the solver's error in a substep");
      absolute_ = add_setting("absolute_tolerance", 1e-12,
                              "the same near 0, as a share of the least initial value, size or 1");
    }
    return network_.parameters;
  }

  Formula add_setting(std::string name, double value, const char* help) {
    while (std::ranges::count(network_.parameters, name, &Parameter::name) > 0) {
      name += '_';
    }
    network_.parameters.push_back({name, value, help, true});
    return parameter(name);
  }

  static Lines macro(const std::string& name, const Lines& entries) {
    Lines lines;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      lines.push_back((i == 0 ? name + "(" : std::string(name.size() + 1, ' ')) + entries[i] +
                      (i + 1 == entries.size() ? ");" : ","));
    }
    return entries.empty() ? Lines{name + "();"} : lines;
  }

  [[nodiscard]] Lines write_parameters() const {
    Lines members;
    bool is_listed = network_.parameters.size() > max_macro_entries;
    for (const Parameter& entry : network_.parameters) {
      is_listed |= members.emplace_back(printer_.parameter_name(entry.name)) != entry.name;
    }
    Lines entries = is_listed ? Lines{"(" + join(members) + ")"} : Lines{};
    for (const Parameter& entry : network_.parameters) {
      const std::string rest = fmt::format("{}, mp::{}, {}", number_literal(entry.value),
                                           entry.is_positive ? "positive" : "any",
                                           string_literal(shortened(entry.help)));
      entries.push_back(is_listed ? fmt::format("{{{}, {}}}", string_literal(entry.name), rest)
                                  : fmt::format("({}, {})", entry.name, rest));
    }
    return macro(is_listed ? "MP_LISTED_PARAMETERS" : "MP_PARAMETERS", entries);
  }

  [[nodiscard]] Lines write_state() const {
    Lines members{fmt::format("y[{}]", network_.solved.size())};
    if (!network_.held.empty()) {
      members.push_back(fmt::format("held[{}]", network_.held.size()));
    }
    members.emplace_back("(solver, mp::Solver<Real>)");
    if (has_events()) {
      members.push_back(fmt::format("(events, mp::EventState<Real, {}>)", network_.events.size()));
    }
    return macro("MP_STATE", {join(members)});
  }

  [[nodiscard]] Lines write_outputs() const {
    Identifiers names;
    Lines members;
    Lines texts;
    bool is_listed = network_.outputs.size() > max_macro_entries;
    for (const Output& output : network_.outputs) {
      is_listed |= members.emplace_back(names.add(output.name)) != output.name;
      texts.push_back(string_literal(output.name));
    }
    return is_listed ? macro("MP_LISTED_OUTPUTS", {"(" + join(members) + ")", join(texts)})
                     : macro("MP_OUTPUTS", {join(members)});
  }

  [[nodiscard]] Lines write_settings() const {
    const char* unit = "none";
    for (const auto& [name, seconds] : {std::pair("second", 1),
                                        {"minute", 60},
                                        {"hour", 3600},
                                        {"day", 86400},
                                        {"year", 365 * 86400}}) {
      unit = std::abs(network_.time_unit - seconds) < 1e-9 * seconds ? name : unit;
    }
    Lines lines =
        network_.is_exact ? Lines{"static constexpr mp::Noise noise{.on_demand = true};"} : Lines{};
    append(lines,
           {"static constexpr double horizon = 1;", "static constexpr int default_steps = 100;",
            fmt::format("static constexpr mp::TimeUnit time_unit = mp::TimeUnit::{};", unit), ""});
    return lines;
  }

  // Call this after the other functions are written, since they add the constants.
  Lines write_prepare() {
    const Lines& names = printer_.constant_names();
    Lines lines =
        braced("struct Constants", {"Real " + (names.empty() ? "unused" : join(names)) + ";"}, ";");
    Lines body{"Constants c{};"};
    if (network_.is_exact && network_.has_molar_amounts) {
      body.emplace_back(
          R"(mp::warn_if(true, "the model declares amounts in moles, which exact kinetics takes )"
          R"(for counts of molecules; if they are moles, use --kinetics ode");)");
    }
    append(body, printer_.prepare().lines());
    body.emplace_back("return c;");
    lines.emplace_back();
    append(lines, braced("static Constants prepare(const Parameters& p, double)", body));
    lines.emplace_back();
    return lines;
  }

  std::string write_start(const Variable& entry, bool is_count, Block& block) {
    const std::string hint = entry.id + "_at_start";
    if (!is_count) {
      return block.print(entry.start, hint);
    }
    if (entry.start->is(Operation::literal)) {
      return number_literal(std::round(entry.start->value));
    }
    const std::string fault = fmt::format(
        "the initial amount of {} is not a whole count, as exact kinetics needs; --kinetics ode "
        "solves the rate equations",
        quote(entry.id));
    return printer_.constant(
        fmt::format("mp::sbml::count<Real>({}, {})", printer_.prepare().print(entry.start, hint),
                    string_literal(fault)),
        hint);
  }

  Lines write_init() {
    Block block(printer_, Block::Kind::path);
    block.add("State s{};");
    for (const std::vector<Variable>* list : {&network_.solved, &network_.held}) {
      for (const Variable& entry : *list) {
        const bool is_count = network_.is_exact && list == &network_.solved;
        block.add(fmt::format("s.{} = /* {} */ {};", entry.place(), entry.id,
                              write_start(entry, is_count, block)));
      }
    }
    for (std::size_t i = 0; i < network_.events.size(); ++i) {
      if (network_.events[i].starts_true) {
        block.add(fmt::format("s.events.was_true[{}] = 1;", i));
      }
    }
    if (!network_.events.empty()) {
      block.add("mp::start_events<Events>(s, c, in);");
    }
    block.add("return s;");
    return braced("MP_FN static State init(const Constants& c, auto& in)", block.lines());
  }

  // This and write_rate_equations add their statements to `body`, and return the solver's call.
  std::string write_gillespie(Lines& body) {
    const std::vector<Reaction>& reactions = network_.reactions;
    const std::size_t species = network_.solved.size();
    const bool is_matrix = reactions.size() * species <= max_matrix_entries;
    Block block(printer_, Block::Kind::rates);
    Lines rows;
    for (std::size_t r = 0; r < reactions.size(); ++r) {
      const std::string& id = reactions[r].id;
      block.add(fmt::format("a[{}] = /* {} */ {};", r, id,
                            block.print(unnamed(reactions[r].rate), id + "_factor")));
      Lines entries(is_matrix ? species : 0, "0");
      for (const auto& [position, change] : reactions[r].changes) {
        const auto by = static_cast<int>(change->value);
        if (is_matrix) {
          entries[position] = fmt::to_string(by);
        } else {
          entries.push_back(fmt::format("{{{}, {}, {}}}", r, position, by));
        }
      }
      rows.push_back(is_matrix ? "{" + join(entries) + "}," : join(entries) + ",");
    }
    append(body,
           braced("const auto propensities = [&](const auto& y, auto& a)", block.lines(), ";"));
    append(body, braced(is_matrix ? fmt::format("static constexpr int changes[{}][{}] =",
                                                reactions.size(), species)
                                  : "static constexpr mp::Change changes[] =",
                        rows, ";"));
    return fmt::format("mp::gillespie{}(s.y, s.solver, in, propensities, changes{})",
                       is_matrix ? "" : fmt::format("<{}>", reactions.size()),
                       has_events() ? ", {.until = until}" : "");
  }

  std::string write_rate_equations(Lines& body) {
    Formulas slopes;
    Lines sizes;
    const auto add_size = [&](const Formula& size) {
      const std::string text = printer_.prepare().print(size, "");
      if (!size->is(0.0) && std::ranges::count(sizes, text) == 0) {
        sizes.push_back(text);
      }
    };
    for (const Variable& entry : network_.solved) {
      slopes.push_back(entry.rate_rule ? entry.rate_rule : literal(0));
      add_size(entry.start);
    }
    std::ranges::for_each(network_.sizes, add_size);
    for (const Reaction& reaction : network_.reactions) {
      for (const auto& [position, change] : reaction.changes) {
        slopes[position] = slopes[position] + change * reaction.rate;
      }
    }
    Block block(printer_, Block::Kind::rates);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      block.add(fmt::format("dy[{}] = {};", i, block.print(slopes[i], "slope")));
    }
    append(body, braced("const auto rates = [&](auto time, const auto& y, auto& dy)", block.lines(),
                        ";"));
    std::string absolute = printer_.prepare().print(absolute_, "");
    if (!sizes.empty()) {
      absolute += fmt::format(" * mp::sbml::smallest<Real>({{{}}})", join(sizes));
    }
    const std::string relative = block.print(relative_, "");
    return fmt::format(
        "mp::{}(s.y, s.solver, in, rates, {{.relative = {}, .absolute = {}{}, "
        ".tracks_tiny_values = true}})",
        slopes.size() <= max_stiff_variables ? "rosenbrock" : "dopri5", relative,
        printer_.constant(absolute, "absolute_tolerance"), has_events() ? ", .until = until" : "");
  }

  Lines write_step() {
    Lines body;
    const std::string call = network_.is_exact ? write_gillespie(body) : write_rate_equations(body);
    const std::set<std::size_t> unguarded =
        network_.is_exact ? unguarded_species(network_) : std::set<std::size_t>{};
    body.push_back((unguarded.empty() ? "return " : "const mp::Status status = ") + call + ";");
    for (const std::size_t position : unguarded) {
      const std::string fault = fmt::format("a reaction took more of {} than there was",
                                            quote(network_.solved[position].id));
      append(body, braced(fmt::format("if (s.y[{}] < 0)", position),
                          {fmt::format("in.fail({});", string_literal(fault))}));
    }
    append(body, unguarded.empty() ? Lines{} : Lines{"return status;"});
    if (has_events()) {
      body = braced(
          "return mp::step_with_events<Events>(s, c, in, [&](mp::Moment<Real> now, Real until)",
          body, ");");
    }
    return braced("MP_FN static mp::Status step(State& s, const Constants& c, auto& in)", body);
  }

  Lines write_observe() {
    Block block(printer_, Block::Kind::path);
    Lines values;
    for (const Output& output : network_.outputs) {
      values.push_back(block.print(unnamed(output.value), output.name));
    }
    block.add("return {" + join(values) + "};");
    Lines body = observes_time() ? Lines{"const mp::Moment<Real> now{at.time()};"} : Lines{};
    append(body, block.lines());
    return braced("MP_FN static Outputs observe(const State& s, const Constants& c, auto& at)",
                  body);
  }

  Network network_;
  Stops stops_;
  Formula relative_;
  Formula absolute_;
  Printer printer_;
};

}  // namespace

std::string write_source(Network network, const std::string& name) {
  return SourceWriter(std::move(network)).write(name);
}

}  // namespace manypaths::sbml
