#include "stats/record_rows.hpp"

#include <algorithm>
#include <numeric>

namespace manypaths {
namespace {

// A call of memmove would take longer than these few words do.
void copy_row(const std::uint64_t* from, std::size_t width, std::uint64_t* to) {
  for (std::size_t word = 0; word < width; ++word) {
    to[word] = from[word];
  }
}

void sort_by_comparing(std::span<const std::uint64_t> rows, std::size_t width,
                       std::uint64_t* sorted) {
  std::vector<std::uint64_t> order(rows.size() / width);
  for (std::size_t i = 0; i < order.size(); ++i) {
    order[i] = row_key(entry_in(rows[i * width]), i);
  }
  std::ranges::sort(order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    copy_row(&rows[step_in(order[i]) * width], width, sorted + i * width);
  }
}

void sort_by_counting(std::span<const std::uint64_t> rows, std::size_t width, std::uint64_t entries,
                      std::uint64_t* sorted) {
  std::vector<std::uint32_t> places(entries);
  for (std::size_t first = 0; first < rows.size(); first += width) {
    ++places[entry_in(rows[first])];
  }
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
  for (std::size_t first = 0; first < rows.size(); first += width) {
    copy_row(&rows[first], width, sorted + places[entry_in(rows[first])]++ * width);
  }
}

}  // namespace

// A counting sort passes over every entry, which does not pay for a few rows.
void sort_rows(std::span<const std::uint64_t> rows, std::size_t width, std::uint64_t entries,
               std::uint64_t* sorted) {
  if (rows.size() / width < entries / 64) {
    sort_by_comparing(rows, width, sorted);
  } else {
    sort_by_counting(rows, width, entries, sorted);
  }
}

std::size_t rows_before(std::span<const std::uint64_t> rows, std::size_t width,
                        std::uint64_t entry) {
  std::size_t count = 0;
  const auto can_add = [&](std::size_t more) {
    const std::size_t last = (count + more - 1) * width;
    return last < rows.size() && entry_in(rows[last]) < entry;
  };
  std::size_t leap = 1;
  for (; can_add(leap); leap *= 2) {
    count += leap;
  }
  for (leap /= 2; leap > 0; leap /= 2) {
    count += can_add(leap) ? leap : 0;
  }
  return count;
}

void append_rows(std::span<const std::uint64_t> rows, std::uint64_t scenario,
                 std::uint64_t path_offset, RowBlock& block) {
  const std::size_t width = 1 + block.columns.size() - RowBlock::first_value;
  for (std::size_t first = 0; first < rows.size(); first += width) {
    block.columns[RowBlock::path].push_back(path_offset + entry_in(rows[first]));
    block.columns[RowBlock::step].push_back(step_in(rows[first]));
    block.columns[RowBlock::scenario].push_back(scenario);
    for (std::size_t word = 1; word < width; ++word) {
      block.columns[RowBlock::first_value + word - 1].push_back(rows[first + word]);
    }
  }
}

}  // namespace manypaths
