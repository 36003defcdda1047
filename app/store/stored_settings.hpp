// A plan's options and facts as the attributes of a result file.
#pragma once

#include "plan/plan.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

// What is stored of a plan beside its options, with that of its methods. The second is only for
// reading.
std::vector<Fact> facts_of(Plan& plan);
inline std::vector<Fact> facts_of(const Plan& plan) { return facts_of(const_cast<Plan&>(plan)); }

void write_settings(LayoutWriter& writer, const Plan& plan);

// Reads the settings of the option table, and the facts. What the file lacks keeps its default.
Plan read_settings(const h5::Reader& reader);

}  // namespace manypaths
