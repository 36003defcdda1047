// The tables of a result's records: filling them, reading them, and their checksums.
#pragma once

#include "run/progress.hpp"
#include "store/path_data.hpp"
#include "store/record_spool.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

inline constexpr const char* records_tag = "records";

// What a checkpoint holds under that tag. It has the mark until the tables are filled, and from
// then on their checksums.
struct RecordSection {
  SpoolMark mark;
  std::vector<std::uint64_t> checksums;  // one a record

  static auto fields(auto& self) { return std::tie(self.mark, self.checksums); }
  static RecordSection of(const Progress& progress);
  void put_into(Progress& progress) const;
};

// Gives the plan's tables the lengths that these totals have counted.
void size_tables(const Totals& totals, Plan& plan);

// Sends the source's rows to the tables' datasets, and notes their checksums in `done`. Fails
// unless they are as many as its totals have counted.
void fill_tables(const Plan& plan, const RowSource& source, const PathSink& sink, Progress& done);

// Refuses a whole file whose tables do not have the recorded checksums.
void check_tables(const StoredResult& stored);

// Checks the file's tables, and then gives the sink their rows, as a RowSource does.
void read_tables(const StoredResult& stored, const RowSink& sink);

// How the file's rows of these paths differ from the source's; empty if they do not.
std::string compare_tables(const StoredResult& stored, Range paths, const RowSource& source);

}  // namespace manypaths
