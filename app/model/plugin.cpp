#include "model/plugin.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cstring>
#include <manypaths/detail/model/distinct_names.hpp>
#include <memory>
#include <mutex>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "model/elf_check.hpp"
#include "model/origin.hpp"

namespace manypaths {
namespace {

// Lists the libm functions among the symbols whose last bits differ between libraries.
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

// The functions of libc and libstdc++ that keep a state of their own, or read a clock or entropy.
std::vector<std::string> impure_functions(const Symbols& symbols) {
  constexpr std::string_view functions =
      "rand random drand48 lrand48 mrand48 arc4random arc4random_uniform arc4random_buf getrandom "
      "getentropy clock time clock_gettime gettimeofday timespec_get getpid";
  std::vector<std::string> found;
  for (const std::string_view function : split(functions, ' ')) {
    if (symbols.imported.contains(std::string(function))) {
      found.push_back(std::string(function) + "()");
    }
  }
  for (const auto& [mangled, name] : {std::pair("_ZNSt13random_device", "std::random_device"),
                                      {"_ZNSt6chrono3_V2", "a clock of std::chrono"}}) {
    if (std::ranges::any_of(symbols.imported, [prefix = mangled](const std::string& symbol) {
          return symbol.starts_with(prefix);
        })) {
      found.emplace_back(name);
    }
  }
  return found;
}

// dlopen hands back any library that it has loaded under the same name, even once the file has been
// rebuilt. So a name that is taken is spelt anew, with the file's inode written in "./" and "/".
// The name is absolute, which keeps dlopen from searching.
std::string name_for_loader(const std::filesystem::path& file) {
  std::string name = std::filesystem::absolute(file);
  struct stat status{};
  if (void* loaded = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD);
      loaded != nullptr && dlclose(loaded) == 0 && stat(name.c_str(), &status) == 0) {
    for (auto bits = status.st_ino; bits != 0; bits /= 2) {
      name.insert(1, bits % 2 == 1 ? "./" : "/");
    }
  }
  return name;
}

std::vector<Header> files_of(const mp_plugin& table, const void* own_headers) {
  std::vector<Header> files{{"model.cpp", {table.source, table.source + table.source_bytes}}};
  if (const auto* headers = static_cast<const mp_headers*>(own_headers)) {
    const std::vector<std::string_view> parts = split({headers->bytes, headers->count}, '\0');
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      files.push_back({std::string(parts[i]), std::string(parts[i + 1])});
    }
  }
  return files;
}

// It reads only the members that abi.h keeps in their places, as far as the table has them.
OutdatedPlugin outdated(const mp_plugin& other, const std::string& name) {
  mp_plugin table{};
  std::memcpy(&table, &other, std::min<std::size_t>(other.size, sizeof table));
  OutdatedPlugin plugin(
      fmt::format("the plugin {} uses interface version {}, and this program version {}", name,
                  table.abi_version, MP_ABI_VERSION));
  plugin.description = table.description != nullptr ? table.description : "";
  plugin.files =
      files_of(table, table.extension != nullptr ? table.extension(MP_EXTENSION_HEADERS) : nullptr);
  plugin.definitions = table.definitions;
  plugin.is_fused = (table.traits & MP_TRAIT_FUSED) != 0;
  plugin.has_derivatives = table.derivatives != nullptr;
  return plugin;
}

const mp_plugin* load_table(const std::filesystem::path& file) {
  // A plugin builds its table at the first call, and need not do so safely for several threads.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const std::string name = quote(file.string());
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen(name_for_loader(file).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose);
  if (!library) {
    refuse("cannot load the plugin {}: {}", name, dlerror());
  }
  const auto entry = reinterpret_cast<mp_entry>(dlsym(library.get(), MP_ENTRY_NAME));
  const mp_plugin* table = entry != nullptr ? entry() : nullptr;
  if (table == nullptr) {
    refuse("{} is not a manypaths plugin: {} gives no table", name, MP_ENTRY_NAME);
  }
  if (table->abi_version != MP_ABI_VERSION || table->size != sizeof *table ||
      table->noise_version != MP_NOISE_VERSION) {
    throw outdated(*table, name);
  }
  return table;
}

}  // namespace

std::vector<std::string> axis_names(const char* list, std::size_t count) {
  std::vector<std::string> names;
  for (const char* entry = list; names.size() < count;) {
    const char* next = mp::detail::next_entry(entry);
    const std::string_view name = trim({entry, next});
    names.emplace_back(trim(name.substr(0, name.size() - (name.ends_with(',') ? 1 : 0))));
    entry = next;
  }
  return names;
}

Plugin::Plugin(const std::filesystem::path& file, std::shared_ptr<Origin> origin) : file_(file) {
  const Symbols symbols = check_plugin_file(file);  // before the file is loaded
  table_ = load_table(file);
  origin_ = origin ? std::move(origin) : std::make_shared<Origin>(*table_);
  libm_calls_ = inexact_math(symbols);
  impure_calls_ = impure_functions(symbols);
  read_declarations();
}

void Plugin::read_declarations() {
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

std::optional<Plugin> Plugin::in_singles() const {
  const auto* single = extension<mp_plugin>(MP_EXTENSION_SINGLE);
  if (single == nullptr) {
    return std::nullopt;
  }
  Plugin twin = in_doubles();
  twin.double_table_ = std::exchange(twin.table_, single);
  return twin;
}

Plugin Plugin::in_doubles() const {
  Plugin twin = *this;
  if (is_single()) {
    twin.table_ = std::exchange(twin.double_table_, nullptr);
  }
  return twin;
}

const mp_calendar_support& Plugin::calendar() const {
  return *extension<mp_calendar_support>(MP_EXTENSION_CALENDAR);
}

std::span<const mp_table_rules> Plugin::table_rules() const {
  return {extension<mp_table_rules>(MP_EXTENSION_GRIDS), table_->table_count};
}

const mp_methods& Plugin::methods() const {
  static constexpr mp_methods none{};
  const auto* offered = extension<mp_methods>(MP_EXTENSION_METHODS);
  return offered != nullptr ? *offered : none;
}

std::vector<Field> Plugin::data() const {
  return read_fields({methods().data, methods().data_count}, axes());
}

std::vector<Field> Plugin::basis() const {
  return read_fields({methods().basis, methods().basis_count}, axes());
}

Plugin Plugin::narrowed_to(const AxisLengths& lengths) const {
  Plugin twin = in_doubles();
  const auto* narrow = twin.extension<mp_plugin>(MP_EXTENSION_NARROW);
  if (narrow == nullptr ||
      !std::ranges::equal(lengths, std::span(narrow->axes, narrow->axis_count),
                          std::ranges::less_equal(), {},
                          [](const mp_axis& axis) { return std::int64_t{axis.max_length}; })) {
    return *this;
  }
  twin.table_ = narrow;
  twin.is_narrow_ = true;
  twin.read_declarations();
  return is_single() ? twin.in_singles().value() : twin;
}

std::optional<std::vector<Header>> Plugin::headers() const {
  if (extension<mp_headers>(MP_EXTENSION_HEADERS) == nullptr) {
    return std::nullopt;
  }
  const std::vector<Header> all = files();
  return std::vector(all.begin() + 1, all.end());
}

std::vector<Header> Plugin::files() const {
  return files_of(*table_, extension<mp_headers>(MP_EXTENSION_HEADERS));
}

Plugin Plugin::probed() const {
  Plugin twin = *this;
  twin.probe_code_ = extension<mp_probe>(MP_EXTENSION_PROBE)->cpu;
  return twin;
}

int Plugin::gpu_code() const {
  const int numbers = is_single()                ? MP_CODE_SINGLES
                      : doubles_per_number_ == 2 ? MP_CODE_DUALS
                                                 : MP_CODE_DOUBLES;
  return numbers + (is_narrow_ ? 1 : 0);
}

const mp_cpu_code* Plugin::cpu_code(int simd) const {
  if (probe_code_ != nullptr) {
    return simd == MP_SIMD_SCALAR ? probe_code_ : nullptr;
  }
  return table_->cpu(simd);
}

int Plugin::widest_simd(int most) const {
  while (most > MP_SIMD_SCALAR && cpu_code(most) == nullptr) {
    --most;
  }
  return most;
}

// Each number may be there a few times, and with its derivative.
std::size_t Plugin::stack_bytes() const {
  const std::size_t numbers =
      total_capacity(parameters_) + total_capacity(state_) + total_capacity(outputs_);
  return (2 << 20) + 16 * (table_->constants_bytes + numbers * sizeof(double));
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
