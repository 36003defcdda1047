#include "plugin/plugin.hpp"

#include <dlfcn.h>

#include <memory>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "plugin/elf_check.hpp"

namespace manypaths {
namespace {

// Those of libm's functions whose last bits differ between libraries.
std::vector<std::string> inexact_math(const Symbols& symbols) {
  constexpr std::string_view functions =
      "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot j0 "
      "j1 lgamma log log10 log1p log2 pow sin sincos sinh tan tanh tgamma y0 y1";
  std::vector<std::string> found;
  for (const std::string_view function : split(functions, ' ')) {
    for (const char* precision : {"", "f", "l"}) {
      if (const std::string name = std::string(function) + precision;
          symbols.imported.contains(name)) {
        found.push_back(name);
      }
    }
  }
  return found;
}

const mp_plugin* load_table(const std::filesystem::path& file) {
  const std::string name = quote(file.string());
  // An absolute path keeps dlopen from searching.
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE),
      dlclose);
  if (!library) {
    refuse("cannot load the plugin {}: {}", name, dlerror());
  }
  const auto entry = reinterpret_cast<mp_entry>(dlsym(library.get(), MP_ENTRY_NAME));
  const mp_plugin* table = entry != nullptr ? entry() : nullptr;
  if (table == nullptr) {
    refuse("{} is not a manypaths plugin: {} gives no table", name, MP_ENTRY_NAME);
  }
  if (table->abi_major != MP_ABI_MAJOR) {
    refuse("the plugin {} uses interface version {}, and this program version {}; rebuild it", name,
           table->abi_major, MP_ABI_MAJOR);
  }
  if (table->size < sizeof(mp_plugin)) {
    refuse("the plugin {} has an incomplete table; rebuild it", name);
  }
  if (table->noise_version != MP_NOISE_VERSION) {
    refuse("the plugin {} uses noise version {}, and this program version {}; rebuild it", name,
           table->noise_version, MP_NOISE_VERSION);
  }
  return table;
}

}  // namespace

Plugin::Plugin(const std::filesystem::path& file)
    : file_(file), libm_calls_(inexact_math(check_plugin_file(file))), table_(load_table(file)) {
  std::vector<mp_field> declared;
  for (const mp_parameter& parameter : std::span(table_->parameters, table_->parameter_count)) {
    declared.push_back(parameter.field);
  }
  parameters_ = read_fields(declared, axes());
  state_ = read_fields({table_->state, table_->state_count}, axes());
  outputs_ = read_fields({table_->outputs, table_->output_count}, axes());
}

std::optional<Plugin> Plugin::derivatives() const {
  if (table_->derivatives == nullptr) {
    return std::nullopt;
  }
  Plugin twin = *this;
  twin.table_ = table_->derivatives;
  twin.doubles_per_number_ = 2;
  return twin;
}

int Plugin::widest_simd(int most) const {
  while (most > MP_SIMD_SCALAR && table_->cpu(most) == nullptr) {
    --most;
  }
  return most;
}

void Plugin::check(int code, const mp_message& message) const {
  if (code == MP_REFUSED) {
    refuse("{}: {}", name(), static_cast<const char*>(message.text));
  }
  if (code != MP_OK) {
    fail("{}: {}", name(), static_cast<const char*>(message.text));
  }
}

}  // namespace manypaths
