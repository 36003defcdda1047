// A book: a table whose rows are the elements of one of a model's axes, such as its trades.
#pragma once

#include "plan/plan.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// Reads the spec's --book, and returns a spec that has its columns as parameters, and its labels.
RunSpec with_book_read(RunSpec spec, const Plugin& plugin);

// Gives the plan the labels of the run that it continues, if they still fit its axis.
void inherit_book(const Book& earlier, Plan& plan);

// The book's label for each of the plan's columns, which is empty for one that is not on the book's
// axis. Returns none if no column has a label.
std::vector<std::string> column_labels(const Plan& plan);

}  // namespace manypaths
