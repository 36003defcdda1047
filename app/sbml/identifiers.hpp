// Turns a model's ids, names and numbers into safe C++ identifiers and literals.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace manypaths::sbml {

// The names of one scope of the source.
class Identifiers {
 public:
  // `taken` lists the names that the generated code already uses, separated by spaces.
  explicit Identifiers(std::string_view taken = "");

  // The id itself, unless it is taken, a keyword or possibly a macro. It gets a suffix then.
  std::string add(const std::string& id);

 private:
  std::set<std::string, std::less<>> taken_;
};

std::string string_literal(std::string_view text);

// The shortest literal that parses back to the same double.
std::string number_literal(double value);

}  // namespace manypaths::sbml
