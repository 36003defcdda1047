// The sink of a run without a file: its per-path datasets, in memory.
#pragma once

#include <map>

#include "store/path_data.hpp"

namespace manypaths {

struct PathMemory {
  struct Dataset {
    PathDataset layout;
    std::vector<char> bytes;  // as a file would hold them
  };

  // Makes room for a plan's datasets. Refuses them if they do not fit.
  void lay_out(const Plan& plan);

  // Adds the tables of its records, once they have their lengths.
  void lay_out_records(const Plan& plan);

  // Any thread may call this.
  void write(const std::vector<DatasetSlice>& slices);

  std::map<std::string, Dataset> datasets;
};

}  // namespace manypaths
