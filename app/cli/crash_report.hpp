// Faults inside code that is not ours, a model's or HDF5's, still end in one plain line.
#pragma once

#include <string>

#include "store/stored_result.hpp"

namespace manypaths {

// From now on, a crash is laid to the model.
void report_crashes();

// HDF5 does not check the heap that holds a file's texts, and damage there can crash it or send it
// round a loop. From now on, either is laid to this file, as bad input.
// Where there is only NAME.partial, it opens that.
StoredResult open_result(const std::string& name);

}  // namespace manypaths
