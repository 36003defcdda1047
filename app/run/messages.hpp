// What rank 0, which leads, and the ranks that compute say to each other. Rank 0 is both.
#pragma once

#include <variant>

#include "backend/flight.hpp"
#include "io/settings.hpp"
#include "stats/distribution.hpp"

namespace manypaths {

// ---- From the leader ----

struct Seed {
  std::uint64_t value = 0;
  static auto fields(auto& self) { return std::tie(self.value); }
};

// Starts a stage of the run: the search for its count of paths, or the run itself.
struct Briefing {
  std::uint64_t paths = 0;
  bool searching = false;
  std::uint64_t saved_batch = 0;
  std::vector<Outline> outlines;
  static auto fields(auto& self) {
    return std::tie(self.paths, self.searching, self.saved_batch, self.outlines);
  }
};

// Asks for a copy of each batch that has run for at least this long. With `halt`, all batches end.
struct Survey {
  double least_seconds = 0;
  bool halt = false;
  static auto fields(auto& self) { return std::tie(self.least_seconds, self.halt); }
};

struct Dismissal {
  static auto fields(auto& /*self*/) { return std::tie(); }
};

// A Flight is a batch to compute.

// ---- To the leader ----

struct Hello {
  Identity identity;
  static auto fields(auto& self) { return std::tie(self.identity); }
};

// What a rank can take on.
struct Offer {
  std::string backend;
  std::uint64_t batches = 0;  // at once
  std::uint64_t batch_size = 0;
  std::uint64_t capacity = 0;
  static auto fields(auto& self) {
    return std::tie(self.backend, self.batches, self.batch_size, self.capacity);
  }
};

// Packed stretches, which come before the report that vouches for them.
struct PathData {
  std::string bytes;
  static auto fields(auto& self) { return std::tie(self.bytes); }
};

struct Report {
  enum class Kind : std::uint8_t { finished, under_way, halted };
  Kind kind = Kind::finished;
  Flight flight;
  std::uint64_t batch_size = 0;  // that the rank would like next
  double writing_seconds = 0;    // since the batch was computed
  static auto fields(auto& self) {
    return std::tie(self.kind, self.flight, self.batch_size, self.writing_seconds);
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

using Message = std::variant<Seed, Briefing, Survey, Dismissal, Flight, Hello, Offer, PathData,
                             Report, Failure, Signalled>;

struct Letter {
  int from;
  Message message;
};

}  // namespace manypaths
