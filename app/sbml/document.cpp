#include "sbml/document.hpp"

#include <cmath>
#include <filesystem>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "sbml/mathml_checks.hpp"

namespace manypaths::sbml {
namespace {

constexpr std::size_t max_file_bytes = 64 << 20;

std::string read_text(const std::string& file) {
  std::optional<std::string> text = try_read_file(file, max_file_bytes);
  if (!text) {
    refuse("{}", errno == EFBIG ? "it is larger than 64 MB" : "cannot read it: " + system_reason());
  }
  if (text->starts_with("\xef\xbb\xbf")) {
    text->erase(0, 3);
  }
  if (has(*text, std::string_view("\0", 1))) {
    refuse("it is not text in UTF-8, as SBML must be; unpack it if it is compressed");
  }
  // Entities can name other files, and can expand without bound.
  if (has(*text, "<!ENTITY")) {
    refuse("it declares XML entities, which are not supported");
  }
  return *text;
}

// A libSBML message states the general rule first. Only its last line is specific to the file.
void refuse_errors(const SBMLDocument& document) {
  for (unsigned i = 0; i < document.getNumErrors(); ++i) {
    const SBMLError& error = *document.getError(i);
    if ((error.isError() || error.isFatal()) && error.getErrorId() != MissingXMLEncoding) {
      const std::string_view detail = trim(split(trim(error.getMessage()), '\n').back());
      refuse("it is not valid SBML: line {}: {}. {}", error.getLine(),
             printable(error.getShortMessage()), printable(detail.substr(0, 400)));
    }
  }
}

// A package's namespace is http://www.sbml.org/sbml/level3/version1/NAME/version1.
void refuse_packages(const SBMLDocument& document) {
  const XMLNamespaces* spaces = document.getNamespaces();
  for (int i = 0; spaces != nullptr && i < spaces->getLength(); ++i) {
    const std::string address = spaces->getURI(i);
    const std::vector<std::string_view> parts = split(address, '/');
    if (address.starts_with("http://www.sbml.org/sbml/level3/") && parts.size() > 7 &&
        parts[6] != "layout" && parts[6] != "render" && parts[6] != "groups") {
      refuse("the SBML package {} is not supported", quote(parts[6]));
    }
  }
}

void refuse_sizes(const ::Model& model) {
  const auto limit = [](unsigned count, unsigned most, const char* what) {
    if (count > most) {
      refuse("it has {} {}, and the limit is {}", with_commas(count), what, with_commas(most));
    }
  };
  limit(model.getNumSpecies(), 2000, "species");
  limit(model.getNumReactions(), 5000, "reactions");
  limit(model.getNumRules(), 2000, "rules");
  limit(model.getNumEvents(), 200, "events");
  unsigned parameters = model.getNumParameters() + model.getNumCompartments();
  for (unsigned i = 0; i < model.getNumReactions(); ++i) {
    const KineticLaw* law = model.getReaction(i)->getKineticLaw();
    parameters += law != nullptr ? law->getNumParameters() : 0;
  }
  limit(parameters, 10'000, "parameters and compartments");
}

// In Level 3 Version 2, a part without math has no effect.
void refuse_unsupported(const ::Model& model) {
  const auto refuse_if = [](bool condition, const SBase& part, const char* fault) {
    if (condition) {
      refuse("{} {}not supported", label_of(part), fault);
    }
  };
  for (unsigned i = 0; i < model.getNumRules(); ++i) {
    const Rule& rule = *model.getRule(i);
    refuse_if(rule.isAlgebraic() && rule.isSetMath(), rule, "is ");
  }
  for (unsigned i = 0; i < model.getNumConstraints(); ++i) {
    refuse_if(model.getConstraint(i)->isSetMath(), *model.getConstraint(i), "is ");
  }
  for (unsigned i = 0; i < model.getNumReactions(); ++i) {
    const ::Reaction& reaction = *model.getReaction(i);
    refuse_if(reaction.isSetFast() && reaction.getFast(), reaction, "is marked fast, which is ");
  }
  for (unsigned i = 0; i < model.getNumEvents(); ++i) {
    const ::Event& event = *model.getEvent(i);
    refuse_if(event.isSetDelay() && event.getDelay()->isSetMath(), event, "has a delay, which is ");
    refuse_if(event.isSetPriority() && event.getPriority()->isSetMath(), event,
              "has a priority, which is ");
  }
}

// The size of a unit in terms of `kind`; 0 if it is of another kind.
double size_in(const ::Model& model, const std::string& unit, UnitKind_t kind) {
  const UnitDefinition* definition = model.getUnitDefinition(unit);
  if (definition == nullptr) {
    return unit == UnitKind_toString(kind) ? 1 : 0;
  }
  const Unit* part = definition->getUnit(0);
  return definition->getNumUnits() == 1 && part->getKind() == kind &&
                 part->getExponentAsDouble() == 1
             ? part->getMultiplier() * std::pow(10, part->getScale())
             : 0;
}

}  // namespace

std::unique_ptr<SBMLDocument> read_document(const std::string& file) {
  const std::string text = read_text(file);
  std::unique_ptr<SBMLDocument> document(SBMLReader().readSBMLFromString(text));
  refuse_packages(*document);
  refuse_errors(*document);
  if (document->getLevel() < 2) {
    refuse("SBML Level 1 is not supported; convert it to Level 2 or 3");
  }
  if (document->getModel() == nullptr) {
    refuse("it holds no model");
  }
  refuse_sizes(*document->getModel());
  refuse_unsupported(*document->getModel());
  refuse_misread_math(text);
  return document;
}

std::string label_of(const SBase& part) {
  const std::string& id = part.getIdAttribute();
  return id.empty() ? fmt::format("the {} on line {}", part.getElementName(), part.getLine())
                    : fmt::format("the {} {}", part.getElementName(), quote(id));
}

// Level 2 defaults to seconds and moles, but files seldom mean that, so defaults count as no unit.
double time_unit_of(const ::Model& model) {
  return size_in(model, model.getLevel() == 2 ? "time" : model.getTimeUnits(), UNIT_KIND_SECOND);
}

bool has_molar_amounts(const ::Model& model) {
  for (unsigned i = 0; i < model.getNumSpecies(); ++i) {
    std::string unit = model.getSpecies(i)->getSubstanceUnits();
    if (unit.empty()) {
      unit = model.getLevel() == 2 ? "substance" : model.getSubstanceUnits();
    }
    if (size_in(model, unit, UNIT_KIND_MOLE) > 0) {
      return true;
    }
  }
  return false;
}

}  // namespace manypaths::sbml
