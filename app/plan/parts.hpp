// The parts of a plan, beside its time grid, its noise and its methods.
#pragma once

#include <map>
#include <optional>

#include "core/range.hpp"
#include "device/path_program.hpp"
#include "model/notices.hpp"
#include "model/parameter_table.hpp"
#include "plan/controls.hpp"

namespace manypaths {

enum class Precision : std::uint8_t { float64, float32 };

// Indexed by Precision.
inline const std::vector<std::string> precision_names{"double", "single"};

inline const std::string& name_of(Precision precision) {
  return precision_names[static_cast<std::size_t>(precision)];
}

// A plan that was read from a file knows only the first five members, until it is restored.
struct PlannedModel {
  Precision precision = Precision::float64;
  bool can_stop = false;
  bool is_random = false;  // whether the model draws any random numbers
  std::vector<std::string> state_names{};
  bool repeats_steps = false;

  Plugin plugin{};
  std::vector<Field> declared_state{};  // with all its room, even if the plugin's lengths are fixed
  Parameters parameters{};              // before any scenario or row changes them
  SharedConstants constants{};
  Notices notices{};           // from preparing those, and the constants of coupled programs
  std::vector<double> rule{};  // these two are as PathProgram has them
  std::size_t own_rows = 0;

  static PlannedModel of(const Plugin& plugin);
};

// What a plan keeps of --book, whose columns have become parameters.
struct Book {
  std::string axis;                 // empty without a book
  std::vector<std::string> labels;  // one for each element of the axis, or none
};

struct Inputs {
  Book book;
  ParameterTable scenarios;
  std::optional<ParameterTable> path_parameters;  // path k takes row k / replicates
  std::vector<std::string> drawn;                 // the parameters that paths draw instead
  // The source draws those parameters. It is set once the plan has its programs.
  std::shared_ptr<const ConstantsSource> constants_source;
  std::vector<NamedTable> tables;
  std::shared_ptr<const InitialStates> initial;
  std::uint64_t initial_scenarios = 0;  // that have initial states of their own: none, one or all
  std::string initial_digest;

  [[nodiscard]] std::size_t rows_per_scenario() const {
    return path_parameters ? path_parameters->rows : 1;
  }
};

// Paths whose neighbours are alike have their error bars from this many blocks, at the most.
inline constexpr std::uint32_t error_blocks = 32;

inline constexpr std::uint64_t max_replicates = 1 << 20;

// Which paths there are, and which of them belong together.
struct Sampling {
  std::uint64_t paths = 65536;  // of each scenario, over all shards; in a RunSpec, of one island
  std::uint64_t first_path = 0;
  std::uint64_t shard = 0;
  std::uint64_t shards = 1;
  std::uint64_t replicates = 1;          // paths for each row of path parameters
  std::uint64_t block_paths = 0;         // of each error block; 0 if the paths need none
  std::uint64_t islands = 0;             // independent populations, if a method lets paths meet
  std::optional<std::size_t> stratum{};  // the number of a plan that is one stratum of another

  // A method may search for the count of paths that meets a goal. `paths` is the cap meanwhile.
  bool searching = false;
  std::uint64_t cap = 0;
  bool has_missed_goal = false;

  // The paths of a leaf of the reduction: 1024, or with replicates a power of two of whole rows and
  // about as many. An island is one leaf.
  [[nodiscard]] std::uint64_t leaf() const;

  // This shard's paths. Shards divide whole leaves.
  [[nodiscard]] Range window() const;
};

// Some of the exact sums that paths score into: one for each cell, and then MP_EXTRA_SUMS.
struct ScoreRange {
  std::size_t first_sum;
  std::size_t cells;
  std::string overflow;  // the error, if a score is too large for them
};

// One of the model's MP_RECORDS.
struct RecordTable {
  std::string name;
  std::vector<std::string> columns;
  std::string help;
  std::uint64_t rows = 0;  // until the run has ended, 0

  [[nodiscard]] std::string group() const { return "record_" + name; }
  [[nodiscard]] std::size_t row_words() const { return 1 + columns.size(); }  // in a job's buffer
};

// What is kept of the paths, and estimated from them.
struct Outputs {
  std::vector<Column> columns;
  std::vector<std::string> labels;  // from the book: one for each column, or none
  std::vector<ControlVariate> controls;
  std::vector<Mesh> meshes;
  std::vector<ScoreRange> score_ranges;  // in order; those of the meshes come first
  std::vector<RecordTable> records;      // all of the model's, or none

  bool reduces = true;  // whether there are any statistics
  // The optional statistics, by the names of their options, with any probabilities that they take.
  std::map<std::string, std::vector<double>> statistics;
  std::string weight;             // the output that weights the distributions, if any
  bool likelihood_ratio = false;  // whether that has a mean of 1, so that its sum need not divide
  bool tail_sums = false;         // whether the errors of quantiles have sums of their own
  std::uint64_t pilot_paths = max_pilot_paths;  // of each scenario, if the statistics need any
  bool check_step = false;

  std::uint64_t kept_paths = 0;  // may be more than there are
  bool stores_paths = true;
  bool saves_state = false;
  bool stores_records = true;

  [[nodiscard]] bool stores_any_path() const {
    return stores_paths || saves_state || kept_paths > 0 || !records.empty();
  }
  [[nodiscard]] std::optional<std::size_t> weight_column() const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  [[nodiscard]] std::vector<std::string> observed_names() const;

  // The indices of an output's controls.
  [[nodiscard]] std::vector<std::size_t> controls_of(std::size_t output) const;

  // The exact sums of one group of paths of one scenario.
  [[nodiscard]] std::size_t group_sums() const {
    return score_ranges.empty()
               ? 0
               : score_ranges.back().first_sum + score_ranges.back().cells + MP_EXTRA_SUMS;
  }
};

// The indices of the columns that a name selects: "price" is all of price[i], and "state" all of
// state.NAME. `option` starts the error if there are none.
std::vector<std::size_t> select(const std::vector<Column>& columns, const std::string& name,
                                const std::string& option);

}  // namespace manypaths
