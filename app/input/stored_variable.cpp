#include "input/stored_variable.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

bool StoredVariable::is_coordinate() const {
  return shape.size() == 1 && std::ranges::any_of(dimensions[0], [&](const std::string& own) {
           return own == own_name() || own == "/" + name;
         });
}

std::string StoredVariable::text(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? "" : std::string(trim(found->second.text));
}

void StoredVariable::set_text(const std::string& attribute, std::string value) {
  attributes[attribute] = {{'U', 1}, {}, std::move(value)};
}

void StoredVariable::join_characters(std::function<std::string()> read_characters) {
  const std::size_t width = shape.back();
  shape.pop_back();
  dimensions.pop_back();
  read_texts = [width, read = std::move(read_characters)] {
    const std::string all = read();
    std::vector<std::string> texts;
    for (std::size_t first = 0; first < all.size(); first += width) {
      const std::string padded = all.substr(first, width);
      texts.push_back(padded.substr(0, padded.find('\0')));
    }
    return texts;
  };
}

const StoredVariable& VariableSet::find(const std::string& name) const {
  const std::string wanted = name.substr(name.starts_with('/') ? 1 : 0);
  const auto found = std::ranges::find(variables, wanted, &StoredVariable::name);
  if (found != variables.end()) {
    return *found;
  }
  if (unreadable.contains(wanted)) {
    refuse("cannot read {} in {}: {}", quote(name), origin, unreadable.at(wanted));
  }
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &StoredVariable::name);
  refuse("{} has no variable {}; {}", origin, quote(name), suggest(wanted, names));
}

std::string VariableSet::describe(const StoredVariable& variable) const {
  return variable.name.empty() ? origin : fmt::format("{} in {}", quote(variable.name), origin);
}

std::string VariableSet::unreadable_remark() const {
  return unreadable.empty()
             ? ""
             : fmt::format("; {} cannot be read: {}", quote(unreadable.begin()->first),
                           unreadable.begin()->second);
}

}  // namespace manypaths
