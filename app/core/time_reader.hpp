// Reads the times of one option or column, and tells the user what it has converted.
#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/times.hpp"

namespace manypaths {

// The unit of time that a column's header names, as in "week" or "tenor (days)"; empty if none.
std::string time_unit_in(const std::string& header);

class TimeReader {
 public:
  // `source` starts the note. Plain numbers are in any unit that the header names, provided that
  // the model declares its own.
  TimeReader(TimeScale scale, std::string source, const std::string& header = "");

  // `place` names the value in an error.
  double from_text(std::string_view text, std::string_view place);
  double from_number(double number, std::string_view place);

  // Whether plain numbers are in another unit than the model's.
  [[nodiscard]] bool rescales() const { return !number_unit_.empty(); }

  // Whether those numbers, as they were written, look like years or dates.
  [[nodiscard]] bool has_read_dates_as_numbers() const {
    return number_scale_.could_be_dates(numbers_);
  }

  // Adds a note that lists the conversions, if there were any.
  void report(Diagnostics& notes) const;

 private:
  TimeScale scale_;
  std::string source_;
  std::string number_unit_;
  TimeScale number_scale_;       // in that unit
  std::vector<double> numbers_;  // that were in it
  std::vector<std::string> first_conversions_;
  std::size_t conversions_ = 0;
};

// The value of an option, with a note of any conversion.
double read_time(const std::string& text, const std::string& option, const TimeScale& scale,
                 Diagnostics& notes);

}  // namespace manypaths
