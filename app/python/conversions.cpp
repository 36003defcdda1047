#include "python/conversions.hpp"
#include "python/keywords.hpp"

namespace manypaths::python {
namespace {

nb::dlpack::dtype dtype_of(h5::Type type) {
  switch (type) {
    case h5::Type::int8:
      return nb::dtype<std::int8_t>();
    case h5::Type::uint8:
      return nb::dtype<std::uint8_t>();
    case h5::Type::int64:
      return nb::dtype<std::int64_t>();
    case h5::Type::uint64:
      return nb::dtype<std::uint64_t>();
    case h5::Type::float64:
      break;
  }
  return nb::dtype<double>();
}

}  // namespace

nb::str to_str(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (decoded == nullptr) {
    throw nb::python_error();
  }
  return nb::steal<nb::str>(decoded);
}

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) {
    list.append(to_str(text));
  }
  return list;
}

nb::list to_list(const Diagnostics& diagnostics) {
  nb::list list;
  for (const Diagnostic& one : diagnostics) {
    list.append(nb::make_tuple(to_str(one.code), one.level(), to_str(with_keywords(one.message)),
                               to_list(one.subjects)));
  }
  return list;
}

nb::capsule owner_of(std::shared_ptr<void> memory) {
  return {new std::shared_ptr<void>(std::move(memory)),
          [](void* kept) noexcept { delete static_cast<std::shared_ptr<void>*>(kept); }};
}

nb::object to_array(const std::shared_ptr<void>& memory, h5::Type type, const Shape& shape) {
  return nb::ndarray<nb::numpy>(memory.get(), shape.size(), shape.data(), owner_of(memory), nullptr,
                                dtype_of(type))
      .cast();
}

}  // namespace manypaths::python
