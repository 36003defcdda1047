// Derivatives by a table's nodes from copies of the run, each with some nodes moved.
//
// Forward differences serve outputs that cannot jump. Their move is so small that they match a
// pathwise derivative to six digits. Copy k has the nodes up to k moved, and is compared with the
// one before it, so the last also gives the derivative by a shift of the whole table.
//
// Central differences serve all other runs. They have a pair of copies for each node, and one for
// the shift.
#pragma once

#include "methods/derivatives/method.hpp"
#include "stats/estimates.hpp"

namespace manypaths {

inline constexpr std::uint64_t max_differenced_nodes = 4096;

void add_node_programs(Plan& plan);

// These count and list the series of one scenario.
std::size_t node_series_count(const Plan& plan);
std::vector<Series> node_series(const BatchValues& batch, std::size_t scenario);

// Fills in the arrays of all tables from the series of `statistic`.
void finish_node_differences(const Statistic& statistic, const Estimates& estimates,
                             Results& results);

// A bound on a run's relative rounding error: half an ulp for each step.
double rounding_of_run(const Plan& plan);

// Whether that could swallow the move of a table's node, if the node is added to numbers near 1.
bool has_tiny_move(const Plan& plan, std::size_t table);

}  // namespace manypaths
