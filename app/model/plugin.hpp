#pragma once

#include <manypaths/abi.h>
#include <manypaths/extensions.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "model/fields.hpp"
#include "model/own_headers.hpp"

namespace manypaths {

class Origin;

// A plugin of another release does not run, but it holds what is needed to compile it again.
struct OutdatedPlugin : InputError {
  using InputError::InputError;

  std::string description;
  std::vector<Header> files;          // its source, and then its own headers
  const char* definitions = nullptr;  // null if it does not record them
  bool is_fused = false;
  bool has_derivatives = false;
};

// The names of a table's axes, or of a tally's.
std::vector<std::string> axis_names(const char* list, std::size_t count);
std::vector<std::string> axis_names(const auto& declared) {
  return axis_names(declared.axes, declared.rank);
}

// A loaded model. Its library stays loaded until the process ends, so copies are safe.
class Plugin {
 public:
  // No model. A plan that was read from a file has none until it is restored.
  Plugin() = default;

  // Without an origin, it is taken for a built plugin. Throws OutdatedPlugin.
  explicit Plugin(const std::filesystem::path& file, std::shared_ptr<Origin> origin = {});

  [[nodiscard]] Origin& origin() const { return *origin_; }

  [[nodiscard]] const mp_plugin& table() const { return *table_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] std::string name() const { return table_->name; }
  [[nodiscard]] std::string_view source() const { return {table_->source, table_->source_bytes}; }
  [[nodiscard]] bool repeats_steps() const { return (table_->traits & MP_TRAIT_REPEATS) != 0; }
  [[nodiscard]] bool can_stop() const { return (table_->traits & MP_TRAIT_CAN_STOP) != 0; }

  [[nodiscard]] bool is_fused() const { return (table_->traits & MP_TRAIT_FUSED) != 0; }
  [[nodiscard]] bool reads_path_rows() const { return (table_->traits & MP_TRAIT_PATH_ROWS) != 0; }
  [[nodiscard]] bool samples_by_rejection() const {
    return (table_->traits & MP_TRAIT_REJECTS) != 0;
  }
  [[nodiscard]] bool draws_on_demand() const { return (table_->traits & MP_TRAIT_ON_DEMAND) != 0; }
  [[nodiscard]] const std::vector<std::string>& libm_calls() const { return libm_calls_; }

  // The generators and clocks of libc and libstdc++ that the model calls.
  [[nodiscard]] const std::vector<std::string>& impure_calls() const { return impure_calls_; }

  // Returns the model on dual numbers, where each number is followed by its derivative, if the
  // plugin has that code.
  [[nodiscard]] std::optional<Plugin> derivatives() const;
  [[nodiscard]] std::size_t doubles_per_number() const { return doubles_per_number_; }

  // These return the model in float32, if the plugin has that code, and the float32 model in
  // doubles.
  [[nodiscard]] std::optional<Plugin> in_singles() const;
  [[nodiscard]] Plugin in_doubles() const;
  [[nodiscard]] bool is_single() const { return double_table_ != nullptr; }

  // The plugin's extension of this name, or null.
  template <class Extension>
  [[nodiscard]] const Extension* extension(const char* name) const {
    return static_cast<const Extension*>(table_->extension(name));
  }

  // The model's own headers; nothing if the plugin does not carry them.
  [[nodiscard]] std::optional<std::vector<Header>> headers() const;

  // The source, and then those headers.
  [[nodiscard]] std::vector<Header> files() const;

  // Returns the model with its probe as its only CPU code.
  [[nodiscard]] Plugin probed() const;

  // The MP_CODE_ number of this model among the codes of a fat binary.
  [[nodiscard]] int gpu_code() const;

  // The CPU code for an MP_SIMD_ level, or null.
  [[nodiscard]] const mp_cpu_code* cpu_code(int simd) const;

  // The highest MP_SIMD_ level up to `most` that the plugin has code for.
  [[nodiscard]] int widest_simd(int most) const;

  [[nodiscard]] std::span<const mp_axis> axes() const { return {table_->axes, table_->axis_count}; }
  [[nodiscard]] std::span<const mp_table> tables() const {
    return {table_->tables, table_->table_count};
  }

  [[nodiscard]] const mp_calendar_support& calendar() const;
  [[nodiscard]] std::span<const mp_event> events() const {
    return {calendar().events, calendar().event_count};
  }
  [[nodiscard]] std::span<const mp_table_rules> table_rules() const;
  [[nodiscard]] bool is_field(std::size_t table) const { return table_rules()[table].flags != 0; }
  [[nodiscard]] std::span<const mp_tally> tallies() const {
    const auto* list = extension<mp_tally_list>(MP_EXTENSION_TALLIES);
    return list != nullptr ? std::span(list->tallies, list->count) : std::span<const mp_tally>();
  }
  [[nodiscard]] std::span<const mp_record> records() const {
    const auto* list = extension<mp_record_list>(MP_EXTENSION_RECORDS);
    return list != nullptr ? std::span(list->records, list->count) : std::span<const mp_record>();
  }

  // Returns the size of prepare_step's result for one step, or 0 if the model has none.
  [[nodiscard]] std::size_t prepared_bytes() const {
    const auto* preparer = extension<mp_step_preparer>(MP_EXTENSION_PREPARE_STEP);
    return preparer != nullptr ? preparer->bytes : 0;
  }

  // A step that reads long prepared arrays takes about as long as this many usual ones.
  [[nodiscard]] std::uint64_t step_weight() const { return 1 + prepared_bytes() / 64; }

  // What the model offers to filters, splitting and early exercise. `function` is an MP_CALL_ bit.
  [[nodiscard]] const mp_methods& methods() const;
  [[nodiscard]] bool offers(std::uint64_t function) const {
    return (methods().functions & function) != 0;
  }
  [[nodiscard]] std::vector<Field> data() const;
  [[nodiscard]] std::vector<Field> basis() const;

  // The model's narrow twin if it has one with room for these lengths, and otherwise itself.
  [[nodiscard]] Plugin narrowed_to(const AxisLengths& lengths) const;

  [[nodiscard]] const std::vector<Field>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<Field>& state() const { return state_; }
  [[nodiscard]] const std::vector<Field>& outputs() const { return outputs_; }

  // The doubles that a path's state and its outputs take.
  [[nodiscard]] std::size_t state_rows() const {
    return total_capacity(state_) * doubles_per_number_;
  }
  [[nodiscard]] std::size_t output_rows() const {
    return total_capacity(outputs_) * doubles_per_number_;
  }

  // A model's functions keep its parameters, state and outputs on the stack, however large they
  // are.
  [[nodiscard]] std::size_t stack_bytes() const;

  // Turns what one of the table's entries returned into an exception, unless it is MP_OK.
  void check(int code, const mp_message& message) const;

 private:
  void read_declarations();

  std::filesystem::path file_;
  std::vector<std::string> libm_calls_;
  std::vector<std::string> impure_calls_;
  std::shared_ptr<Origin> origin_;
  const mp_plugin* table_ = nullptr;
  const mp_plugin* double_table_ = nullptr;  // while table_ is that of float32
  const mp_cpu_code* probe_code_ = nullptr;
  std::vector<Field> parameters_;
  std::vector<Field> state_;
  std::vector<Field> outputs_;
  std::size_t doubles_per_number_ = 1;
  bool is_narrow_ = false;
};

}  // namespace manypaths
