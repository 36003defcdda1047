#include "store/record_tables.hpp"

#include <cstring>
#include <numeric>

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "store/checkpoint.hpp"

namespace manypaths {
namespace {

using Words = std::vector<std::uint64_t>;

// A table's checksum is the sum of this over its blocks, wherever those are cut.
std::uint64_t checksum_of(const RowBlock& block, std::uint64_t first_row) {
  PathChecksums checksums;
  for (std::size_t column = 0; column < block.columns.size(); ++column) {
    checksums.add<std::uint64_t>(PathArray::final, column, first_row, block.columns[column]);
  }
  return checksums[PathArray::final];
}

// The rows that each record has for each scenario, as [record][scenario].
std::vector<Range> scenario_rows(const Plan& plan, const Totals& totals) {
  std::vector<Range> ranges;
  ranges.reserve(totals.record_rows.size());
  for (const std::uint64_t count : totals.record_rows) {
    ranges.push_back({ranges.size() % plan.scenarios() == 0 ? 0 : ranges.back().end(), count});
  }
  return ranges;
}

// Takes a block's rows off the front of its scenario's range, and returns where they lie. The
// result is shorter than the block if the range is.
Range take_rows(const Plan& plan, const RowBlock& block, std::vector<Range>& ranges) {
  Range& left = ranges.at(block.record * plan.scenarios() + block.columns[RowBlock::scenario][0]);
  const Range taken = left.overlap({left.first, block.size()});
  left = {taken.end(), left.count - taken.count};
  return taken;
}

bool is_left(Range rows) { return rows.count > 0; }

Words read_words(const StoredResult& stored, const PathDataset& dataset, Range rows) {
  Words words(rows.count);
  const std::string bytes =
      stored.reader().bytes(dataset.name, dataset.type, {}, rows.first, rows.count);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

// Calls visit(block, its first row) for all blocks of the file's tables.
void for_each_block(const StoredResult& stored, const auto& visit) {
  const Plan& plan = stored.results().plan;
  const std::vector<Range> ranges = scenario_rows(plan, read_conclusion(stored).totals);
  for (std::size_t record = 0; record < plan.outputs.records.size(); ++record) {
    const std::vector<PathDataset> datasets = record_datasets(plan, record);
    const auto own = std::span(ranges).subspan(record * plan.scenarios(), plan.scenarios());
    if (own.back().end() != plan.outputs.records[record].rows) {
      stored.reader().damaged(datasets[0].name);
    }
    const std::uint64_t rows_at_once = (1 << 19) / datasets.size();
    for (const Range rows : own) {
      for (std::uint64_t first = rows.first; first < rows.end(); first += rows_at_once) {
        RowBlock block{record, {}};
        for (const PathDataset& dataset : datasets) {
          block.columns.push_back(read_words(stored, dataset, rows.overlap({first, rows_at_once})));
        }
        visit(block, first);
      }
    }
  }
}

// Narrows one scenario's rows to those of these paths.
Range rows_of_paths(const StoredResult& stored, const PathDataset& path, Range rows, Range paths) {
  const std::uint64_t first_path = stored.results().plan.sampling.first_path;
  const auto first_row_from = [&](std::uint64_t position) {
    std::uint64_t low = rows.first;
    for (std::uint64_t high = rows.end(); low < high;) {
      const std::uint64_t middle = std::midpoint(low, high);
      const bool is_before = read_words(stored, path, {middle, 1})[0] - first_path < position;
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    return low;
  };
  const std::uint64_t first = first_row_from(paths.first);
  return {first, std::max(first, first_row_from(paths.end())) - first};
}

std::string compare_block(const StoredResult& stored, const RowBlock& block, Range rows) {
  const std::vector<PathDataset> datasets = record_datasets(stored.results().plan, block.record);
  for (std::size_t column = 0; column < datasets.size() && rows.count > 0; ++column) {
    const Words kept = read_words(stored, datasets[column], rows);
    if (const auto [theirs, ours] = std::ranges::mismatch(kept, block.columns[column]);
        theirs != kept.end()) {
      const auto shown = [&](std::uint64_t word) {
        return column < RowBlock::first_value ? std::to_string(word)
                                              : fmt::format("{}", std::bit_cast<double>(word));
      };
      return fmt::format("{} has {} in row {}, and recomputing gives {}",
                         quote(datasets[column].name), shown(*theirs),
                         rows.first + (theirs - kept.begin()), shown(*ours));
    }
  }
  return rows.count == block.size()
             ? ""
             : fmt::format("{} lacks a row of path {}", quote(datasets[0].name),
                           block.columns[RowBlock::path][rows.count]);
}

}  // namespace

RecordSection RecordSection::of(const Progress& progress) {
  const auto found = progress.sections.find(records_tag);
  return found != progress.sections.end() ? unpack<RecordSection>(found->second) : RecordSection{};
}

void RecordSection::put_into(Progress& progress) const {
  progress.sections[records_tag] = pack(*this);
}

void size_tables(const Totals& totals, Plan& plan) {
  const std::vector<Range> ranges = scenario_rows(plan, totals);
  for (std::size_t record = 0; record < plan.outputs.records.size(); ++record) {
    plan.outputs.records[record].rows = ranges.at((record + 1) * plan.scenarios() - 1).end();
  }
}

void fill_tables(const Plan& plan, const RowSource& source, const PathSink& sink, Progress& done) {
  std::vector<Range> unfilled = scenario_rows(plan, done.totals);
  RecordSection section{{}, Words(plan.outputs.records.size())};
  source([&](const RowBlock& block) {
    const Range rows = take_rows(plan, block, unfilled);
    if (rows.count < block.size()) {
      fail("the records have more rows than the paths have counted");
    }
    std::vector<DatasetSlice> slices;
    for (const PathDataset& dataset : record_datasets(plan, block.record)) {
      const Words& words = block.columns[slices.size()];
      slices.push_back(
          {dataset.name,
           0,
           rows.first,
           {reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes()}});
    }
    sink(slices);
    section.checksums[block.record] += checksum_of(block, rows.first);
  });
  if (std::ranges::any_of(unfilled, is_left)) {
    fail("the records have fewer rows than the paths have counted");
  }
  section.put_into(done);
}

void check_tables(const StoredResult& stored) {
  const std::vector<RecordTable>& tables = stored.results().plan.outputs.records;
  if (tables.empty()) {
    return;
  }
  Words found(tables.size());
  for_each_block(stored, [&](const RowBlock& block, std::uint64_t first_row) {
    found[block.record] += checksum_of(block, first_row);
  });
  const Words recorded = RecordSection::of(read_conclusion(stored)).checksums;
  if (const auto wrong = std::ranges::mismatch(found, recorded).in1; wrong != found.end()) {
    refuse("{} is damaged or was edited: its group {} does not have the recorded checksum",
           quote(stored.reader().name()), quote(tables[wrong - found.begin()].group()));
  }
}

void read_tables(const StoredResult& stored, const RowSink& sink) {
  check_tables(stored);
  for_each_block(stored, [&](const RowBlock& block, std::uint64_t /*first_row*/) {
    if (std::ranges::max(block.columns[RowBlock::scenario]) >= stored.results().scenarios()) {
      stored.reader().damaged(stored.results().plan.outputs.records[block.record].group());
    }
    sink(block);
  });
}

std::string compare_tables(const StoredResult& stored, Range paths, const RowSource& source) {
  const Plan& plan = stored.results().plan;
  std::vector<Range> unseen = scenario_rows(plan, read_conclusion(stored).totals);
  const auto path_dataset = [&](std::size_t range) {
    return record_datasets(plan, range / plan.scenarios())[RowBlock::path];
  };
  for (std::size_t i = 0; i < unseen.size() && paths != plan.sampling.window(); ++i) {
    unseen[i] = rows_of_paths(stored, path_dataset(i), unseen[i], paths);
  }
  std::string difference;
  source([&](const RowBlock& block) {
    if (difference.empty()) {
      difference = compare_block(stored, block, take_rows(plan, block, unseen));
    }
  });
  const auto extra = std::ranges::find_if(unseen, is_left);
  return !difference.empty() || extra == unseen.end()
             ? difference
             : fmt::format("{} has a row {} that recomputing does not give",
                           quote(path_dataset(extra - unseen.begin()).name), extra->first);
}

}  // namespace manypaths
