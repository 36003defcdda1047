// A model's ids and names as C++, in which they can be nothing but names and text.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace manypaths::sbml {

// The names of one scope of the source.
class Identifiers {
 public:
  // `taken` has the names that the source itself uses there, between spaces.
  explicit Identifiers(std::string_view taken = "");

  // The id itself, unless it is taken, a keyword or possibly a macro. It gets a suffix then.
  std::string add(const std::string& id);

 private:
  std::set<std::string, std::less<>> taken_;
};

std::string string_literal(std::string_view text);

// The shortest that gives the same double back.
std::string number_literal(double value);

}  // namespace manypaths::sbml
