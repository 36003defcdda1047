// Derivatives of the means: pathwise, by an adjoint pass, or by differences.
#pragma once

#include "plan/plan.hpp"

namespace manypaths {

// The pass takes derivatives in some directions of the constants: those in which the parameters
// move them, or one for each constant that moves at all. A seed is one constant in one direction.
struct AdjointPlan {
  std::size_t outputs_at_once = 0;
  std::size_t directions = 0;

  // For each [scenario][set of constants]: each seed's rate, and then the derivatives of the
  // directions, as [parameter][direction].
  std::vector<double> numbers;
};

// How the derivatives by a table's nodes are taken; node_differences.hpp explains the last two.
enum class NodeScheme : std::uint8_t { adjoint, forward, central };

class Derivatives : public Method {
 public:
  // Scalar parameters, and elements such as spots[0]. In a RunSpec, also arrays and tables.
  std::vector<std::string> sensitivities;
  std::vector<std::string> table_sensitivities;  // by every node
  std::vector<std::string> second_order;         // parameters and elements, by second differences
  bool differences = false;                      // or else pathwise derivatives,
  bool adjoint = false;                          // which an adjoint pass may take,
  bool pathwise = false;                         // unless they are asked for forwards
  bool time_sensitivities = false;               // whether they are also taken at each observation
  double bump = 0.01;                            // of a difference, as a share of the parameter
  std::vector<std::string> absolute_bumps;       // NAME=AMOUNT, in its place

  using ByPair =
      std::map<std::pair<std::string, std::string>, double>;  // {parameter or table, output}

  // The pathwise derivatives that planning has found unsound. Each has what one typical jump adds
  // to a path's difference, or 0. They are taken by differences if the parameter is among
  // `differenced`, and are otherwise withheld.
  ByPair flaws;
  std::vector<std::string> differenced;
  // These derivatives are one-sided at a slight kink. Each has its gap to the derivative from the
  // other side.
  ByPair kink_gaps;
  bool bias_sums = false;  // whether each difference is also taken over half its bump

  std::vector<double> difference_spans;  // [moved parameter][scenario], from down to up
  std::vector<double> node_quanta;       // [table sensitivity][column]
  AdjointPlan adjoint_plan;

  [[nodiscard]] NodeScheme node_scheme() const { return static_cast<NodeScheme>(node_sides_); }
  void set_node_scheme(NodeScheme scheme) { node_sides_ = static_cast<std::uint64_t>(scheme); }
  [[nodiscard]] bool has_adjoint_tables() const {
    return !table_sensitivities.empty() && node_scheme() == NodeScheme::adjoint;
  }
  [[nodiscard]] bool has_adjoint_pass() const { return adjoint || has_adjoint_tables(); }
  [[nodiscard]] std::size_t adjoint_parameters() const {
    return adjoint ? sensitivities.size() : 0;
  }

  // Program 0 is the run's own. Each sensitivity adds one on dual numbers, unless an adjoint pass
  // or differences take them all. Each moved parameter adds a pair, moved up and then down. With
  // bias_sums, the same pairs follow at half the bump. Those that move nodes come last.
  [[nodiscard]] std::size_t program_of(std::size_t sensitivity) const {
    return 1 + sensitivity * (adjoint ? 0 : differences ? 2 : 1);
  }
  [[nodiscard]] std::size_t moved_count() const {
    return (differences ? sensitivities : differenced).size() + second_order.size();
  }
  [[nodiscard]] std::size_t moved_program(std::size_t moved) const {
    return program_of(differences ? 0 : sensitivities.size()) + 2 * moved;
  }
  [[nodiscard]] std::size_t half_moved_program(std::size_t moved) const {
    return moved_program(moved_count() + moved);
  }
  [[nodiscard]] std::size_t second_order_program(std::size_t index) const {
    return moved_program(moved_count() - second_order.size() + index);
  }
  [[nodiscard]] std::size_t first_node_program() const {
    return moved_program(moved_count() * (bias_sums ? 2 : 1));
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

  [[nodiscard]] bool is_used() const override {
    return !sensitivities.empty() || !table_sensitivities.empty() || !second_order.empty();
  }
  void add_traits(RunTraits& traits) const override;
  [[nodiscard]] std::vector<RunOption> options() const override;
  void complete(RunSpec& spec) override;

  void resolve(const RunSpec& spec, Plan& plan) override;
  void check(const Plan& plan) const override;
  void tune(const RunSpec& spec, const Resources& resources, Plan& plan) override;
  void add_programs(Plan& plan) override;
  void add_code(const Resources& resources, const Events& events, Plan& plan) override;
  bool fall_back(const InputError& error, const Events& events, RunSpec& spec) const override;
  void extend(std::uint64_t paths, Plan& plan) override;
  void keep_to_final_means() override;

  [[nodiscard]] std::unique_ptr<BatchPass> make_pass(const RunContext& context,
                                                     CoupledPaths& paths) const override;
  [[nodiscard]] std::uint64_t pass_bytes(const Plan& plan,
                                         const DeviceLimits& limits) const override;

  [[nodiscard]] std::vector<const Statistic*> statistics() const override;
  void warn(const Results& results, Diagnostics& warnings) const override;
  [[nodiscard]] std::vector<ExportedTable> exports() const override;
  void amend_command(const Plan& plan, std::vector<std::string>& words) const override;

  std::vector<Fact> facts(Plan& plan) override;
  std::vector<std::string> write(LayoutWriter& writer, const Plan& plan) const override;
  void read(const h5::Reader& reader, Plan& plan) override;
  void identify(const Plan& plan, Identity& identity) const override;

 private:
  std::uint64_t node_sides_ = 0;    // a NodeScheme, as a file keeps it
  bool could_go_forwards_ = false;  // since planning chose the adjoint pass only for its speed
  bool has_failed_pass_ = false;    // whether an adjoint pass has failed to compile
};

inline const Derivatives& derivatives_of(const Plan& plan) {
  return plan.methods.get<Derivatives>();
}
inline Derivatives& derivatives_of(Plan& plan) { return plan.methods.get<Derivatives>(); }

// The places among the plan's tables of those that have derivatives, and the count of their nodes.
std::vector<std::size_t> wanted_tables(const Plan& plan);
std::uint64_t wanted_nodes(const Plan& plan);

// The sums of one output's derivatives by the nodes of one table. They follow those of any meshes.
struct NodeSums {
  std::size_t table;
  std::size_t column;
  std::size_t nodes;
  std::size_t first_sum;
  double quantum;  // the derivative of one unit
};

// Lists the sums as [table sensitivity][column]. There are none without an adjoint pass.
std::vector<NodeSums> node_sums(const Plan& plan);

// Gives the plan's outputs room for the nodes' sums.
void add_node_ranges(Plan& plan);

}  // namespace manypaths
