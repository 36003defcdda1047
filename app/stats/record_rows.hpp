// The rows of a record as jobs write them: a key, and then the columns' bits. See mp_record_buffer.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <tuple>
#include <vector>

#include "core/range.hpp"

namespace manypaths {

inline std::uint64_t row_key(std::uint64_t entry, std::uint64_t step) { return entry << 32 | step; }
inline std::uint32_t entry_in(std::uint64_t key) { return key >> 32; }
inline std::uint32_t step_in(std::uint64_t key) { return static_cast<std::uint32_t>(key); }

inline constexpr std::uint64_t max_chunk_words = 16 << 20;

// A chunk holds what one batch has written to a record since its last chunk, sorted by entry. The
// batch's path i of scenario s has the entry s * paths.count + i.
struct ChunkHeader {
  std::uint64_t record = 0;
  Range paths;
  std::uint64_t earlier_rows = 0;  // in the batch's chunks of this record before this one

  static auto fields(auto& self) { return std::tie(self.record, self.paths, self.earlier_rows); }
};

// Takes chunks, from any thread.
using ChunkSink = std::function<void(const ChunkHeader&, std::span<const std::uint64_t> rows)>;

inline void drop_chunk(const ChunkHeader& /*header*/, std::span<const std::uint64_t> /*rows*/) {}

// Consecutive rows of one scenario, as the result file holds them.
struct RowBlock {
  static constexpr std::size_t path = 0;
  static constexpr std::size_t step = 1;
  static constexpr std::size_t scenario = 2;
  static constexpr std::size_t first_value = 3;

  std::size_t record = 0;
  std::vector<std::vector<std::uint64_t>> columns;

  [[nodiscard]] std::size_t size() const { return columns[0].size(); }
};

// A source gives its sink the rows of each record and scenario in their final order.
using RowSink = std::function<void(const RowBlock&)>;
using RowSource = std::function<void(const RowSink&)>;

// Copies rows of `width` words to `sorted`, in the order of their entries, which are below
// `entries`. Rows of one entry keep their order.
void sort_rows(std::span<const std::uint64_t> rows, std::size_t width, std::uint64_t entries,
               std::uint64_t* sorted);

// How many of these sorted rows have an entry below this one. It is quick if they are few.
std::size_t rows_before(std::span<const std::uint64_t> rows, std::size_t width,
                        std::uint64_t entry);

// Adds rows of one scenario to the block. A row's path is `path_offset` plus its entry.
void append_rows(std::span<const std::uint64_t> rows, std::uint64_t scenario,
                 std::uint64_t path_offset, RowBlock& block);

}  // namespace manypaths
