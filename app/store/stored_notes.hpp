// The diagnostics that a result file keeps. The attribute `notes` has their sentences, a line each.
// `note_codes` has a line for each of those: its level, its code and its subjects.
#pragma once

#include "core/diagnostic.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

void write_notes(LayoutWriter& writer, const Diagnostics& notes);
Diagnostics read_notes(const h5::Reader& reader);

}  // namespace manypaths
