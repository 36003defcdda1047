#include "input/coordinates.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "core/errors.hpp"
#include "input/cf_times.hpp"
#include "input/csv_layout.hpp"
#include "input/table_columns.hpp"

namespace manypaths {
namespace {

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// "time", "lat" or "lon" if a coordinate's attributes say so, by chapter 4 of the CF conventions.
std::string declared_quantity(const StoredVariable& coordinate) {
  const std::string standard = coordinate.text("standard_name");
  const std::string units = coordinate.text("units");
  const std::string axis = lower_case(coordinate.text("axis"));
  const bool may_be_angle = standard.empty() && is_one_of(units, " degree degrees");
  if (standard == "time" || axis == "t" || holds_dates(coordinate)) {
    return "time";
  }
  if (standard == "latitude" || (axis == "y" && may_be_angle) ||
      is_one_of(units, "degrees_north degree_north degree_n degrees_n degreen degreesn")) {
    return "lat";
  }
  if (standard == "longitude" || (axis == "x" && may_be_angle) ||
      is_one_of(units, "degrees_east degree_east degree_e degrees_e degreee degreese")) {
    return "lon";
  }
  return "";
}

bool is_geographic(const std::string& axis) {
  return is_same_axis(axis, "lat") || is_same_axis(axis, "lon");
}

// How sure it is that a variable stands for an axis, from least to most.
enum class Likeness : std::uint8_t { none, hinted, standard_name, same_name, exact_name };

Likeness likeness_of(const StoredVariable& other, const std::string& axis) {
  const std::string standard = other.text("standard_name");
  if (is_geographic(axis) &&
      (standard.starts_with("grid_") || standard.starts_with("projection_"))) {
    return Likeness::none;
  }
  if (is_time_axis(axis) && standard == "forecast_reference_time") {
    return Likeness::hinted;  // which yields to the time for which the forecast is valid
  }
  if (is_same_axis(other.own_name(), axis)) {
    return other.own_name() == axis ? Likeness::exact_name : Likeness::same_name;
  }
  if (is_same_axis(standard, axis)) {
    return Likeness::standard_name;
  }
  const std::string quantity = declared_quantity(other);
  const std::string letter = other.text("axis");
  const bool is_hinted =
      is_same_axis(quantity, axis) || is_same_axis(letter, axis) ||
      (is_time_axis(axis) && (quantity == "time" || is_time_axis(other.own_name()))) ||
      (axis == "depth" && letter == "Z" && standard.empty());
  return is_hinted ? Likeness::hinted : Likeness::none;
}

class AxisMatcher {
 public:
  AxisMatcher(const VariableSet& set, const StoredVariable& variable,
              const std::vector<std::string>& axes)
      : set_(set), variable_(variable), axes_(axes), matches_(axes.size()) {}

  std::vector<AxisMatch> match(const std::vector<std::string>& chosen) {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const StoredVariable* coordinate =
          chosen.empty() ? find_coordinate(axes_[axis]) : &chosen_coordinate(chosen[axis]);
      if (coordinate != nullptr) {
        matches_[axis] = {coordinate, place_of(*coordinate, axis, !chosen.empty())};
      }
    }
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (matches_[axis].coordinate == nullptr) {
        matches_[axis] = match_left_over(axis);
      }
    }
    for (std::size_t place = 0; place < variable_.shape.size(); ++place) {
      if (uses_of(place) > 1 || (uses_of(place) == 0 && variable_.shape[place] != 1)) {
        refuse_mismatch(uses_of(place) > 1 ? "they do not pair off"
                                           : "they do not pair off, unless one level of " +
                                                 dimension_name(place) + " is saved by itself");
      }
    }
    return matches_;
  }

 private:
  [[nodiscard]] std::string dimension_name(std::size_t place) const {
    const std::vector<std::string>& names = variable_.dimensions[place];
    return names.empty() ? "unnamed" : printable(last_part(names[0]));
  }

  [[nodiscard]] std::ptrdiff_t uses_of(std::size_t place) const {
    return std::ranges::count_if(matches_, [&](const AxisMatch& match) {
      return match.coordinate != nullptr && match.dimension == place;
    });
  }

  [[noreturn]] void refuse_mismatch(const std::string& cause) const {
    std::vector<std::string> dimensions;
    dimensions.reserve(variable_.shape.size());
    for (const std::size_t length : variable_.shape) {
      dimensions.push_back(fmt::format("{} ({})", dimension_name(dimensions.size()), length));
    }
    const std::string remedy =
        set_.is_file
            ? fmt::format("name a coordinate for each axis, in the table's order, as FILE:{},{}",
                          join(std::vector<std::string>(axes_.size(), "NAME"), ","),
                          printable(variable_.name))
            : "give the dimensions coordinates, and rename them to the model's axes";
    refuse("{} has the dimensions {}, and the model's table has the axes {}, but {}; {}{}",
           set_.describe(variable_), join(dimensions), join(axes_), cause, remedy,
           set_.unreadable_remark());
  }

  // A coordinate lies in the variable's group or one above, unless it is attached as a scale.
  [[nodiscard]] bool is_in_sight(const StoredVariable& other) const {
    const auto has_scale = [&](const std::vector<std::string>& names) {
      return std::ranges::count(names, "/" + other.name) > 0;
    };
    return &other != &variable_ && (variable_.name.starts_with(other.group_name()) ||
                                    std::ranges::any_of(variable_.dimensions, has_scale));
  }

  // The dimensions that a coordinate may run along. Without names, only the lengths can tell.
  [[nodiscard]] std::vector<std::size_t> places_of(const StoredVariable& coordinate) const {
    const auto is_its_own = [&](const std::string& name) {
      return name == "/" + coordinate.name ||
             std::ranges::count(coordinate.dimensions[0], name) > 0 ||
             is_same_axis(name, coordinate.own_name());
    };
    std::vector<std::size_t> unnamed;
    for (std::size_t place = 0; place < variable_.shape.size(); ++place) {
      if (coordinate.shape == std::vector{variable_.shape[place]}) {
        if (std::ranges::any_of(variable_.dimensions[place], is_its_own)) {
          return {place};
        }
        if (variable_.dimensions[place].empty()) {
          unnamed.push_back(place);
        }
      }
    }
    return unnamed;
  }

  // The best likeness wins, and then a dimension's own coordinate, and then the nearest group.
  [[nodiscard]] const StoredVariable* find_coordinate(const std::string& axis) const {
    std::vector<const StoredVariable*> best;
    std::tuple best_fit{Likeness::none, false, std::size_t{0}};
    for (const StoredVariable& other : set_.variables) {
      const std::vector<std::size_t> places = places_of(other);
      if (places.empty() || !is_in_sight(other)) {
        continue;
      }
      const auto is_label = [&](const std::string& name) { return is_same_axis(name, axis); };
      Likeness likeness = likeness_of(other, axis);
      if (likeness == Likeness::none && other.is_coordinate() &&
          other.text("standard_name").empty() &&
          std::ranges::any_of(variable_.dimensions[places[0]], is_label)) {
        likeness = Likeness::hinted;
      }
      const std::tuple fit{likeness, other.is_coordinate(), other.group_name().size()};
      if (likeness != Likeness::none && fit >= best_fit) {
        best.resize(fit > best_fit ? 0 : best.size());
        best.push_back(&other);
        best_fit = fit;
      }
    }
    if (std::get<0>(best_fit) < Likeness::standard_name) {
      refuse_if_curvilinear(axis);
    }
    if (best.size() > 1) {
      refuse_mismatch(fmt::format("both {} and {} could stand for {}", quote(best[0]->name),
                                  quote(best[1]->name), axis));
    }
    return best.empty() ? nullptr : best[0];
  }

  void refuse_if_curvilinear(const std::string& axis) const {
    for (const StoredVariable& other : set_.variables) {
      const bool is_rotated = other.text("standard_name").starts_with("grid_l");
      const bool is_curved = std::ssize(other.shape) - std::ranges::count(other.shape, 1) > 1 &&
                             likeness_of(other, axis) != Likeness::none;
      if (is_geographic(axis) && is_in_sight(other) && (is_rotated || is_curved)) {
        refuse_curvilinear(other);
      }
    }
  }

  [[noreturn]] void refuse_curvilinear(const StoredVariable& coordinate) const {
    refuse(
        "{} lies on a curvilinear or rotated grid, as its coordinate {} shows, and a table needs "
        "one list of nodes for each axis; regrid it first, as with 'cdo remapbil' or xESMF",
        set_.describe(variable_), quote(coordinate.name));
  }

  // A name without a group is looked for in the variable's own first.
  [[nodiscard]] const StoredVariable& chosen_coordinate(const std::string& name) const {
    const StoredVariable* nearest = nullptr;
    for (const StoredVariable& other : set_.variables) {
      if (is_same_axis(other.own_name(), name) && is_in_sight(other) &&
          (nearest == nullptr ||
           std::pair(other.own_name() == name, other.group_name().size()) >
               std::pair(nearest->own_name() == name, nearest->group_name().size()))) {
        nearest = &other;
      }
    }
    const StoredVariable& coordinate = nearest != nullptr ? *nearest : set_.find(name);
    if (coordinate.shape.size() > 1) {
      refuse_curvilinear(coordinate);
    }
    return coordinate;
  }

  // A user who names the coordinates also vouches for the order of unnamed dimensions.
  [[nodiscard]] std::size_t place_of(const StoredVariable& coordinate, std::size_t axis,
                                     bool is_chosen) const {
    std::vector<std::size_t> places = places_of(coordinate);
    if (is_chosen && variable_.shape.size() == axes_.size() &&
        std::ranges::count(places, axis) > 0) {
      return axis;
    }
    if (places.size() > 1) {
      std::erase_if(places, [&](std::size_t place) { return uses_of(place) > 0; });
    }
    if (places.empty()) {
      refuse_mismatch(quote(coordinate.name) + " runs along none of them");
    }
    if (places.size() > 1 && coordinate.shape[0] > 1 && !is_chosen) {
      refuse_mismatch(quote(coordinate.name) +
                      " could run along several; if they are in the table's order");
    }
    return places[0];
  }

  // For an axis that no coordinate is known to stand for. A curve's coordinate may have any name.
  // In a program's array, so may one of a surface's two, and unnamed ones are in the model's order.
  [[nodiscard]] AxisMatch match_left_over(std::size_t axis) const {
    std::vector<std::size_t> left;
    bool are_unnamed = true;
    for (std::size_t place = 0; place < variable_.shape.size(); ++place) {
      if (uses_of(place) == 0 &&
          (variable_.shape[place] > 1 || variable_.shape.size() == axes_.size())) {
        left.push_back(place);
        are_unnamed &= dimension_name(place) == unnamed_dimension(place);
      }
    }
    const bool is_only_choice = left.size() == 1 && axes_.size() <= (set_.is_file ? 1U : 2U);
    for (const StoredVariable& other : set_.variables) {
      if (!left.empty() && other.is_coordinate() && is_in_sight(other) &&
          places_of(other) == std::vector{left[0]} &&
          (are_unnamed || (is_only_choice && !contradicts(other, axes_[axis])))) {
        return {&other, left[0]};
      }
    }
    for (const StoredVariable& other : set_.variables) {
      if (other.shape.size() == 1 && is_in_sight(other) &&
          is_same_axis(other.own_name(), axes_[axis])) {
        refuse_mismatch(fmt::format("{}, with {}, runs along none of them", quote(other.name),
                                    counted(other.shape[0], "node")));
      }
    }
    refuse_mismatch("there is no coordinate " + quote(axes_[axis]) + " along any of them");
  }

  // Whether one of them is known for a time, a latitude or a longitude, and the other for another.
  static bool contradicts(const StoredVariable& coordinate, const std::string& axis) {
    return (is_time_axis(axis) || is_geographic(axis)) &&
           (!declared_quantity(coordinate).empty() || is_geographic(coordinate.own_name()) ||
            is_time_axis(coordinate.own_name()));
  }

  const VariableSet& set_;
  const StoredVariable& variable_;
  const std::vector<std::string>& axes_;
  std::vector<AxisMatch> matches_;
};

}  // namespace

std::vector<AxisMatch> match_axes(const VariableSet& set, const StoredVariable& variable,
                                  const std::vector<std::string>& axes,
                                  const std::vector<std::string>& chosen) {
  return AxisMatcher(set, variable, axes).match(chosen);
}

}  // namespace manypaths
