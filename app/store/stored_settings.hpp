// A design's settings as the attributes of a result file.
#pragma once

#include "design/design.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

// Calls visit(attribute, member) for what is stored of a design beside its options.
void visit_facts(auto& design, const auto& visit) {
  visit("first_step", design.first_step);
  visit("can_stop", design.can_stop);
  visit("initial_scenarios", design.initial_scenarios);
  visit("initial_digest", design.initial_digest);
  visit("tolerance_cap", design.tolerance_cap);
  visit("searching", design.searching);
  visit("tolerance_missed", design.tolerance_missed);
  visit("shards", design.shards);
  visit("method", design.method);
  visit("step_levels", design.step_levels);
  visit("least_step_levels", design.least_step_levels);
  visit("block_paths", design.block_paths);
  visit("pilot_paths", design.pilot_paths);
}

void write_settings(LayoutWriter& writer, const Design& design);

// Those of the field table, and the facts above. What the file lacks keeps its default.
Design read_settings(const h5::Reader& reader);

}  // namespace manypaths
