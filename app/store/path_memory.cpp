#include "store/path_memory.hpp"

#include "core/errors.hpp"
#include "core/limits.hpp"

namespace manypaths {

void PathMemory::lay_out(const Plan& plan) {
  datasets.clear();
  const auto bytes_of = [](const PathDataset& dataset) {
    return static_cast<double>(dataset.rows() * size_of(dataset.type)) *
           static_cast<double>(dataset.paths.count);
  };
  double bytes = 0;
  for (const PathDataset& dataset : path_datasets(plan)) {
    bytes += bytes_of(dataset);
  }
  // The caller needs room to convert them.
  if (bytes > 1e7 && bytes > static_cast<double>(available_memory(0)) / 3) {
    refuse(
        "the paths' arrays would take {}, over a third of the free memory; write a file, or use "
        "--no-paths or --outputs",
        byte_size(bytes));
  }
  for (const PathDataset& dataset : path_datasets(plan)) {
    datasets[dataset.name] = {dataset,
                              std::vector<char>(static_cast<std::size_t>(bytes_of(dataset)))};
  }
}

void PathMemory::lay_out_records(const Plan& plan) {
  for (const PathDataset& dataset : all_datasets(plan)) {
    if (!datasets.contains(dataset.name)) {
      datasets[dataset.name] = {dataset,
                                std::vector<char>(dataset.paths.count * size_of(dataset.type))};
    }
  }
}

void PathMemory::write(const std::vector<DatasetSlice>& slices) {
  for (const DatasetSlice& slice : slices) {
    auto& [layout, bytes] = datasets.at(slice.dataset);
    const std::uint64_t first = slice.row * layout.paths.count + (slice.first - layout.paths.first);
    std::ranges::copy(slice.bytes, bytes.data() + first * size_of(layout.type));
  }
}

}  // namespace manypaths
