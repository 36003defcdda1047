#include "input/column_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "input/csv_layout.hpp"

namespace manypaths {
namespace {

struct IndexedName {
  std::string variable;
  std::vector<std::int64_t> indices;
  bool is_dotted = false;

  [[nodiscard]] std::string counted_from(std::int64_t first) const {
    std::string name = variable;
    for (const std::int64_t index : indices) {
      name += fmt::format("[{}]", index - first);
    }
    return name;
  }
};

// ArviZ heads a column with a Python tuple: its group if there are several, its name, and its
// coordinates. This gives the name, after the group unless that is the posterior.
std::string without_tuple(const std::string& header) {
  const std::vector<std::string_view> pieces = split(header, '\'');
  if (pieces.size() < 3 || pieces[0] != "(") {
    return header;
  }
  return std::string(pieces[1] == "posterior" && pieces.size() > 3 ? pieces[3] : pieces[1]);
}

// Reads m[1][2], m[1,2], Stan's m.1.2, and m.1.2. as R rewrites the second.
IndexedName parse(const std::string& header) {
  const std::string name = without_tuple(header);
  const std::size_t last_letter = name.find_last_not_of("0123456789[],. ");
  const std::size_t start = name.find_first_of("[.", last_letter);
  if (start == std::string::npos) {
    return {name, {}};
  }
  IndexedName parsed{name.substr(0, start), {}, name[start] == '.'};
  for (const char* at = &name[start]; at < name.data() + name.size(); ++at) {
    std::int64_t index = 0;
    if (const auto [end, error] = std::from_chars(at, name.data() + name.size(), index);
        error == std::errc{}) {
      parsed.indices.push_back(index);
      at = end;
    }
  }
  return parsed.indices.empty() ? IndexedName{name, {}} : parsed;
}

bool is_from_stan_or_r(const std::string& header) {
  return header.ends_with("__") || is_one_of(header, ".chain .iteration .draw");
}

}  // namespace

bool is_sampler_column(const std::string& header) {
  return is_from_stan_or_r(header) || is_one_of(header, "chain draw") ||
         (header.starts_with("('") &&
          is_one_of(without_tuple(header), "sample_stats log_likelihood"));
}

std::string variable_of(const std::string& header) { return parse(header).variable; }

NameMatcher::NameMatcher(const std::vector<std::string>& known, std::string prefix)
    : prefix_(std::move(prefix)) {
  for (const std::string& name : known) {
    by_plain_name_.emplace(plain_name(name), name);
    elements_[plain_name(variable_of(name))] += name.ends_with(']') ? 1 : 0;
  }
}

std::string NameMatcher::without_prefix(const std::string& header) const {
  return header.substr(lower_case(header).starts_with(prefix_) ? prefix_.size() : 0);
}

bool NameMatcher::knows_variable(const std::string& header) const {
  return elements_.contains(plain_name(variable_of(without_prefix(header))));
}

// Letter case counts only where it tells two known names apart.
std::string NameMatcher::find(const std::string& name) const {
  const auto [first, end] = by_plain_name_.equal_range(plain_name(name));
  for (auto entry = first; entry != end; ++entry) {
    if (entry->second == name || std::next(first) == end) {
      return entry->second;
    }
  }
  return "";
}

std::vector<std::string> NameMatcher::match(const std::vector<std::string>& headers,
                                            const std::string& file, Diagnostics& notes) const {
  std::vector<IndexedName> parsed;
  std::map<std::string, std::size_t> bracketed;
  std::set<std::string> with_zero;
  for (const std::string& header : headers) {
    const IndexedName& name = parsed.emplace_back(parse(without_prefix(header)));
    bracketed[plain_name(name.variable)] += !name.indices.empty() && !name.is_dotted ? 1 : 0;
    if (std::ranges::count(name.indices, 0) > 0) {
      with_zero.insert(plain_name(name.variable));
    }
  }
  const bool is_one_based_source = std::ranges::any_of(headers, is_from_stan_or_r);
  std::vector<std::string> names;
  for (const IndexedName& name : parsed) {
    const std::string variable = plain_name(name.variable);
    const bool is_whole_array =
        elements_.contains(variable) && bracketed[variable] == elements_.at(variable);
    const bool from_one = name.is_dotted || (!with_zero.contains(variable) &&
                                             (is_whole_array || is_one_based_source));
    names.push_back(find(name.counted_from(from_one ? 1 : 0)));
    if (from_one && !name.indices.empty() && !names.back().empty()) {
      notes.note("counted_from_one",
                 fmt::format("{}: the columns of {} count from 1, and the model's elements from 0",
                             file, name.variable),
                 {variable_of(names.back())});
    }
  }
  return names;
}

}  // namespace manypaths
