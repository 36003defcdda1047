#include "store/result_file.hpp"

#include <cstring>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "store/result_layout.hpp"
#include "store/superblock.hpp"

namespace manypaths {
namespace {

using h5::Type;

constexpr const char* reasons_dataset = "resume/failure_reasons";

// A record starts with its size in 8 bytes and its SHA-256 hash in 64 digits.
constexpr std::uint64_t header_bytes = 8 + 64;

// The area for checkpoints ends with this mark, and with the address at which it begins.
constexpr std::string_view area_mark = "manypaths checkpoints\n";
constexpr std::uint64_t footer_bytes = area_mark.size() + 8;

std::string bytes_of(std::uint64_t word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

std::uint64_t word_of(const std::string& bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(sizeof word, bytes.size()));
  return word;
}

// `read(offset, bytes)` may give fewer.
std::optional<std::string> read_record(const auto& read) {
  const std::string header = read(0, header_bytes);
  std::string record = read(header_bytes, word_of(header));
  return header.ends_with(sha256(record)) ? std::optional(std::move(record)) : std::nullopt;
}

}  // namespace

ResultFile::ResultFile(OutputFile& file, const Results& results, RecordSizes sizes)
    : file_(file), sizes_(sizes) {
  const std::uint64_t room = 2 * (header_bytes + sizes.checkpoint);
  const std::filesystem::path draft =
      file.draft(estimate_bytes(results) + static_cast<double>(sizes.totals + room));
  try {
    lay_out(draft, results, header_bytes + sizes.totals);
    file.edit_draft();
  } catch (const std::runtime_error& error) {
    refuse("cannot write {}: {}", quote(file.name().string()), error.what());
  }
  find_datasets(h5::Reader(draft), results);
  file.claim(area_.first + room + footer_bytes);
  grow_area(room);
}

ResultFile::ResultFile(OutputFile& file, const StoredResult& partial, RecordSizes sizes)
    : file_(file), sizes_(sizes) {
  find_datasets(partial.reader(), partial.results());
}

ResultFile ResultFile::redrafted(const Results& results, const std::stop_token& stop) const {
  ResultFile draft(file_, results, sizes_);
  for (const PathDataset& dataset : path_datasets(results.plan)) {
    const Range all{offsets_.at(dataset.name),
                    dataset.rows() * dataset.paths.count * size_of(dataset.type)};
    constexpr std::uint64_t piece = 4 << 20;
    for (std::uint64_t done = 0; done < all.count; done += piece) {
      throw_if_stopped(stop);
      file_.copy_to_draft(all.overlap({all.first + done, piece}),
                          draft.offsets_.at(dataset.name) + done);
    }
  }
  return draft;
}

void ResultFile::find_datasets(const h5::Reader& reader, const Results& results) {
  const auto find = [&](const std::string& name, Type type, std::uint64_t size) {
    offsets_[name] = reader.offset(name, type, size);
  };
  for (const ArraySchema& schema : results.schema.arrays) {
    if (schema.axes[0] != schema.name) {
      find(schema.name, schema.is_count ? Type::int64 : Type::float64,
           results.arrays.at(schema.name).size());
    }
  }
  for (const PathDataset& dataset : all_datasets(results.plan)) {
    if (dataset.paths.count > 0) {
      find(dataset.name, dataset.type, dataset.rows() * dataset.paths.count);
    }
    path_datasets_.emplace(dataset.name, dataset);
  }
  if (results.plan.outputs.saves_state) {
    find("state_checksum", Type::uint64, 1);
  }
  if (reader.has(reasons_dataset)) {
    find(reasons_dataset, Type::uint8, failure_reason_bytes);
  }
  find("progress", Type::uint64, 2);
  find("resume/checkpoint", Type::uint64, 1);
  const std::uint64_t totals_room =
      std::max<std::uint64_t>(header_bytes, reader.shape("resume/totals").at(0));
  find("resume/totals", Type::uint8, totals_room);
  sizes_.totals = totals_room - header_bytes;
  paths_ = results.paths();
  find_area(reader.end());
}

// If the footer is not at the end, the user has added something behind the area, which then stays
// in the file as unused space. A new area starts at the end.
void ResultFile::find_area(std::uint64_t end) {
  const std::string footer = file_.read(end - footer_bytes, footer_bytes);
  const std::uint64_t first =
      footer.starts_with(area_mark) ? word_of(footer.substr(area_mark.size())) : end;
  area_ = first < end ? Range{first, end - first} : Range{end, 0};
  checkpoint_ = {};
}

void ResultFile::follow_changes_by_others() {
  const std::optional<std::uint64_t> end = h5::end_address(file_.read(0, h5::superblock_bytes));
  if (end && *end != area_.end()) {
    find_area(*end);
  }
}

void ResultFile::set_end_address(std::uint64_t end) const {
  if (const std::string superblock = file_.read(0, h5::superblock_bytes);
      h5::end_address(superblock)) {
    file_.write(0, h5::with_end_address(superblock, end));
  }
}

// HDF5 refuses a file that is shorter than its end address, so the footer reaches the disk first.
void ResultFile::grow_area(std::uint64_t bytes) {
  if (bytes + footer_bytes <= area_.count) {
    return;
  }
  file_.write(area_.first + bytes, std::string(area_mark) + bytes_of(area_.first));
  if (!file_.is_draft()) {
    file_.sync();
  }
  area_.count = bytes + footer_bytes;
  set_end_address(area_.end());
}

template <class Numbers>
void ResultFile::write_numbers(const std::string& dataset, const Numbers& values) const {
  file_.write(offsets_.at(dataset),
              {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()});
}

void ResultFile::write(const std::vector<DatasetSlice>& slices) const {
  for (const DatasetSlice& slice : slices) {
    const PathDataset& dataset = path_datasets_.at(slice.dataset);
    const std::uint64_t entry =
        slice.row * dataset.paths.count + (slice.first - dataset.paths.first);
    file_.write(offsets_.at(dataset.name) + entry * size_of(dataset.type), slice.bytes);
  }
}

void ResultFile::write_record(std::uint64_t offset, std::string_view record) const {
  file_.write(offset + header_bytes, record);
  file_.write(offset, bytes_of(record.size()) + sha256(record));
}

// The new record goes before or after the last, which stays whole until nothing points to it.
void ResultFile::save(std::string_view checkpoint, std::uint64_t paths_done) {
  follow_changes_by_others();
  const std::uint64_t bytes = header_bytes + checkpoint.size();
  const bool fits_before = checkpoint_.count == 0 || bytes <= checkpoint_.first;
  const Range place{fits_before ? 0 : std::max(header_bytes + sizes_.checkpoint, checkpoint_.end()),
                    bytes};
  grow_area(std::max(place.end(), checkpoint_.end()));
  write_record(area_.first + place.first, checkpoint);
  file_.sync();
  write_numbers("resume/checkpoint", std::array{area_.first + place.first});
  checkpoint_ = place;
  // The full count is recorded only after the statistics.
  write_numbers("progress", progress_record(std::min(paths_done, paths_ - 1)));
  file_.sync();
}

std::optional<std::string> ResultFile::last_checkpoint() {
  const std::uint64_t start = word_of(file_.read(offsets_.at("resume/checkpoint"), 8));
  if (start == 0) {
    return "";
  }
  std::optional<std::string> record = read_record(
      [&](std::uint64_t offset, std::uint64_t bytes) { return file_.read(start + offset, bytes); });
  if (record && start >= area_.first) {
    checkpoint_ = {start - area_.first, header_bytes + record->size()};
  }
  return record;
}

void ResultFile::finish(const Results& results, std::string_view totals) {
  for (const ArraySchema& schema : results.schema.arrays) {
    if (offsets_.contains(schema.name)) {
      const std::vector<double>& values = results.arrays.at(schema.name);
      if (schema.is_count) {
        write_numbers(schema.name, std::vector<std::int64_t>(values.begin(), values.end()));
      } else {
        write_numbers(schema.name, values);
      }
    }
  }
  if (results.plan.outputs.saves_state) {
    write_numbers("state_checksum", std::array{results.state_checksum});
  }
  if (offsets_.contains(reasons_dataset)) {
    write_numbers(reasons_dataset,
                  join(results.failure_reasons, "\n").substr(0, failure_reason_bytes));
  }
  if (totals.size() > sizes_.totals) {
    fail("the totals take {} bytes, and {} were set aside", totals.size(), sizes_.totals);
  }
  write_record(offsets_.at("resume/totals"), totals);
  file_.sync();
  write_numbers("progress", progress_record(paths_));
  write_numbers("resume/checkpoint", std::array{std::uint64_t{0}});
  follow_changes_by_others();
  set_end_address(area_.first);
  file_.publish(area_.first);
}

std::string read_totals(const StoredResult& stored) {
  const std::string dataset = "resume/totals";
  std::optional<std::string> record = read_record([&](std::uint64_t offset, std::uint64_t bytes) {
    return stored.reader().bytes(dataset, Type::uint8, {}, offset, bytes);
  });
  if (!record) {
    stored.reader().damaged(dataset);
  }
  return std::move(*record);
}

}  // namespace manypaths
