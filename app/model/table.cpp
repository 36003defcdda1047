#include "model/table.hpp"

#include <fmt/ranges.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "core/wide_vectors.hpp"

namespace manypaths {
namespace {

constexpr double max_table_values = 0x1p36;
constexpr std::size_t max_axis_nodes = 1 << 28;

template <class Number>
void survey_block(std::span<Number> block, InputTable& table) {
  constexpr Number infinity = std::numeric_limits<Number>::infinity();
  Number least = infinity;
  Number most = -infinity;
  std::uint32_t missing = 0;
  const Number* values = block.data();
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : missing)
  for (std::size_t i = 0; i < block.size(); ++i) {
    const bool is_finite = values[i] * 0 == 0;
    const Number low = is_finite ? values[i] : infinity;
    const Number high = is_finite ? values[i] : -infinity;
    least = low < least ? low : least;
    most = high > most ? high : most;
    missing += is_finite ? 0 : 1;
  }
  table.least = std::min<double>(table.least, least + Number{0});
  table.most = std::max<double>(table.most, most + Number{0});
  table.missing += missing;
}

template <class Number>
void append_values(const Number* values, std::span<const InputTable::Axis> axes,
                   std::vector<double>& all) {
  if (axes.empty()) {
    all.push_back(*values);
    return;
  }
  for (std::int64_t node = 0; node < std::ssize(axes[0].nodes); ++node) {
    append_values(values + node * axes[0].stride, axes.subspan(1), all);
  }
}

// Puts the values along an axis in the order of their nodes, which are finite.
void sort_along(InputTable& table, std::size_t axis, std::vector<double>& nodes) {
  const std::size_t count = nodes.size();
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t node) { return nodes[node]; });
  std::ranges::sort(nodes);
  std::vector<std::size_t> shape(table.axes.size());
  std::ranges::transform(table.axes, shape.begin(), [](auto& own) { return own.nodes.size(); });
  const TableValues sorted(shape, table.values.is_float(), "the table");
  const std::int64_t stride = table.axes[axis].stride;
  const auto place = [&](std::size_t node) { return stride > 0 ? node : count - 1 - node; };
  const std::size_t run = std::abs(stride) * sorted.value_bytes();
  for (std::size_t block = 0; block < sorted.bytes().size(); block += count * run) {
    for (std::size_t node = 0; node < count; ++node) {
      std::copy_n(&table.values.bytes()[block + place(order[node]) * run], run,
                  static_cast<std::byte*>(sorted.data()) + block + place(node) * run);
    }
  }
  table.values = sorted;
}

}  // namespace

TableValues::TableValues(std::vector<double> values) : size_(values.size()) {
  const auto kept = std::make_shared<std::vector<double>>(std::move(values));
  data_ = {kept, kept->data()};
}

TableValues::TableValues(std::span<const std::size_t> shape, bool is_float, const std::string& what)
    : is_float_(is_float) {
  double count = 1;
  for (const std::size_t length : shape) {
    count *= static_cast<double>(length);
    if (length == 0 || length > max_axis_nodes) {
      refuse("{} has the shape {}, and an axis takes 1 to 2^28 nodes", what,
             fmt::join(shape, " x "));
    }
  }
  const double wanted = count * static_cast<double>(value_bytes());
  const double room = wanted < 1e7 ? wanted : 0.9 * static_cast<double>(available_memory(1));
  if (count > max_table_values || wanted > room) {
    refuse(
        "{} has {} values of {} bytes, which take {}, and there is room for {}; take a part of it",
        what, fmt::join(shape, " x "), value_bytes(), byte_size(wanted),
        byte_size(std::min(room, max_table_values * static_cast<double>(value_bytes()))));
  }
  size_ = static_cast<std::size_t>(count);
  // Large pages are quicker to fill, and to read at random.
  const std::size_t page = wanted < 1e7 ? 64 : 2 << 20;
  const std::size_t length = divide_up(size_ * value_bytes(), page) * page;
  data_ = {std::aligned_alloc(page, length), std::free};
  if (!data_) {
    throw std::bad_alloc();
  }
  if (page > 64) {
    madvise(data(), length, MADV_HUGEPAGE);
  }
}

InputTable::InputTable(std::vector<std::vector<double>> nodes, TableValues given)
    : axes(nodes.size()), values(std::move(given)) {
  std::int64_t stride = 1;
  for (std::size_t i = axes.size(); i-- > 0;) {
    axes[i].stride = stride;
    stride *= std::ssize(nodes[i]);
    if (std::ranges::is_sorted(nodes[i], std::greater())) {
      set_nodes(i, std::move(nodes[i]));
    } else {
      axes[i].nodes = std::move(nodes[i]);
    }
  }
}

void InputTable::set_nodes(std::size_t axis, std::vector<double> nodes) {
  if (!std::ranges::is_sorted(nodes) && !std::ranges::is_sorted(nodes, std::greater())) {
    sort_along(*this, axis, nodes);
  } else if (nodes.size() > 1 && nodes.front() > nodes.back()) {
    std::ranges::reverse(nodes);
    origin += (std::ssize(nodes) - 1) * axes[axis].stride;
    axes[axis].stride *= -1;
  }
  axes[axis].nodes = std::move(nodes);
}

// One pass, a block at a time, so that the hash finds each block in the cache.
void InputTable::survey() {
  const bool is_hashed = size() > (source.empty() ? max_copied_values : max_copied_from_file);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  least = std::numeric_limits<double>::infinity();
  most = -least;
  missing = 0;
  values.visit([&](auto all) {
    constexpr std::size_t block_values = 16384;
    for (std::size_t first = 0; first < all.size(); first += block_values) {
      const auto block = all.subspan(first, std::min(block_values, all.size() - first));
      with_wide_vectors([&] { survey_block(block, *this); });
      XXH3_128bits_update(&state, block.data(), is_hashed ? block.size_bytes() : 0);
    }
  });
  for (const Axis& axis : axes) {
    XXH3_128bits_update(&state, axis.nodes.data(), axis.nodes.size() * sizeof(double));
    XXH3_128bits_update(&state, &axis.stride, sizeof axis.stride);
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(&state);
  hash = is_hashed ? fmt::format("{:016x}{:016x}", digest.high64, digest.low64) : "";
}

InputTable InputTable::moved(double share) const {
  std::vector<double> raised;
  values.visit([&](const auto own) { raised.assign(own.begin(), own.end()); });
  const double largest = least == 0 && most == 0 ? 1 : std::max(-least, most);
  double pace = 0;
  for (double& value : raised) {
    pace = std::fmod(pace + std::numbers::phi, 1);
    value += share * (1 - pace / 2) * (value == 0 ? largest : std::abs(value));
  }
  InputTable table = *this;
  table.values = TableValues(std::move(raised));
  return table;
}

std::uint64_t InputTable::size() const {
  std::uint64_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.nodes.size();
  }
  return count;
}

InputTable InputTable::shifted(Range nodes, double amount) const {
  std::vector<double> all = in_order();
  for (double& value : std::span(all).subspan(nodes.first, nodes.count)) {
    value += amount;
  }
  InputTable table = *this;
  table.values = TableValues(std::move(all));
  table.origin = 0;
  std::int64_t stride = 1;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    table.axes[axis].stride = std::exchange(stride, stride * std::ssize(axes[axis].nodes));
  }
  return table;
}

std::vector<double> InputTable::in_order() const {
  std::vector<double> all;
  all.reserve(size());
  values.visit([&](auto stored) { append_values(stored.data() + origin, axes, all); });
  return all;
}

std::vector<double> InputTable::slice(std::size_t axis, std::size_t node) const {
  InputTable part = *this;
  part.origin += static_cast<std::int64_t>(node) * axes[axis].stride;
  part.axes[axis].nodes.resize(1);
  return part.in_order();
}

}  // namespace manypaths
