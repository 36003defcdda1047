#include "model/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "model/parameter_table.hpp"

namespace manypaths {
namespace {

constexpr std::int64_t unset_length = 0;

// Room for a correlation matrix that was computed in single precision, or printed with 7 digits.
constexpr double correlation_rounding = 1e-6;
// mp::cholesky takes this much asymmetry, so it is left as given.
constexpr double harmless_asymmetry = 1e-11;

// Resolves one parameter.
class Resolver {
 public:
  Resolver(const Plugin& plugin, std::size_t index, const ParameterValue* setting,
           Parameters& result)
      : plugin_(plugin),
        axes_(plugin.axes()),
        field_(plugin.parameters()[index]),
        rule_(plugin.table().parameters[index]),
        setting_(setting),
        result_(result),
        label_(setting != nullptr ? setting->origin + ": " : "the default of ") {
    if (setting == nullptr) {
      values_.assign(rule_.defaults, rule_.defaults + rule_.default_count);
      return;
    }
    for (const std::vector<double>& row : setting->rows) {
      if (row.size() != setting->rows[0].size()) {
        refuse("{}the rows of {} differ in length", label_, field_.name);
      }
      values_.insert(values_.end(), row.begin(), row.end());
    }
  }

  void resolve() {
    set_new_axes();
    const auto [rows, columns] = field_.shape(result_.lengths);
    fill(rows, columns);
    if ((rule_.rules & MP_RULE_CORRELATION) != 0) {
      check_correlation(rows);
    }
    const std::vector<std::size_t> places = offsets_in_use(field_, result_.lengths);
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (!obeys(values_[i], rule_)) {
        const std::string rule = describe_rule(rule_);
        refuse("{}{} is {}, but must be {}", label_,
               filled_ ? field_.name : elements(field_, result_.lengths)[i].name, values_[i],
               rule.empty() ? "finite" : rule);
      }
      result_.values[places[i]] = values_[i];
    }
  }

 private:
  [[nodiscard]] std::size_t rows_given() const {
    return setting_ != nullptr ? setting_->rows.size() : 1;
  }

  // One value means a length of 1 where the axis allows that, and otherwise fills all of it.
  [[nodiscard]] std::size_t implied_length(std::size_t dimension, const mp_axis& axis) const {
    const bool fills =
        values_.size() == 1 && (setting_ == nullptr ? (rule_.rules & MP_RULE_ONE_ELEMENT) == 0
                                                    : axis.min_length > 1 && !setting_->is_list);
    if (values_.empty() || fills) {
      return axis.max_length;
    }
    if (field_.rank == 1) {
      return values_.size();
    }
    if (rows_given() > 1) {
      return dimension == 0 ? rows_given() : values_.size() / rows_given();
    }
    if (field_.axes[0] == field_.axes[1]) {
      return std::lround(std::sqrt(values_.size()));
    }
    const std::size_t across =
        std::max<std::size_t>(1, field_.shape(result_.lengths)[1 - dimension]);
    return values_.size() == 1 && across > 1 ? axis.max_length : values_.size() / across;
  }

  void set_new_axes() {
    for (std::size_t d = 0; d < field_.rank; ++d) {
      const int index = field_.axes[d];
      if (index != Field::no_axis && result_.lengths[index] == unset_length) {
        const mp_axis& axis = axes_[index];
        const std::size_t length = implied_length(d, axis);
        if (length < axis.min_length || length > axis.max_length) {
          refuse("{}{} gives {} {}, but the model takes {} to {}", label_, field_.name, length,
                 axis.name, axis.min_length, axis.max_length);
        }
        result_.lengths[index] = static_cast<std::int64_t>(length);
      }
    }
  }

  void fill(std::size_t rows, std::size_t columns) {
    const std::size_t count = rows * columns;
    if (values_.empty() && setting_ == nullptr) {
      values_ = {1.0 / static_cast<double>(count)};
    }
    filled_ = values_.size() == 1;
    if (filled_) {
      values_.resize(count, double{values_[0]});
    } else if (values_.size() != count || (rows_given() > 1 && rows_given() != rows)) {
      const std::string given = rows_given() > 1 ? fmt::format("{} rows of {}", rows_given(),
                                                               values_.size() / rows_given())
                                                 : counted(values_.size(), "value");
      refuse("{}{} has {}, but needs {}", label_, field_.name, given, needed(rows, columns));
    }
  }

  [[nodiscard]] std::string needed(std::size_t rows, std::size_t columns) const {
    if (field_.rank == 0) {
      return "one";
    }
    std::string text = field_.rank == 1
                           ? fmt::format("one, or a list of {}", rows)
                           : fmt::format("one, or {} of {}", counted(rows, "row"), columns);
    for (std::size_t d = 0; d < field_.rank; ++d) {
      const int axis = field_.axes[d];
      if (axis != Field::no_axis && (d == 0 || axis != field_.axes[0])) {
        const auto has_axis = [&](const Field& f) {
          return f.axes[0] == axis || f.axes[1] == axis;
        };
        const std::string& first = std::ranges::find_if(plugin_.parameters(), has_axis)->name;
        const bool is_own = first == field_.name && field_.rank == 1;
        text +=
            fmt::format("; {} sets the number of {}", is_own ? "--book" : first, axes_[axis].name);
      }
    }
    return text;
  }

  void check_correlation(std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
      double& diagonal = values_[i * size + i];
      if (!filled_ && !(std::abs(diagonal - 1) <= correlation_rounding)) {
        refuse("{}{}[{}][{}] is {}, but the diagonal of a correlation matrix is 1", label_,
               field_.name, i, i, diagonal);
      }
      diagonal = 1;
      for (std::size_t j = 0; j < i; ++j) {
        if (std::abs(values_[i * size + j] - values_[j * size + i]) > correlation_rounding) {
          refuse(
              "{0}{1}[{2}][{3}] is {4} and {1}[{3}][{2}] is {5}, but a correlation matrix is "
              "symmetric",
              label_, field_.name, j, i, values_[j * size + i], values_[i * size + j]);
        }
        mend_rounding(values_[i * size + j], values_[j * size + i]);
      }
    }
  }

  static void mend_rounding(double& lower, double& upper) {
    if (std::abs(lower - upper) > harmless_asymmetry) {
      lower = upper = (lower + upper) / 2;
    }
    for (double* entry : {&lower, &upper}) {
      if (std::abs(*entry) <= 1 + correlation_rounding) {
        *entry = std::clamp(*entry, -1.0, 1.0);
      }
    }
  }

  const Plugin& plugin_;
  std::span<const mp_axis> axes_;
  const Field& field_;
  const mp_parameter& rule_;
  const ParameterValue* setting_;
  Parameters& result_;
  std::string label_;
  std::vector<double> values_;
  bool filled_ = false;
};

}  // namespace

bool obeys(double value, const mp_parameter& rule) {
  const bool above_min =
      (rule.rules & MP_RULE_ABOVE_MIN) != 0 ? value > rule.min : value >= rule.min;
  const bool whole_enough = (rule.rules & MP_RULE_WHOLE) == 0 || value == std::floor(value);
  return std::isfinite(value) && above_min && value <= rule.max && whole_enough;
}

ParameterValue parse_parameter_value(const std::string& text) {
  const auto [name, value] = split_assignment(text, "--set", "NAME=VALUE");
  ParameterValue setting{name, {}, "--set"};
  for (const std::string_view row : split(value, ';')) {
    std::vector<double>& numbers = setting.rows.emplace_back();
    for (const std::string_view number : split(row, ',')) {
      numbers.push_back(parse_real(number, "--set: a value of " + printable(setting.name)));
    }
  }
  return setting;
}

std::vector<double> Parameters::of(const Field& field) const {
  std::vector<double> result;
  for (const std::size_t offset : offsets_in_use(field, lengths)) {
    result.push_back(values[offset]);
  }
  return result;
}

Parameters interpolate(Parameters from, const Parameters& to, double share) {
  for (std::size_t i = 0; i < from.values.size(); ++i) {
    from.values[i] += share * (to.values[i] - from.values[i]);
  }
  return from;
}

Parameters resolve_parameters(const Plugin& plugin, const std::vector<ParameterValue>& settings) {
  std::vector<std::string> names;
  for (const Field& field : plugin.parameters()) {
    names.push_back(field.name);
  }
  std::vector<const ParameterValue*> chosen(names.size());
  std::vector<const ParameterValue*> of_elements;
  for (const ParameterValue& setting : settings) {
    const auto name = std::ranges::find(names, field_name_of(setting.name));
    if (name == names.end()) {
      refuse_unknown_parameter(plugin, setting.name, setting.origin);
    }
    if (*name == setting.name) {
      chosen[name - names.begin()] = &setting;
      std::erase_if(of_elements, [&](const ParameterValue* earlier) {
        return earlier->name.starts_with(*name + "[");
      });
    } else {
      of_elements.push_back(&setting);
    }
  }
  Parameters result{AxisLengths(plugin.axes().size(), unset_length),
                    std::vector<double>(total_capacity(plugin.parameters()))};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (chosen[i] != nullptr && chosen[i]->sets_axis) {
      result.lengths[plugin.parameters()[i].axes[0]] = std::ssize(chosen[i]->rows);
    }
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    Resolver(plugin, i, chosen[i], result).resolve();
  }
  for (std::size_t i = 0; i < result.lengths.size(); ++i) {
    if (result.lengths[i] == unset_length) {
      result.lengths[i] = plugin.axes()[i].max_length;
    }
  }
  for (const ParameterValue* setting : of_elements) {
    if (setting->rows.size() != 1 || setting->rows[0].size() != 1) {
      refuse("{}: {} is one element, so it takes one value", setting->origin,
             printable(setting->name));
    }
    const ParameterTable one{{setting->name}, setting->rows[0], 1, {}, setting->origin, {}};
    Varier(plugin, result.lengths, one).apply(0, result);
  }
  return result;
}

void set_default(const Plugin& plugin, std::size_t index, Parameters& parameters) {
  Resolver(plugin, index, nullptr, parameters).resolve();
}

void refuse_unknown_parameter(const Plugin& plugin, const std::string& name,
                              const std::string& origin) {
  std::vector<std::string> known(plugin.parameters().size());
  std::ranges::transform(plugin.parameters(), known.begin(), &Field::name);
  std::string hint = suggest(name, known);
  if (const std::string field(field_name_of(name)); std::ranges::count(known, field) > 0) {
    hint = fmt::format(
        "elements count from 0 within the length of {}, and leave out a correlation's diagonal",
        field);
  } else if (std::ranges::count(plugin.tables(), name, &mp_table::name) > 0) {
    hint = fmt::format("it is a table, which --table {}=FILE fills", name);
  } else if (std::ranges::count(plugin.events(), name, &mp_event::name) > 0) {
    hint = fmt::format("it is an event, which --event {}=TIMES places", name);
  } else if (name == "horizon" || name == "dt" || name == "steps") {
    hint = fmt::format(
        "--{} sets it for the whole run, and --observe-every gives results at earlier times", name);
  }
  refuse("{}: {} has no parameter {}; {}", origin, plugin.name(), quote(name), hint);
}

std::string describe_rule(const mp_parameter& parameter) {
  std::vector<std::string> words;
  if ((parameter.rules & MP_RULE_WHOLE) != 0) {
    words.emplace_back("a whole number");
  }
  const bool has_min = std::isfinite(parameter.min);
  const bool has_max = std::isfinite(parameter.max);
  if ((parameter.rules & MP_RULE_ABOVE_MIN) != 0) {
    words.push_back(fmt::format("above {}{}", parameter.min, has_max ? " and" : ""));
  } else if (has_min && has_max) {
    words.push_back(
        fmt::format("from {} to {}", parameter.min,
                    parameter.max == 0x1p53 ? "2^53" : fmt::format("{}", parameter.max)));
    return join(words, " ");
  } else if (has_min) {
    words.push_back(fmt::format("at least {}", parameter.min));
  }
  if (has_max) {
    words.push_back(fmt::format("at most {}", parameter.max));
  }
  return join(words, " ");
}

Constants prepare_constants(const Plugin& plugin, const Parameters& parameters, double dt,
                            const mp_run* run) {
  Constants constants(divide_up(plugin.table().constants_bytes, sizeof(ConstantsPiece)));
  write_constants(plugin, parameters, dt, run, constants.data());
  return constants;
}

ConstantsPiece* write_constants(const Plugin& plugin, const Parameters& parameters, double dt,
                                const mp_run* run, ConstantsPiece* constants) {
  const mp_plugin& table = plugin.table();
  mp_message message;  // clearing all of it would slow a run that prepares a row for each path
  message.text[0] = '\0';
  plugin.check(table.prepare(parameters.lengths.data(), parameters.values.data(), dt, run,
                             constants, &message),
               message);
  return constants + divide_up(table.constants_bytes, sizeof(ConstantsPiece));
}

}  // namespace manypaths
