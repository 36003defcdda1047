#include "store/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/text.hpp"
#include "plan/option_table.hpp"
#include "store/stored_settings.hpp"

namespace manypaths {

std::string in_words(const std::vector<double>& numbers) {
  if (numbers.size() > 12) {
    return fmt::format("{} numbers with the hash {:.16}", numbers.size(), sha256(pack(numbers)));
  }
  return fmt::format("{}", fmt::join(numbers, ","));
}

namespace {

constexpr const char* source_entry = "the hash of the model's source";
constexpr const char* headers_entry = "the hash of the model's own headers";
constexpr const char* parameter_entry = "the parameter ";

// Their names are left out, since those depend on where the model was compiled.
std::string hash_of_headers(const Results& results) {
  if (!results.headers || results.headers->empty()) {
    return "";
  }
  std::string hashes;
  for (const Header& header : *results.headers) {
    hashes += sha256(header.text);
  }
  return sha256(hashes).substr(0, 16);
}

std::string described(const ParameterTable& variation) {
  return fmt::format("{}{}{}", join(variation.names, ","), variation.names.empty() ? "" : " over ",
                     in_words(variation.values));
}

std::string described(const Calendar& calendar) {
  std::vector<double> numbers;
  for (const auto& [first_step, start, dt] : calendar.segments()) {
    numbers.insert(numbers.end(), {static_cast<double>(first_step), start, dt});
  }
  std::string text = in_words(numbers);
  for (const auto& [name, times] : calendar.events()) {
    text += fmt::format("; {} at {}", name, in_words(times));
  }
  return text;
}

}  // namespace

bool vouches_for(const Results& later, const Results& earlier) {
  return std::ranges::count(later.matching_sources, earlier.texts.at("model_sha256")) > 0;
}

Identity identity_of(const Results& results) {
  const Plan& plan = results.plan;
  Identity entries{{"the model", results.texts.at("model")},
                   {source_entry, results.texts.at("model_sha256")},
                   {headers_entry, hash_of_headers(results)},
                   {"the noise version", std::to_string(results.counts.at("noise_version"))},
                   {"the same-bits guarantee", results.texts.at("same_bits")}};
  const RunSpec spec = spec_of(plan);
  for (const RunOption& field : run_options()) {
    if (field.role != OptionRole::nothing && field.name != "shard") {
      entries.push_back({"--" + field.name, field.codec.kind != OptionCodec::Kind::flag
                                                ? join(texts_of(field.codec.get(spec)), ",")
                                            : field.is_default(spec) ? "off"
                                                                     : "on"});
    }
  }
  entries.push_back({"method", plan.methods.command()});
  for (const Fact& fact : facts_of(plan)) {
    if (fact.role == Fact::Role::identity) {
      entries.push_back(
          {fact.attribute,
           std::visit([](const auto* member) { return fmt::format("{}", *member); }, fact.member)});
    }
  }
  entries.push_back({"the sweep", described(plan.inputs.scenarios)});
  entries.push_back({"the list of labels", join(plan.inputs.scenarios.labels)});
  const std::vector<std::string>& ids = plan.inputs.book.labels;
  entries.push_back(
      {"the list of the book's labels",
       ids.empty() ? ""
                   : fmt::format("{} (hash {:.12})", first_few(ids, 3), sha256(join(ids, "\n")))});
  for (const NamedValues& parameter : results.parameters) {
    entries.push_back({parameter_entry + parameter.name, in_words(parameter.values)});
  }
  for (const auto& [name, help, axes, table] : plan.inputs.tables) {
    std::vector<std::string> nodes(table.axes.size());
    std::ranges::transform(table.axes, nodes.begin(),
                           [](const auto& axis) { return in_words(axis.nodes); });
    entries.push_back(
        {"the table " + name,
         fmt::format("{} at {}",
                     table.is_copied() ? in_words(table.in_order()) : "the hash " + table.hash,
                     join(nodes, " by "))});
  }
  for (const Method* method : plan.methods.all()) {
    method->identify(plan, entries);
  }
  entries.push_back({"the calendar", described(plan.grid.calendar)});
  entries.push_back({"the list of observed steps",
                     in_words(std::vector<double>(plan.grid.observed_steps.begin(),
                                                  plan.grid.observed_steps.end()))});
  entries.insert(
      entries.end(),
      {{"--path-params",
        plan.inputs.path_parameters ? described(*plan.inputs.path_parameters) : ""},
       {"the hash of a few trial paths, which follows the parameters and the model's code,",
        results.texts.at("model_check")}});
  return entries;
}

std::string first_mismatch(const Identity& found, const Identity& wanted) {
  const auto shown = [](const std::string& value) {
    return value.empty() ? "none" : printable(value);
  };
  for (std::size_t i = 0; i < std::max(found.size(), wanted.size()); ++i) {
    if (i == found.size() || i == wanted.size() || found[i].name != wanted[i].name) {
      return "the model declares other parameters or tables";
    }
    if (found[i].value != wanted[i].value) {
      return fmt::format("{} is {}, not {}", printable(found[i].name), shown(found[i].value),
                         shown(wanted[i].value));
    }
  }
  return "";
}

std::string first_mismatch(const Results& found, const Results& wanted) {
  const bool is_revision = vouches_for(found, wanted) || vouches_for(wanted, found);
  std::set<std::string> left_out;
  if (is_revision || !found.headers || !wanted.headers) {
    left_out.insert(headers_entry);
  }
  if (is_revision) {
    left_out.insert(source_entry);
    const Results& later = vouches_for(found, wanted) ? found : wanted;
    const Results& earlier = &later == &found ? wanted : found;
    for (const NamedValues& parameter : later.parameters) {
      if (std::ranges::count(earlier.parameters, parameter.name, &NamedValues::name) == 0) {
        left_out.insert(parameter_entry + parameter.name);
      }
    }
  }
  const auto comparable = [&](const Results& results) {
    Identity identity = identity_of(results);
    std::erase_if(identity,
                  [&](const IdentityEntry& entry) { return left_out.contains(entry.name); });
    return identity;
  };
  return first_mismatch(comparable(found), comparable(wanted));
}

void warn_of_unknown_headers(const Results& older, Diagnostics& diagnostics) {
  if (!older.headers && older.texts.at("model_source").find("#include \"") != std::string::npos) {
    diagnostics.warn("headers_unknown",
                     "part of this run has no record of the model's own headers, so a change to "
                     "them could have gone unnoticed");
  }
}

}  // namespace manypaths
