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

// The option that asks for a statistic. Settings::statistics holds what it was given.
struct StatisticOption {
  std::string name;
  std::string help;
  std::string axis{};  // of its levels between 0 and 1; empty for a plain flag
};

// What a run's sample is made of. Islands and levels have statistics of their own, since their
// paths are not independent, or not alike.
enum class Sampling : std::uint8_t { paths, islands, levels };

// What a statistic needs of the pilot run: nothing, the grids' centres, or counts over their edges.
enum class Pilot : std::uint8_t { none, centres, counts };

// The series that a statistic has the reduction add up: `count` of them for each site. A probe is
// one column of one scenario, at an observation time or at the end.
struct Sums {
  enum class Site : std::uint8_t { probe, run, scenario };

  Site site = Site::run;
  std::size_t count = 0;
  bool with_units = false;  // whether each is followed by the series of its sample units
};

// A batch's values at one stage, in the memory of the processor that reduces them.
struct BatchValues {
  const Design& design;
  // In a variant that carries derivatives, this gives the derivative.
  std::function<const double*(std::size_t variant, std::size_t scenario, std::size_t column)> at;
  std::span<const HistogramGrid> grids;  // [scenario][column] of the stage, if there was a pilot
  std::span<const double> difference_spans;  // as Simulation has them

  // The derivative that an adjoint pass has found.
  std::function<const double*(std::size_t sensitivity, std::size_t scenario, std::size_t column)>
      by_adjoint;

  std::uint64_t position = 0;  // of the first of these values, among the run's paths

  // Those of --weight, or null.
  [[nodiscard]] const double* weights(std::size_t scenario) const {
    const std::optional<std::size_t> column = design.weight_column();
    return column ? at(0, scenario, *column) : nullptr;
  }
};

// Where in a batch some series are wanted. A run's site leaves all 0, and a scenario's all but
// that.
struct SumSite {
  std::size_t scenario = 0;
  std::size_t column = 0;
  std::size_t probe = 0;  // among those of the stage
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

  // By default, whether its option was given.
  [[nodiscard]] virtual bool is_wanted(const Design& design) const;

  [[nodiscard]] virtual Sampling sampling() const { return Sampling::paths; }

  [[nodiscard]] virtual Pilot pilot() const { return Pilot::none; }

  // The levels at which it wants the pilot's quantiles, in HistogramGrid::quantiles.
  [[nodiscard]] virtual std::vector<double> pilot_levels(const Design& /*design*/) const {
    return {};
  }

  [[nodiscard]] virtual Sums sums(const Design& /*design*/) const { return {}; }

  // The series of one site, as many as `sums` says.
  [[nodiscard]] virtual std::vector<Series> series(const BatchValues& /*batch*/,
                                                   SumSite /*site*/) const {
    return {};
  }

  [[nodiscard]] virtual Schema schema(const Design& design) const = 0;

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
  [[nodiscard]] std::vector<double> levels(const Design& design) const;
};

// The axes of an array of the final outputs, followed by any more.
std::vector<std::string> by_output(std::vector<std::string> more = {});

// Up to `most` of the numbers below `count`, evenly spread from the first to the last.
std::vector<std::size_t> spread_evenly(std::size_t count, std::size_t most);

// In the order in which their sums are stored.
const std::vector<const Statistic*>& all_statistics();
std::vector<const Statistic*> statistics_of(const Design& design);

// Gives a function from a place to the entries of all the run's statistics there.
std::function<std::vector<Figure>(const Place&)> figures_of(const Results& results);

}  // namespace manypaths
