// An SBML file, as libSBML reads it.
#pragma once

#include <sbml/SBMLTypes.h>

#include <memory>
#include <string>

LIBSBML_CPP_NAMESPACE_USE  // some builds of libSBML have a namespace

    namespace manypaths::sbml {
  // Refuses a file that is not SBML, one past the limits, and one with a part that is not
  // supported.
  std::unique_ptr<SBMLDocument> read_document(const std::string& file);

  // How a message names a part of the model, such as "the event 'dose'".
  std::string label_of(const SBase& part);

  // The length of the declared unit of time in seconds; 0 if there is none.
  double time_unit_of(const ::Model& model);

  // Whether a species has its amount declared in moles, or in a multiple of them.
  bool has_molar_amounts(const ::Model& model);

}  // namespace manypaths::sbml
