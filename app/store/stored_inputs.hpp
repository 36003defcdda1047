// A design's tables and calendar in a result file.
#pragma once

#include "design/design.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

void write_tables(LayoutWriter& writer, const std::vector<NamedTable>& tables);
std::vector<NamedTable> read_stored_tables(const h5::Reader& reader);

void write_calendar(LayoutWriter& writer, const Calendar& calendar);
Calendar read_calendar(const h5::Reader& reader, std::uint64_t last_step);

// Those of --observe-at, which a partial file must have too.
void write_observed_steps(LayoutWriter& writer, const Design& design);
std::vector<std::uint64_t> read_observed_steps(const h5::Reader& reader, const Design& design);

// The design must have its tables.
void write_node_quanta(LayoutWriter& writer, const Design& design);
std::vector<double> read_node_quanta(const h5::Reader& reader, const Design& design);

// A filter's data, and a rule for early exercise. The reader also takes the levels of splitting.
void write_method_inputs(LayoutWriter& writer, const Design& design);
void read_method_inputs(const h5::Reader& reader, Design& design);

}  // namespace manypaths
