#include "input/units.hpp"

#include <udunits2.h>

#include <clocale>
#include <memory>
#include <mutex>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"

namespace manypaths {
namespace {

using UnitHandle = std::unique_ptr<ut_unit, decltype(&ut_free)>;
using ConverterHandle = std::unique_ptr<cv_converter, decltype(&cv_free)>;

// Code that calls UDUNITS holds one of these. The library serves one thread at a time, prints its
// errors, and reads numbers by the locale, which a Python program may have set.
class UnitLibrary {
 public:
  UnitLibrary()
      : held_(one_at_a_time()),
        printer_(ut_set_error_message_handler(ut_ignore)),
        locale_(uselocale(plain_locale())) {}
  UnitLibrary(const UnitLibrary&) = delete;
  UnitLibrary& operator=(const UnitLibrary&) = delete;
  ~UnitLibrary() {
    uselocale(locale_);
    ut_set_error_message_handler(printer_);
  }

  // Returns null if the units are unknown. The database is the installation's own copy, so that
  // every machine converts alike.
  [[nodiscard]] UnitHandle parse(const std::string& units) const {
    static const ut_system* const system = [] {
      const auto file = installation_folder() / "share/manypaths/udunits/udunits2.xml";
      const ut_system* read = ut_read_xml(file.c_str());
      if (read == nullptr) {
        fail("cannot read the database of units, {}; install manypaths again",
             quote(file.string()));
      }
      return read;
    }();
    return {ut_parse(system, units.c_str(), UT_UTF8), ut_free};
  }

  // The units of a difference between two values, which have no origin.
  [[nodiscard]] UnitHandle parse_difference(const std::string& units) const {
    return {ut_multiply(parse(units).get(), parse("1").get()), ut_free};
  }

  [[nodiscard]] ConverterHandle converter(const std::string& from, const std::string& to) const {
    return {ut_get_converter(parse(from).get(), parse(to).get()), cv_free};
  }

 private:
  static std::mutex& one_at_a_time() {
    static std::mutex mutex;
    return mutex;
  }
  static locale_t plain_locale() {
    static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    return plain;
  }

  std::scoped_lock<std::mutex> held_;
  ut_error_message_handler printer_;
  locale_t locale_;
};

double convert_one(double value, const UnitHandle& from, const UnitHandle& to) {
  const ConverterHandle converter(ut_get_converter(from.get(), to.get()), cv_free);
  return cv_convert_double(converter.get(), value);
}

// On Arm, UDUNITS is built to fuse a product and a sum. So it is asked only for conversions that
// need just one of the two, and the rest is worked out here.
template <class Number>
bool convert_linearly(std::span<Number> values, const std::string& from, const std::string& to) {
  const UnitLibrary library;
  const UnitHandle given = library.parse(from);
  const UnitHandle wanted = library.parse(to);
  if (ut_compare(given.get(), wanted.get()) == 0) {
    return false;
  }
  const UnitHandle difference = library.parse_difference(to);
  const double slope = convert_one(1, library.parse_difference(from), difference);
  // A time since a date cannot be converted to a duration.
  const double intercept =
      ut_are_convertible(given.get(), difference.get()) != 0
          ? convert_one(0, given, difference) + convert_one(0, difference, wanted)
          : convert_one(0, given, wanted);
  for (Number& value : values) {
    value = static_cast<Number>(slope * value + intercept);
  }
  return true;
}

}  // namespace

bool is_known_unit(const std::string& units) { return UnitLibrary().parse(units) != nullptr; }

// UDUNITS would also convert a unit to its reciprocal, such as s/m to m/s.
bool are_convertible(const std::string& from, const std::string& to) {
  const UnitLibrary library;
  if (!library.converter(from, to)) {
    return false;
  }
  const UnitHandle ratio(ut_divide(library.parse(from).get(), library.parse(to).get()), ut_free);
  return ratio && ut_is_dimensionless(ratio.get()) != 0;
}

bool convert_units(std::span<double> values, const std::string& from, const std::string& to) {
  return convert_linearly(values, from, to);
}

bool convert_units(std::span<float> values, const std::string& from, const std::string& to) {
  return convert_linearly(values, from, to);
}

// UDUNITS counts from 2001, so that a fraction of a second keeps its digits on that day.
std::optional<double> seconds_after_midnight(const std::string& clock) {
  const UnitLibrary library;
  const ConverterHandle converter =
      library.converter("s since 2001-01-01 " + clock, "s since 2001-01-01");
  return converter ? std::optional(cv_convert_double(converter.get(), 0)) : std::nullopt;
}

std::optional<double> standard_calendar_days(int year, int month, int day) {
  const UnitLibrary library;
  const double seconds = ut_encode_date(year, month, day);
  struct {
    int year, month, day, hour, minute;
    double second, resolution;
  } back{};
  ut_decode_time(seconds, &back.year, &back.month, &back.day, &back.hour, &back.minute,
                 &back.second, &back.resolution);
  if (back.year != year || back.month != month || back.day != day) {
    return std::nullopt;
  }
  return (seconds - ut_encode_date(1970, 1, 1)) / 86400;
}

}  // namespace manypaths
