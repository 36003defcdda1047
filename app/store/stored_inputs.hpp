// A plan's tables, book and calendar in a result file.
#pragma once

#include "plan/plan.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

void write_tables(LayoutWriter& writer, const std::vector<NamedTable>& tables);
std::vector<NamedTable> read_stored_tables(const h5::Reader& reader);

// A book leaves only its labels, since its columns are stored as parameters.
void write_book(LayoutWriter& writer, const Plan& plan);
Book read_book(const h5::Reader& reader);

void write_calendar(LayoutWriter& writer, const Calendar& calendar);
Calendar read_calendar(const h5::Reader& reader, std::uint64_t last_step);

// Writes the steps of --observe-at, which a partial file must have too.
void write_observed_steps(LayoutWriter& writer, const Plan& plan);
std::vector<std::uint64_t> read_observed_steps(const h5::Reader& reader, const Plan& plan);

}  // namespace manypaths
