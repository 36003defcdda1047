// A statistic declares its sums and its arrays, finishes them, and says how they are reported and
// when to doubt them. The reduction and the writers know it only through this interface.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "stats/distribution.hpp"
#include "stats/results.hpp"

namespace manypaths {

class Estimates;

// The option that asks for a statistic. Outputs::statistics holds what it was given.
struct StatisticOption {
  std::string name;
  std::string help;
  std::string axis{};  // of its probabilities; empty for a plain flag
};

// What a statistic needs of the pilot run: nothing, the grids' centres, or counts over their edges.
enum class Pilot : std::uint8_t { none, centres, counts };

// The series that a statistic has the reduction add up: `count` of them for each site. An output
// slot is one column of one scenario, at an observation time or at the end.
struct Sums {
  enum class Site : std::uint8_t { slot, run, scenario };

  Site site = Site::run;
  std::size_t count = 0;
  bool with_units = false;  // whether each is followed by the series of its sample units
};

// A batch's values at one stage, in the memory of the processor that reduces them.
struct BatchValues {
  const Plan& plan;
  // Program 0 is the run's own, and the coupled ones follow. One on dual numbers gives derivatives.
  std::function<const double*(std::size_t program, std::size_t scenario, std::size_t column)> at;
  std::span<const HistogramGrid> grids;  // [scenario][column] of the stage, if there was a pilot

  // A row that a BatchPass has left.
  std::function<const double*(std::size_t index, std::size_t scenario, std::size_t column)>
      from_pass;

  std::uint64_t position = 0;  // of the first of these values, among the run's paths

  // Returns the paths' weights under --weight, or else null.
  [[nodiscard]] const double* weights(std::size_t scenario) const {
    const std::optional<std::size_t> column = plan.outputs.weight_column();
    return column ? at(0, scenario, *column) : nullptr;
  }
};

// Where in a batch some series are wanted. A run's site leaves all 0, and a scenario's all but
// that.
struct SumSite {
  std::size_t scenario = 0;
  std::size_t column = 0;
  std::size_t slot = 0;  // among those of the stage
};

// One entry of an output in JSON or CSV. Either name may be empty, which leaves it out there.
struct Figure {
  std::vector<std::string> key;
  std::string column;
  std::variant<double, std::uint64_t, std::string, std::array<double, 2>> value;
  bool is_added = false;  // after the first release, whose columns must keep their places
};

// One column of the printed report, which has a row for each output and scenario.
struct TextColumn {
  std::string heading;
  std::function<std::string(const Place&)> cell;
  std::string section{};  // the title of its table; empty for the main one
};

// A table of the printed report that has rows of its own. The first has the headings.
struct TextTable {
  std::string title;
  std::string alignments;  // an 'l' or an 'r' for each column
  std::vector<std::vector<std::string>> rows{};
};

class Statistic {
 public:
  Statistic() = default;
  Statistic(const Statistic&) = delete;
  Statistic& operator=(const Statistic&) = delete;
  virtual ~Statistic() = default;

  [[nodiscard]] virtual std::optional<StatisticOption> option() const { return std::nullopt; }

  // By default, a statistic is wanted if its option was given.
  [[nodiscard]] virtual bool is_wanted(const Plan& plan) const;

  // Whether it holds only for paths that are independent and alike.
  [[nodiscard]] virtual bool needs_plain_sample() const { return true; }

  // The statistic whose sums follow its own in stored totals. One that is new has none.
  [[nodiscard]] virtual const Statistic* successor() const { return nullptr; }

  [[nodiscard]] virtual Pilot pilot() const { return Pilot::none; }

  // The probabilities at which it wants the pilot's quantiles, in HistogramGrid::quantiles.
  [[nodiscard]] virtual std::vector<double> pilot_probabilities(const Plan& /*plan*/) const {
    return {};
  }

  [[nodiscard]] virtual Sums sums(const Plan& /*plan*/) const { return {}; }

  // The series of one site, as many as `sums` says.
  [[nodiscard]] virtual std::vector<Series> series(const BatchValues& /*batch*/,
                                                   SumSite /*site*/) const {
    return {};
  }

  [[nodiscard]] virtual Schema schema(const Plan& plan) const = 0;

  // Fills in its arrays. Those of the statistics before it are already there.
  virtual void finish(const Estimates& estimates, Results& results) const = 0;

  virtual void warn(const Results& /*results*/, Diagnostics& /*warnings*/) const {}

  // The entries for {scenario, output}, or for {scenario, output, time}. `arrays` are this
  // statistic's own. By default the entries follow from those.
  [[nodiscard]] virtual std::vector<Figure> figures(const Results& results,
                                                    std::span<const ArraySchema> arrays,
                                                    const Place& place) const;

  [[nodiscard]] virtual std::vector<TextColumn> text(const Results& /*results*/) const {
    return {};
  }

  [[nodiscard]] virtual std::vector<TextTable> tables(const Results& /*results*/) const {
    return {};
  }

  // What its option was given.
  [[nodiscard]] std::vector<double> probabilities(const Plan& plan) const;
};

// The axes of an array of the final outputs, followed by any more.
std::vector<std::string> by_output(std::vector<std::string> more = {});

// Up to `most` of the numbers below `count`, evenly spread from the first to the last.
std::vector<std::size_t> spread_evenly(std::size_t count, std::size_t most);

const Statistic* step_check_statistic();

// Lists the statistics in the order in which their sums are stored.
const std::vector<const Statistic*>& all_statistics();
std::vector<const Statistic*> statistics_of(const Plan& plan);

// Gives a function from a place to the entries of all the run's statistics there.
std::function<std::vector<Figure>(const Place&)> figures_of(const Results& results);

}  // namespace manypaths
