#include "input/cf_values.hpp"

#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/wide_vectors.hpp"

namespace manypaths {
namespace {

struct ValidRange {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool has_limit() const { return std::isfinite(least) || std::isfinite(most); }
};

class ValueDecoder {
 public:
  ValueDecoder(const StoredVariable& variable, const std::string& what)
      : variable_(variable), what_(what) {
    for (const auto& [name, number] :
         {std::pair("scale_factor", &scale_), std::pair("add_offset", &offset_)}) {
      if (const std::vector<double> given = numbers(name, 1); !given.empty()) {
        *number = given[0];
        is_packed_ = true;
        has_float_packing_ &= type_of(name).kind == 'f' && type_of(name).fits_a_float();
      }
    }
    const std::string is_unsigned = lower_case(variable.text("_Unsigned"));
    changes_sign_ = (variable.type.kind == 'i' && is_unsigned == "true") ||
                    (variable.type.kind == 'u' && is_unsigned == "false");
    find_marks();
    find_limits();
  }

  // Packed values take the type of their scale, as they do in xarray.
  [[nodiscard]] bool gives_floats() const {
    return variable_.unpacked_type ? variable_.unpacked_type->fits_a_float()
                                   : variable_.type.fits_a_float() && has_float_packing_;
  }

  // Each pass is made only if it is needed, and is simple enough to use vectors.
  template <class Number>
  void decode(std::span<Number> all) const {
    constexpr Number missing = std::numeric_limits<Number>::quiet_NaN();
    const auto change = [&](auto function) {
      with_wide_vectors([&] { std::ranges::transform(all, all.begin(), function); });
    };
    const auto keep_within = [&](const ValidRange& range) {
      if (range.has_limit()) {
        change([least = static_cast<Number>(range.least), most = static_cast<Number>(range.most)](
                   Number x) { return x < least || x > most ? missing : x; });
      }
    };
    if (variable_.unpacked_type && is_packed_) {
      change([&](Number x) { return was_missing(x) ? missing : x; });
    } else {
      if (changes_sign_) {
        change([&](Number x) { return static_cast<Number>(with_true_sign(x)); });
      }
      for (const double mark : marks_) {
        change([mark = static_cast<Number>(mark)](Number x) { return x == mark ? missing : x; });
      }
      keep_within(stored_range_);
      if (is_packed_) {
        change([scale = static_cast<Number>(scale_),
                offset = static_cast<Number>(offset_)](Number x) { return x * scale + offset; });
      }
    }
    keep_within(unpacked_range_);
  }

 private:
  [[nodiscard]] ElementType type_of(const char* name) const {
    return variable_.attributes.at(name).type;
  }

  // A count of 0 allows any.
  [[nodiscard]] std::vector<double> numbers(const char* name, std::size_t count = 0) const {
    const auto found = variable_.attributes.find(name);
    if (found == variable_.attributes.end()) {
      return {};
    }
    const StoredAttribute& attribute = found->second;
    if (!attribute.type.is_number() || (count > 0 && attribute.numbers.size() != count)) {
      refuse("the attribute {} of {} must be {}", name, what_,
             count == 2 ? "two numbers" : "a number");
    }
    return attribute.numbers;
  }

  [[nodiscard]] double integer_count() const {
    return std::ldexp(1, 8 * static_cast<int>(variable_.type.bytes));
  }

  [[nodiscard]] double with_true_sign(double x) const {
    return variable_.type.kind == 'i' ? (x < 0 ? x + integer_count() : x)
                                      : (x >= integer_count() / 2 ? x - integer_count() : x);
  }

  // An attribute's number, as the same number among the values reads.
  [[nodiscard]] double as_stored(double x) const {
    const bool is_float = variable_.type.kind == 'f' && variable_.type.bytes == 4;
    return is_float ? static_cast<float>(x) : changes_sign_ ? with_true_sign(x) : x;
  }

  // NetCDF puts a default where a value is masked or was never written. Bytes that are not packed
  // are codes or counts, which may well need all 256 values.
  void find_marks() {
    static const std::map<std::string, double> default_fills{
        {"i1", NC_FILL_BYTE},
        {"u1", NC_FILL_UBYTE},
        {"i2", NC_FILL_SHORT},
        {"u2", NC_FILL_USHORT},
        {"i4", NC_FILL_INT},
        {"u4", NC_FILL_UINT},
        {"i8", static_cast<double>(NC_FILL_INT64)},
        {"u8", static_cast<double>(NC_FILL_UINT64)},
        {"f4", NC_FILL_FLOAT},
        {"f8", NC_FILL_DOUBLE}};
    marks_ = numbers("_FillValue");
    const auto fill =
        default_fills.find(fmt::format("{}{}", variable_.type.kind, variable_.type.bytes));
    if (marks_.empty() && variable_.has_default_fill && !changes_sign_ &&
        fill != default_fills.end() && (variable_.type.bytes > 1 || is_packed_)) {
      marks_ = {fill->second};
    }
    std::ranges::copy(numbers("missing_value"), std::back_inserter(marks_));
    std::erase_if(marks_, [](double mark) { return std::isnan(mark); });
    std::ranges::transform(marks_, marks_.begin(), [&](double mark) { return as_stored(mark); });
  }

  // CF gives the limits of packed values as packed integers. Where they are floats, as in NCEP's
  // reanalyses, they are unpacked, unless no unpacked value could come near them.
  void find_limits() {
    for (const char* name : {"valid_min", "valid_max", "valid_range"}) {
      const std::string_view own = name;
      std::vector<double> limits = numbers(name, own == "valid_range" ? 2 : 1);
      if (limits.empty()) {
        continue;
      }
      const auto is_in_reach = [&](double limit) {
        return std::abs(limit - offset_) <= 4 * std::abs(scale_) * integer_count();
      };
      const bool is_unpacked = is_packed_ && variable_.type.is_integer() &&
                               type_of(name).kind == 'f' &&
                               std::ranges::all_of(limits, is_in_reach);
      ValidRange& range = is_unpacked ? unpacked_range_ : stored_range_;
      const double rounding = std::abs(scale_) / 2;
      if (own != "valid_max") {
        range.least = is_unpacked ? limits.front() - rounding : as_stored(limits.front());
      }
      if (own != "valid_min") {
        range.most = is_unpacked ? limits.back() + rounding : as_stored(limits.back());
      }
    }
  }

  // xarray unpacks values, but applies neither the valid range nor the default fill. Unpacking
  // has rounded a large mark.
  [[nodiscard]] bool was_missing(double unpacked) const {
    const double exact = (unpacked - offset_) / scale_;
    const double stored = variable_.type.is_integer() ? std::round(exact) : as_stored(exact);
    const auto is_near = [&](double mark) {
      return std::abs(stored - mark) <= 1e-6 * std::abs(mark);
    };
    return stored < stored_range_.least || stored > stored_range_.most ||
           std::ranges::any_of(marks_, is_near);
  }

  const StoredVariable& variable_;
  const std::string& what_;
  double scale_ = 1;
  double offset_ = 0;
  bool is_packed_ = false;
  bool has_float_packing_ = true;
  bool changes_sign_ = false;  // for a format that lacks signed or unsigned integers
  std::vector<double> marks_;  // of missing values
  ValidRange stored_range_;
  ValidRange unpacked_range_;
};

}  // namespace

InputTable decode_values(const StoredVariable& variable, const std::string& what) {
  if (!variable.type.is_number()) {
    refuse("{} does not hold real numbers; save it with a float or integer type", what);
  }
  const ValueDecoder decoder(variable, what);
  const TableValues values(variable.shape, decoder.gives_floats(), what);
  variable.read_numbers(values);
  values.visit([&](auto all) { decoder.decode(all); });
  std::vector<std::vector<double>> nodes;
  for (const std::size_t length : variable.shape) {
    std::vector<double>& counting = nodes.emplace_back(length);
    std::iota(counting.begin(), counting.end(), 0);
  }
  if (variable.is_column_major) {
    std::ranges::reverse(nodes);
  }
  InputTable table(std::move(nodes), values);
  if (variable.is_column_major) {
    std::ranges::reverse(table.axes);
  }
  return table;
}

std::vector<double> decode_nodes(StoredVariable coordinate, const std::string& what) {
  std::erase_if(coordinate.attributes,
                [](const auto& attribute) { return attribute.first.starts_with("valid_"); });
  return decode_values(coordinate, what).in_order();
}

}  // namespace manypaths
