// A command's options and what the user gave for them. Every value arrives as text.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace manypaths {

struct Option {
  std::string name;   // "output,o" has a short form
  std::string value;  // its name in the help; empty for a switch
  std::string help;
  bool repeats = false;
  bool is_hidden = false;  // from the help, since the command only says why it cannot take it
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

std::string format_options(std::vector<OptionGroup> groups);

class Arguments {
 public:
  // `words` is the whole command line, from the program's name and the command's.
  Arguments(const std::vector<std::string>& words, const std::vector<OptionGroup>& groups);

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::optional<double> real(const std::string& name) const;
  [[nodiscard]] std::optional<std::uint64_t> count(
      const std::string& name, std::uint64_t min,
      std::uint64_t max = std::numeric_limits<std::uint64_t>::max()) const;

  // The position of the value among the choices; 0 if the option is absent.
  [[nodiscard]] std::size_t choice(const std::string& name,
                                   const std::vector<std::string>& choices) const;

 private:
  std::vector<std::string> words_;
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace manypaths
