// What rank 0, which leads, and the ranks that compute say to each other. Rank 0 is both.
#pragma once

#include <variant>

#include "run/progress.hpp"
#include "stats/distribution.hpp"
#include "stats/record_rows.hpp"
#include "store/identity.hpp"

namespace manypaths {

// ---- From the leader ----

struct Seed {
  std::uint64_t value = 0;
  static auto fields(auto& self) { return std::tie(self.value); }
};

// Starts a stage of the run: the search for its count of paths, or the run itself.
struct StageStart {
  std::uint64_t paths = 0;
  bool searching = false;
  std::uint64_t saved_batch = 0;
  std::vector<HistogramGrid> grids;
  std::vector<std::pair<std::string, std::string>> sections;
  static auto fields(auto& self) {
    return std::tie(self.paths, self.searching, self.saved_batch, self.grids, self.sections);
  }
};

// Asks for a copy of each batch that has run for at least this long. With `halt`, all batches end.
struct SnapshotRequest {
  double least_seconds = 0;
  bool halt = false;
  static auto fields(auto& self) { return std::tie(self.least_seconds, self.halt); }
};

// Answers each RecordData, so that a rank sends no faster than the leader writes.
struct RecordReceipt {
  static auto fields(auto& /*self*/) { return std::tie(); }
};

struct Dismissal {
  static auto fields(auto& /*self*/) { return std::tie(); }
};

// A BatchState is a batch to compute.

// ---- To the leader ----

struct Hello {
  Identity identity;
  static auto fields(auto& self) { return std::tie(self.identity); }
};

// What a rank can take on.
struct RankCapacity {
  std::string backend;
  std::uint64_t batches = 0;  // at once
  std::uint64_t batch_size = 0;
  std::uint64_t capacity = 0;
  static auto fields(auto& self) {
    return std::tie(self.backend, self.batches, self.batch_size, self.capacity);
  }
};

// Packed dataset slices, which come before the report that vouches for them.
struct PathData {
  std::string bytes;
  static auto fields(auto& self) { return std::tie(self.bytes); }
};

// A chunk of a record's rows, which likewise comes before its report.
struct RecordData {
  ChunkHeader header;
  std::string rows;
  static auto fields(auto& self) { return std::tie(self.header, self.rows); }
};

struct Report {
  enum class Kind : std::uint8_t { finished, under_way, halted };
  Kind kind = Kind::finished;
  BatchState batch;
  std::uint64_t batch_size = 0;  // that the rank would like next
  double writing_seconds = 0;    // since the batch was computed
  static auto fields(auto& self) {
    return std::tie(self.kind, self.batch, self.batch_size, self.writing_seconds);
  }
};

struct Failure {
  std::string message;
  bool is_bad_input = false;
  static auto fields(auto& self) { return std::tie(self.message, self.is_bad_input); }
};

struct Signalled {
  int signal = 0;
  static auto fields(auto& self) { return std::tie(self.signal); }
};

using Message =
    std::variant<Seed, StageStart, SnapshotRequest, Dismissal, BatchState, Hello, RankCapacity,
                 PathData, Report, Failure, Signalled, RecordData, RecordReceipt>;

struct Envelope {
  int from;
  Message message;
};

}  // namespace manypaths
