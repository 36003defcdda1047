#include "store/record_spool.hpp"

#include <sys/mman.h>

#include <map>
#include <queue>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

// Rows pass through memory in pieces of about this many words.
constexpr std::size_t piece_words = 1 << 17;

std::string chained(const std::string& earlier, const std::string& next) {
  QuickHash hash;
  hash.add(earlier, next);
  return hash.digest();
}

}  // namespace

// Reads a chunk's rows a few at a time.
class RecordSpool::ChunkReader {
 public:
  ChunkReader(const RecordSpool& spool, const PlacedChunk& chunk, std::size_t width,
              std::size_t rows_at_once)
      : spool_(spool),
        width_(width),
        offset_(chunk.offset),
        words_left_(chunk.words),
        buffer_(std::min(chunk.words, rows_at_once * width)) {
    take(0);
  }

  // The next rows; none once all are taken.
  [[nodiscard]] std::span<const std::uint64_t> rows() const { return rows_; }

  void take(std::size_t count) {
    rows_ = rows_.subspan(count * width_);
    if (rows_.empty() && words_left_ > 0) {
      rows_ = std::span(buffer_).first(std::min(words_left_, buffer_.size()));
      spool_.read(offset_, buffer_.data(), rows_.size_bytes());
      offset_ += rows_.size_bytes();
      words_left_ -= rows_.size();
    }
  }

 private:
  const RecordSpool& spool_;
  std::size_t width_;
  std::uint64_t offset_;
  std::uint64_t words_left_;
  std::vector<std::uint64_t> buffer_;
  std::span<const std::uint64_t> rows_;
};

RecordSpool::RecordSpool(const Plan& plan, Descriptor file, std::string name)
    : plan_(plan), file_(std::move(file)), name_(std::move(name)) {
  if (!file_) {
    fail("cannot write {}: {}", name_, system_reason());
  }
}

// The tables take up to twice the spool's memory, and the caller needs room to convert them.
RecordSpool::RecordSpool(const Plan& plan)
    : RecordSpool(plan, Descriptor(memfd_create("records", MFD_CLOEXEC)), "the records to memory") {
  max_bytes_ = available_memory(0) / 6;
}

void RecordSpool::read(std::uint64_t offset, void* memory, std::size_t bytes) const {
  if (!file_.read_at(offset, memory, bytes)) {
    fail("cannot read {}: {}", name_, system_reason());
  }
}

void RecordSpool::write(std::uint64_t offset, const void* memory, std::size_t bytes) const {
  if (!file_.write_at(offset, memory, bytes)) {
    fail("cannot write {}: {}", name_, system_reason());
  }
}

std::string RecordSpool::hash_of(const Chunk& chunk, std::span<const std::uint64_t> rows) {
  QuickHash hash;
  hash.add(std::span(&chunk, 1), rows);
  return hash.digest();
}

void RecordSpool::append(const ChunkHeader& header, std::span<const std::uint64_t> rows) {
  const Chunk chunk{header, rows.size()};
  const std::string hash = hash_of(chunk, rows);
  const std::scoped_lock lock(mutex_);
  if (end_.bytes + rows.size_bytes() > max_bytes_) {
    refuse("the records have outgrown {} of memory; write a file, or use --no-records",
           byte_size(static_cast<double>(max_bytes_)));
  }
  write(end_.bytes, &chunk, sizeof chunk);
  write(end_.bytes + sizeof chunk, rows.data(), rows.size_bytes());
  end_ = {end_.bytes + sizeof chunk + rows.size_bytes(), chained(end_.hash, hash)};
}

// The paths are cut into batches of a size for which every entry fits 32 bits.
void RecordSpool::append_table(const RowSource& source, std::uint64_t end) {
  const std::uint64_t size = (std::uint64_t{1} << 31) / plan_.scenarios();
  std::map<std::pair<std::size_t, std::uint64_t>, std::uint64_t> appended;  // by record and batch
  source([&](const RowBlock& block) {
    const auto position = [&](std::size_t row) {
      return block.columns[RowBlock::path][row] - plan_.sampling.first_path;
    };
    for (std::size_t row = 0; row < block.size() && position(row) < end;) {
      const Range paths = Range{position(row) / size * size, size}.overlap({0, end});
      const std::uint64_t first_entry = block.columns[RowBlock::scenario][0] * paths.count;
      std::uint64_t& earlier_rows = appended[{block.record, paths.first}];
      const ChunkHeader header{block.record, paths, earlier_rows};
      std::vector<std::uint64_t> words;
      for (; row < block.size() && paths.holds({position(row), 1}); ++row, ++earlier_rows) {
        words.push_back(
            row_key(first_entry + position(row) - paths.first, block.columns[RowBlock::step][row]));
        for (const auto& column : std::span(block.columns).subspan(RowBlock::first_value)) {
          words.push_back(column[row]);
        }
      }
      append(header, words);
    }
  });
}

SpoolMark RecordSpool::sync() {
  std::unique_lock lock(mutex_);
  SpoolMark mark = end_;
  lock.unlock();
  if (fdatasync(file_.get()) != 0) {
    fail("cannot write {}: {}", name_, system_reason());
  }
  return mark;
}

bool RecordSpool::go_back_to(const SpoolMark& mark, const std::stop_token& stop) {
  end_ = {};
  std::vector<std::uint64_t> rows;
  for (Chunk chunk{}; end_.bytes < mark.bytes && file_.read_at(end_.bytes, &chunk, sizeof chunk) &&
                      chunk.words <= max_chunk_words;) {
    throw_if_stopped(stop);
    rows.resize(chunk.words);
    if (!file_.read_at(end_.bytes + sizeof chunk, rows.data(), chunk.words * word_bytes)) {
      break;
    }
    end_ = {end_.bytes + sizeof chunk + chunk.words * word_bytes,
            chained(end_.hash, hash_of(chunk, rows))};
  }
  const bool is_intact = end_.bytes == mark.bytes && end_.hash == mark.hash;
  end_ = is_intact ? mark : SpoolMark{};
  if (ftruncate(file_.get(), static_cast<off_t>(end_.bytes)) != 0) {
    fail("cannot write {}: {}", name_, system_reason());
  }
  return is_intact;
}

// The chunks that no later one has replaced, in the order of their records and paths.
std::vector<std::vector<RecordSpool::PlacedChunk>> RecordSpool::chunks_by_batch() const {
  // The key is the record, and the position after the batch's last path.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<PlacedChunk>> batches;
  for (std::uint64_t offset = 0; offset < end_.bytes;) {
    Chunk chunk{};
    read(offset, &chunk, sizeof chunk);
    const ChunkHeader& header = chunk.header;
    for (auto other = batches.upper_bound({header.record, header.paths.first});
         other != batches.end() && other->first.first == header.record &&
         other->second[0].header.paths.first < header.paths.end();) {
      std::vector<PlacedChunk>& earlier = other->second;
      while (!earlier.empty() && earlier.back().header.earlier_rows >= header.earlier_rows) {
        earlier.pop_back();
      }
      other = earlier.empty() ? batches.erase(other) : std::next(other);
    }
    offset += sizeof chunk;
    if (chunk.words > 0) {
      batches[{header.record, header.paths.end()}].push_back({chunk, offset});
    }
    offset += chunk.words * word_bytes;
  }
  std::vector<std::vector<PlacedChunk>> listed;
  listed.reserve(batches.size());
  for (auto& [key, chunks] : batches) {
    listed.push_back(std::move(chunks));
  }
  return listed;
}

// Merges one batch's chunks. Of two rows with one entry, that of the earlier chunk goes first.
void RecordSpool::merge(std::span<const PlacedChunk> chunks, const RowSink& sink) const {
  const ChunkHeader& header = chunks[0].header;
  const RecordTable& table = plan_.outputs.records.at(header.record);
  const std::size_t width = table.row_words();
  const std::size_t rows_at_once =
      std::clamp<std::size_t>(16 * piece_words / chunks.size(), 256, piece_words) / width;
  std::vector<ChunkReader> readers;
  readers.reserve(chunks.size());
  using Next = std::pair<std::uint64_t, std::size_t>;  // a reader's next entry, and its number
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  for (const PlacedChunk& chunk : chunks) {
    const ChunkReader& reader = readers.emplace_back(*this, chunk, width, rows_at_once);
    queue.emplace(entry_in(reader.rows()[0]), readers.size() - 1);
  }
  RowBlock block{header.record, {}};
  block.columns.resize(RowBlock::first_value + table.columns.size());
  while (!queue.empty()) {
    const auto [entry, number] = queue.top();
    queue.pop();
    const std::uint64_t scenario = entry / header.paths.count;
    const std::uint64_t scenario_end = (scenario + 1) * header.paths.count;
    const std::uint64_t others_turn =
        queue.empty() ? scenario_end : queue.top().first + (number < queue.top().second ? 1 : 0);
    ChunkReader& reader = readers[number];
    const std::size_t count =
        rows_before(reader.rows(), width, std::min(scenario_end, others_turn));
    append_rows(reader.rows().first(count * width), scenario,
                plan_.sampling.first_path + header.paths.first - scenario * header.paths.count,
                block);
    reader.take(count);
    if (!reader.rows().empty()) {
      queue.emplace(entry_in(reader.rows()[0]), number);
    }
    if (queue.empty() || queue.top().first >= scenario_end || block.size() * width >= piece_words) {
      sink(block);
      std::ranges::for_each(block.columns, &std::vector<std::uint64_t>::clear);
    }
  }
}

void RecordSpool::read_in_order(const RowSink& sink) const {
  for (const std::vector<PlacedChunk>& chunks : chunks_by_batch()) {
    merge(chunks, sink);
  }
}

}  // namespace manypaths
