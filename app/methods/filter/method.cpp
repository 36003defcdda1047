#include "methods/filter/method.hpp"

#include <manypaths/kernels.h>

#include "core/time_reader.hpp"
#include "methods/exclusions.hpp"
#include "methods/filter/data_file.hpp"
#include "methods/filter/resampling.hpp"
#include "plan/codecs.hpp"
#include "plan/steps.hpp"
#include "store/hdf5_reader.hpp"
#include "store/identity.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {
namespace {

double choose_start(const std::string& written, const Observations& data, Plan& plan) {
  const TimeScale scale = time_scale_of(plan);
  const std::vector<double> times = data.rows.column(0);
  if (written.empty() && !data.has_dates && (data.could_be_dates || scale.could_be_dates(times))) {
    refuse(
        "{}: the first time is {}, which looks like a year or a date, and the paths would begin "
        "long before, at 0; say when they begin with --start TIME",
        data.place(0), times[0]);
  }
  const double start = written.empty() ? 0 : read_time(written, "--start", scale, plan.notes);
  if (start != 0 && data.is_rescaled && !Tenor::read(written) && !read_date(written)) {
    refuse(
        "--start is {}, which could be in the model's {} or in the unit of the data's times; write "
        "it with its unit, such as 3W or 21D",
        written, scale.unit_name());
  }
  if (times[0] < start) {
    refuse("{}: the time is {}, but the model starts at {}; give an earlier --start", data.place(0),
           scale.describe(times[0]), scale.describe(start));
  }
  return start;
}

// The columns that the data needs beside the time.
std::vector<std::string> data_names(const Plan& plan) {
  std::vector<std::string> names;
  for (const Field& field : plan.model.plugin.data()) {
    std::ranges::transform(elements(field, plan.model.parameters.lengths),
                           std::back_inserter(names), &Element::name);
  }
  return names;
}

}  // namespace

std::vector<double> quantile_probabilities(const Plan& plan) {
  const auto found = plan.outputs.statistics.find("quantiles");
  return found != plan.outputs.statistics.end() ? found->second : std::vector<double>{};
}

std::size_t observation_width(const Plan& plan) {
  return filter_record::columns +
         plan.outputs.columns.size() * (2 + quantile_probabilities(plan).size());
}

void Filter::add_traits(RunTraits& traits) const {
  IslandMethod::add_traits(traits);
  traits.leader = "filter";
  traits.kernel_features |= MP_KERNEL_LIKELIHOOD;
}

std::vector<RunOption> Filter::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"data", "FILE",
       "a CSV with a column of times, and one for each number of the model's MP_DATA; "
       "FILE:COLUMN,COLUMN names them",
       islands, path, text(&Filter::data_file)},
      {"start", "TIME", "when the paths begin (default 0); a date is also the default of --today",
       islands, path, text(&Filter::start)},
      IslandMethod::options()[0]};
}

std::optional<MethodCommand> Filter::command() const {
  return MethodCommand{
      "filter",
      "Find the likelihood of data, and the states behind it, by a particle filter",
      "manypaths filter influenza --data data/influenza_1978.csv --dt 1/12",
      {{"data", ""},
       {"dt", "the longest step between two observations"},
       {"paths", "particles of one island (default 4096)"},
       {"islands", ""},
       {"set", ""},
       {"output,o", ""}}};
}

std::string Filter::why_refuses(const RunOption& option) const {
  const std::string reason = find_exclusion(
      {{"steps horizon times max-dt", "the data's times and --dt fix the steps"},
       {"observe-every observe-at observe", "it observes all outputs at the data's times"}},
      option);
  return reason.empty() ? IslandMethod::why_refuses(option) : reason;
}

void Filter::complete(RunSpec& spec) {
  if (is_used() && spec.array("data") == nullptr && data_file.empty()) {
    refuse("filter needs --data, with the observations to fit");
  }
  if (is_used() && spec.grid.today.empty() && read_date(start)) {
    spec.grid.today = start;
  }
  IslandMethod::complete(spec);
}

void Filter::adopt(Plan& plan, const std::function<AxisLengths()>& /*lengths*/) {
  if (is_used() && !plan.model.plugin.offers(MP_CALL_LOG_LIKELIHOOD)) {
    refuse(
        "{} cannot be filtered; add MP_DATA(...) and MP_FN static Real log_likelihood(const State& "
        "s, const Parameters& p, const Data& data, auto& at)",
        plan.model.plugin.name());
  }
}

void Filter::plan_steps(const RunSpec& spec, const Plan* /*earlier*/, Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  names = data_names(plan);
  if (std::ranges::count(names, "time") > 0) {
    refuse(
        "the MP_DATA of {} has a number named time, which is the data's own column; read it as "
        "at.time()",
        plugin.name());
  }
  const TimeScale scale = time_scale_of(plan);
  const ParameterTable* array = spec.array("data");
  const Observations data = array != nullptr ? take_data(*array, names, scale, plan.notes)
                                             : read_data_file(data_file, names, scale, plan.notes);
  for (std::size_t row = 0; row < data.rows.rows; ++row) {
    std::ranges::copy(data.rows.row(row).subspan(1), std::back_inserter(values));
  }
  const double start_time = choose_start(start, data, plan);
  if (!spec.has("dt") && plugin.calendar().default_steps == 0) {
    refuse(
        "filter needs --dt, the longest step between two observations; for a model in discrete "
        "time, give its period");
  }
  choose_steps_between(spec, start_time, data.rows.column(0), plan);
}

void Filter::restore(const h5::Reader& reader, Plan& plan) {
  if (is_used() && names != data_names(plan)) {
    reader.damaged("data");
  }
}

std::size_t Filter::record_width(const Plan& plan) const {
  return plan.grid.times() * observation_width(plan);
}

void Filter::summarise(const Results& results, RunSummary& summary) const {
  IslandMethod::summarise(results, summary);
  summary.json.emplace_back("observation_times", results.arrays.at("time"));
}

std::vector<std::string> Filter::write(LayoutWriter& writer, const Plan& /*plan*/) const {
  if (!is_used()) {
    return {};
  }
  writer.group("data");
  writer.coordinate("data/name", names);
  writer.dataset("data/values", h5::Type::float64, {"time", "data/name"},
                 "the observations; NaN where one is missing", values.data());
  return {"data"};
}

void Filter::read(const h5::Reader& reader, Plan& plan) {
  IslandMethod::read(reader, plan);
  if (is_used()) {
    names = reader.labels("data/name");
    values = reader.numbers<double>("data/values");
    if (values.empty() || values.size() != names.size() * plan.grid.observed_steps.size()) {
      reader.damaged("data");
    }
  }
}

void Filter::identify(const Plan& /*plan*/, Identity& identity) const {
  identity.push_back({"the data", in_words(values)});
}

bool Filter::was_corrected(const std::string& array) const {
  return std::ranges::any_of(std::array{"_mean", "_variance", "_quantile"}, [&](const char* part) {
    return array.find(part) != std::string::npos;
  });
}

std::unique_ptr<Method> make_filter(const Method* original) {
  return new_or_copy<Filter>(original);
}

}  // namespace manypaths
