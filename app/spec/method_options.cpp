#include "spec/method_options.hpp"

#include <array>

#include "core/dates.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

struct Exclusion {
  std::string_view methods;
  std::string_view options;
  const char* reason;
};

constexpr std::array<Exclusion, 19> exclusions{
    {{"run split", "data start", "it belongs to filter"},
     {"run filter", "level", "it belongs to split"},
     {"run", "islands", "it belongs to filter and split"},
     {"filter", "steps horizon times max-dt", "the data's times and --dt fix the steps"},
     {"filter", "observe-every observe-at observe", "it observes all outputs at the data's times"},
     {"filter split", "first-path", "paths are numbered by their islands; use --seed or --shard"},
     {"filter split", "antithetic", "copying paths would break up the pairs"},
     {"filter split", "path-params replicates",
      "a copy of a path would not take its parameters along; draw them in init, into the state"},
     {"filter split", "initial restart-stopped", "each island starts from the model's init"},
     {"filter split", "tolerance", "its error comes from a fixed count of --islands"},
     {"filter split",
      "sensitivity adjoint pathwise differences bump second-order check-step total-error",
      "which paths are copied jumps as a parameter or the step moves; compare runs with --sweep"},
     {"filter split", "keep-paths", "a path is replaced by a copy of another on the way"},
     {"filter split", "bins tally-scale", "the scores of copied paths would lack their weights"},
     {"filter split", "train-paths", "it applies no rule for early exercise"},
     {"multilevel", "tolerance", "it holds the standard error to a share of the total one"},
     {"multilevel", "shard", "it needs all paths to choose the next ones; use mpirun"},
     {"multilevel", "initial restart-stopped path-params replicates",
      "it chooses the count of paths, and starts them from init at each step size"},
     {"multilevel", "save-state", "its paths have different step sizes"},
     {"split", "outputs save-state quantiles",
      "it gives probabilities, and no outputs or states"}}};

bool lists(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

// Refuses the first given option that the method excludes, in a message that begins with `opening`.
// A plain run excludes only a few, and looking at all the others would slow a small one down.
void check_exclusions(const RunSpec& spec, const std::string& method, const std::string& opening) {
  const auto excluded_by = [](const std::string& name) {
    std::vector<const SpecField*> fields;
    for (const SpecField& field : spec_fields()) {
      if (!why_method_refuses(name, field).empty()) {
        fields.push_back(&field);
      }
    }
    return fields;
  };
  static const std::vector<const SpecField*> by_run = excluded_by("run");
  for (const SpecField* field : method == "run" ? by_run : excluded_by(method)) {
    const bool only_names_default = !field->codec.choices.empty() && field->is_default(spec);
    if (!only_names_default && spec.has(field->name)) {
      refuse("{} --{}: {}", opening, field->name, why_method_refuses(method, *field));
    }
  }
}

// A path of one level says nothing by itself, so none is stored.
void complete_multilevel(RunSpec& spec) {
  check_exclusions(spec, "multilevel", "--total-error cannot go with");
  if (spec.generator == Generator::sobol || spec.generator == Generator::curand) {
    refuse("--total-error cannot go with --generator {}; use philox or fast",
           name_of(spec.generator));
  }
  spec.stores_paths = false;
  spec.default_paths = default_cap;
}

}  // namespace

std::string why_method_refuses(const std::string& method, const SpecField& field) {
  for (const auto& [methods, options, reason] : exclusions) {
    if (lists(methods, method) && lists(options, field.name)) {
      return reason;
    }
  }
  const bool is_multilevel = method == "multilevel";
  if (method == "run" || field.name == (is_multilevel ? "total-error" : "quantiles") ||
      (field.group != FieldGroup::statistics && field.group != FieldGroup::estimators)) {
    return "";
  }
  return is_multilevel ? "it estimates the final means alone"
                       : "that statistic needs independent paths";
}

void complete_method(RunSpec& spec) {
  check_exclusions(spec, spec.method, spec.method + " cannot take");
  if (spec.is_multilevel()) {
    complete_multilevel(spec);
  }
  if (spec.method == "run") {
    return;
  }
  if (spec.filters() && !spec.data && spec.data_file.empty()) {
    refuse("filter needs --data, with the observations to fit");
  }
  if (spec.today.empty() && read_date(spec.start)) {
    spec.today = spec.start;
  }
  if (spec.splits() && spec.levels.empty()) {
    refuse("split needs --level, the score whose chance it is to find");
  }
  if (spec.generator == Generator::sobol || spec.generator == Generator::curand) {
    refuse("{} cannot take --generator {}: {}; use philox or fast", spec.method,
           name_of(spec.generator),
           spec.generator == Generator::sobol
               ? "its points span whole paths, which resampling cuts up"
               : "that only serves to compare plain runs with cuRAND");
  }
  spec.islands = spec.islands != 0 ? spec.islands : 16;
  spec.default_paths = 4096;
}

}  // namespace manypaths
