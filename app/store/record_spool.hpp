// A record's length is known only when the run ends. Until then its chunks are appended to a spool,
// a file of their own, from which they are merged into the table's order at the end.
#pragma once

#include <mutex>
#include <stop_token>

#include "core/descriptor.hpp"
#include "plan/plan.hpp"
#include "stats/record_rows.hpp"

namespace manypaths {

// A checkpoint vouches for this much of a spool.
struct SpoolMark {
  std::uint64_t bytes = 0;
  std::string hash;

  static auto fields(auto& self) { return std::tie(self.bytes, self.hash); }
};

class RecordSpool {
 public:
  // Both constructors keep a reference to the plan. `name` is for messages. Without a file, the
  // spool lies in memory, and refuses to outgrow a share of it.
  RecordSpool(const Plan& plan, Descriptor file, std::string name);
  explicit RecordSpool(const Plan& plan);

  // Any thread may call this. A batch that a kill has set back sends some rows twice, so a chunk
  // replaces any earlier one of its paths that began at the same row or later.
  void append(const ChunkHeader& header, std::span<const std::uint64_t> rows);

  // Appends the rows of a finished table, as far as their paths lie before position `end`.
  void append_table(const RowSource& source, std::uint64_t end);

  // Puts all that was appended on the disk.
  SpoolMark sync();

  // Cuts the spool back to the mark. If it does not hold what the mark says, it is emptied, and the
  // result is false.
  bool go_back_to(const SpoolMark& mark, const std::stop_token& stop);

  // Gives the sink all rows in their final order, as a RowSource does.
  void read_in_order(const RowSink& sink) const;

 private:
  struct Chunk {
    ChunkHeader header;
    std::uint64_t words;  // of its rows, which follow
  };
  struct PlacedChunk : Chunk {
    std::uint64_t offset;  // of its rows
  };
  class ChunkReader;

  static std::string hash_of(const Chunk& chunk, std::span<const std::uint64_t> rows);
  void read(std::uint64_t offset, void* memory, std::size_t bytes) const;
  void write(std::uint64_t offset, const void* memory, std::size_t bytes) const;
  [[nodiscard]] std::vector<std::vector<PlacedChunk>> chunks_by_batch() const;
  void merge(std::span<const PlacedChunk> chunks, const RowSink& sink) const;

  const Plan& plan_;
  Descriptor file_;
  std::string name_;
  std::uint64_t max_bytes_ = ~std::uint64_t{0};
  std::mutex mutex_;
  SpoolMark end_;
};

}  // namespace manypaths
