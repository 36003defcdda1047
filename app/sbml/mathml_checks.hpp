// Faults in MathML that libSBML reads as another formula, without an error.
#pragma once

#include <string>

namespace manypaths::sbml {

// Refuses a number that is not wholly decimal, such as 2,5, and a logbase or degree out of place.
// The text is a document that libSBML has accepted.
void refuse_misread_math(const std::string& text);

}  // namespace manypaths::sbml
