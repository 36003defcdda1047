#include "sbml/mathml_checks.hpp"

#include <sbml/xml/XMLInputStream.h>

#include <cmath>
#include <vector>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "sbml/document.hpp"

namespace manypaths::sbml {
namespace {

void check_number(const XMLToken& element, std::string_view text) {
  const std::string digits(trim(text));
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  const std::string type = element.getAttrValue("type");
  const bool is_whole = type == "integer" || type == "rational";
  if (*end != 0 || digits.find_first_of("xX") != std::string::npos) {
    refuse("line {}: {} is not a number", element.getLine(), quote(digits));
  }
  if (is_whole && (value != std::floor(value) || digits.find_first_of("eE") != std::string::npos)) {
    refuse("line {}: {} is not a whole number in digits", element.getLine(), quote(digits));
  }
  if (element.hasAttr("base") && trim(element.getAttrValue("base")) != "10") {
    refuse("line {}: numbers in a base other than 10 are not supported", element.getLine());
  }
}

}  // namespace

void refuse_misread_math(const std::string& text) {
  struct Open {
    XMLToken element;
    int children = 0;
  };
  std::vector<Open> open(1);
  XMLInputStream stream(text.c_str(), false);
  while (stream.isGood()) {
    const XMLToken token = stream.next();
    if (token.isStart() && (token.getName() == "annotation" || token.getName() == "notes")) {
      stream.skipPastEnd(token);
      continue;
    }
    if (token.isText() && open.back().element.getName() == "cn") {
      check_number(open.back().element, token.getCharacters());
    }
    if (token.isStart()) {
      const int place = open.back().children++;  // the operator has place 0
      if ((token.getName() == "logbase" || token.getName() == "degree") && place != 1) {
        refuse("line {}: {} must come first among the arguments", token.getLine(), token.getName());
      }
      open.push_back({token});
    }
    if (token.isEnd() && open.size() > 1) {
      open.pop_back();
    }
  }
}

}  // namespace manypaths::sbml
