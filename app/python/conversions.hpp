// The engine's values as Python's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "core/diagnostic.hpp"
#include "store/hdf5_handle.hpp"

namespace manypaths::python {

namespace nb = nanobind;

using Shape = std::vector<std::size_t>;

template <class Item>
using GivenArray = nb::ndarray<const Item, nb::c_contig, nb::device::cpu>;

template <class Item>
std::vector<Item> to_vector(const GivenArray<Item>& array) {
  return {array.data(), array.data() + array.size()};
}

inline std::size_t bytes_of(h5::Type type, const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), h5::size_of(type), std::multiplies());
}

// Bytes that are not UTF-8, as in a file's name or a compiler's message, become escapes.
nb::str to_str(std::string_view text);
nb::list to_list(const std::vector<std::string>& texts);

// Each as its code, level, message and subjects.
nb::list to_list(const Diagnostics& diagnostics);

// A Python object that keeps the memory alive.
nb::capsule owner_of(std::shared_ptr<void> memory);

// A NumPy array over the memory, without a copy.
nb::object to_array(const std::shared_ptr<void>& memory, h5::Type type, const Shape& shape);

template <class Item>
nb::object to_array(std::vector<Item> items, h5::Type type, const Shape& shape) {
  const auto kept = std::make_shared<std::vector<Item>>(std::move(items));
  return to_array({kept, kept->data()}, type, shape);
}

}  // namespace manypaths::python
