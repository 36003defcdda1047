// The options of a run that are plain numbers, flags and names. A RunSpec has them as the user gave
// them, and a Design with the defaults and the inputs taken into account.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace manypaths {

enum class Generator : std::uint8_t { philox, curand, sobol, fast };

// Indexed by Generator.
inline const std::vector<std::string> generator_names{"philox", "curand", "sobol", "fast"};

inline const std::string& name_of(Generator generator) {
  return generator_names[static_cast<std::size_t>(generator)];
}

enum class Precision : std::uint8_t { float64, float32 };

// Indexed by Precision.
inline const std::vector<std::string> precision_names{"double", "single"};

inline const std::string& name_of(Precision precision) {
  return precision_names[static_cast<std::size_t>(precision)];
}

// Under Sobol, path k belongs to replicate k mod this.
inline constexpr std::uint32_t sobol_replicates = 32;

// Paths whose neighbours are alike have their error bars from this many blocks, at the most.
inline constexpr std::uint32_t error_blocks = 32;

inline constexpr std::uint64_t most_pilot_paths = 16384;

inline constexpr std::uint64_t most_replicates = 1 << 20;

// A file that lacks a setting gets its default, so a new setting's default must stand for what runs
// did before it came.
struct Settings {
  std::string method = "run";   // the command: run, filter or split
  std::uint64_t paths = 65536;  // of each scenario, over all shards; in a RunSpec, of one island
  std::uint64_t islands = 0;    // independent populations of a filter or of splitting
  std::uint64_t first_path = 0;
  std::uint64_t shard = 0;
  std::uint64_t shards = 1;
  std::uint64_t steps = 2000;
  double dt = 0;        // on a calendar, the mean step
  std::string today{};  // the date of time 0, if it was given
  std::uint64_t seed = 0;
  Generator generator = Generator::philox;
  Precision precision = Precision::float64;

  bool antithetic = false;
  bool independent = false;             // whether each scenario has its own noise
  std::uint64_t replicates = 1;         // paths for each row of path parameters
  std::uint64_t block_paths = 0;        // of each of those blocks; 0 if the paths need none
  std::uint64_t train_paths = 1 << 18;  // on which a model's exercise rule is fitted

  // Scalar parameters, and elements such as spots[0]. In a RunSpec, also arrays and tables.
  std::vector<std::string> sensitivities{};
  std::vector<std::string> table_sensitivities{};  // by every node, in an adjoint pass
  std::vector<std::string> second_order{};         // parameters and elements, by second differences
  bool differences = false;                        // or else pathwise derivatives,
  bool adjoint = false;                            // which an adjoint pass may take
  bool time_sensitivities = false;            // whether they are also taken at each observation
  double bump = 0.01;                         // of a difference, as a share of the parameter
  std::vector<std::string> absolute_bumps{};  // NAME=AMOUNT, in its place
  std::vector<std::string> total_errors{};    // OUTPUT=RMS, as the user wrote them
  bool check_step = false;

  // The pathwise derivatives that planning has found unsound, by {parameter or table, output}. Each
  // has what one typical jump adds to a path's difference, or 0. They are taken by differences if
  // the parameter is among `differenced`, and are otherwise withheld.
  std::map<std::pair<std::string, std::string>, double> derivative_flaws{};
  std::vector<std::string> differenced{};
  // Likewise those that are one-sided at a slight kink, each with the gap to the other side's.
  std::map<std::pair<std::string, std::string>, double> kink_gaps{};
  bool bias_sums = false;  // whether each difference is also taken over half its bump

  bool reduces = true;  // whether there are any statistics
  // The optional statistics, by the names of their options, with any levels that they take.
  std::map<std::string, std::vector<double>> statistics{};
  std::string weight{};           // the output that weights the distributions, if any
  bool likelihood_ratio = false;  // whether that has a mean of 1, so that its sum need not divide
  bool tail_sums = false;         // whether the errors of quantiles have sums of their own
  std::uint64_t pilot_paths = most_pilot_paths;  // of each scenario, if the statistics need any
  std::vector<std::string> tolerances{};         // OUTPUT=ERROR, as the user wrote them
  std::uint64_t observe_every = 0;               // 0 for no observations over time
  std::vector<std::string> bins{};               // TALLY.AXIS=BINS
  std::vector<std::string> tally_scales{};       // TALLY=WEIGHT
  std::uint64_t kept_paths = 0;                  // may be more than there are
  bool stores_paths = true;
  bool saves_state = false;

  [[nodiscard]] bool filters() const { return method == "filter"; }
  [[nodiscard]] bool splits() const { return method == "split"; }
  [[nodiscard]] bool is_multilevel() const { return !total_errors.empty(); }
  [[nodiscard]] bool has_adjoint_pass() const { return adjoint || !table_sensitivities.empty(); }
  [[nodiscard]] std::size_t adjoint_parameters() const {
    return adjoint ? sensitivities.size() : 0;
  }

  // The bit of a path's number that marks the mirrored one of a pair, or 0. Both paths of a pair
  // lie in one of Sobol's replicates.
  [[nodiscard]] std::uint64_t mirror() const {
    return !antithetic ? 0 : generator == Generator::sobol ? sobol_replicates : 1;
  }

  // Such as "sobol+antithetic"; empty for independent paths.
  [[nodiscard]] std::string sampling_name() const {
    const std::string pairs = antithetic ? "antithetic" : "";
    return generator != Generator::sobol ? pairs : antithetic ? "sobol+" + pairs : "sobol";
  }

  // A path has coupled variants, which step beside it on the same noise. Variant 0 is the path
  // itself. Each sensitivity adds its derivative, unless an adjoint pass or differences take them
  // all. Each moved parameter adds a pair, moved up and then down. With bias_sums, the same pairs
  // follow at half the bump. Last comes one variant for each halving of the step.
  [[nodiscard]] std::size_t halvings() const { return check_step ? 1 : 0; }
  [[nodiscard]] std::size_t variant_of(std::size_t sensitivity) const {
    return 1 + sensitivity * (adjoint ? 0 : differences ? 2 : 1);
  }
  [[nodiscard]] std::size_t moved_count() const {
    return (differences ? sensitivities : differenced).size() + second_order.size();
  }
  [[nodiscard]] std::size_t moved_variant(std::size_t moved) const {
    return variant_of(differences ? 0 : sensitivities.size()) + 2 * moved;
  }
  [[nodiscard]] std::size_t half_moved_variant(std::size_t moved) const {
    return moved_variant(moved_count() + moved);
  }
  [[nodiscard]] std::size_t second_order_variant(std::size_t index) const {
    return moved_variant(moved_count() - second_order.size() + index);
  }
  [[nodiscard]] std::size_t half_step_variant() const {
    return half_moved_variant(bias_sums ? moved_count() : 0);
  }
  [[nodiscard]] std::size_t variant_count() const { return half_step_variant() + halvings(); }
  [[nodiscard]] bool carries_derivatives(std::size_t variant) const {
    return variant > 0 && variant < moved_variant(0);
  }
  [[nodiscard]] const char* sensitivity_method() const {
    return differences ? "differences" : adjoint ? "adjoint" : "pathwise";
  }

  // The parameters that differences move: any of the sensitivities, and then those of second order.
  [[nodiscard]] std::vector<std::string> moved_parameters() const {
    std::vector<std::string> names = differences ? sensitivities : differenced;
    names.insert(names.end(), second_order.begin(), second_order.end());
    return names;
  }
};

}  // namespace manypaths
