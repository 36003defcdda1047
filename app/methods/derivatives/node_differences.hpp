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

// The share of a number that rounding can take from it, if it loses a little at every step.
double rounding_of_run(const Plan& plan);

// The least move of a table's nodes, and whether that rounding could swallow it among numbers
// near 1.
double least_node_move(const Plan& plan, std::size_t table);
bool has_tiny_move(const Plan& plan, std::size_t table);

}  // namespace manypaths
