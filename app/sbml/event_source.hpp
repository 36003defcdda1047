// The struct Events of a source, which <manypaths/solvers/events.hpp> describes.
#pragma once

#include "sbml/printer.hpp"

namespace manypaths::sbml {

// The comparisons at whose changes the solver must stop.
struct Stops {
  explicit Stops(const Network& network);

  Formulas switches;  // the threshold of each comparison with the time
  Formulas margins;   // left minus right, for each comparison of continuously changing values
};

Lines write_events(const Network& network, const Stops& stops, Printer& printer);

}  // namespace manypaths::sbml
