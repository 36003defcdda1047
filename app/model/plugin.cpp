#include "model/plugin.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <manypaths/detail/distinct_names.hpp>
#include <manypaths/detail/sized.hpp>
#include <memory>
#include <mutex>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "model/elf_check.hpp"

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

// The functions of libc and libstdc++ that keep a state of their own, or read a clock or entropy.
// CUDA's runtime uses clocks itself, and nvcc keeps a path from calling any of these.
std::vector<std::string> impure_functions(const Symbols& symbols, const mp_plugin& table) {
  const auto* single = static_cast<const mp_plugin*>(
      table.extension != nullptr ? table.extension(MP_EXTENSION_SINGLE) : nullptr);
  const bool has_kernels = table.cuda != nullptr || (single != nullptr && single->cuda != nullptr);
  const std::string functions =
      std::string("rand random drand48 lrand48 mrand48") +
      (has_kernels
           ? ""
           : " arc4random arc4random_uniform arc4random_buf getrandom getentropy clock time "
             "clock_gettime gettimeofday timespec_get getpid");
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

std::shared_ptr<const mp_plugin> load_table(const std::filesystem::path& file) {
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
  if (table->abi_major != MP_ABI_MAJOR) {
    refuse("the plugin {} uses interface version {}, and this program version {}; rebuild it", name,
           table->abi_major, MP_ABI_MAJOR);
  }
  if (table->size < MP_PLUGIN_SIZE_1_0) {
    refuse("the plugin {} has an incomplete table; rebuild it", name);
  }
  if (table->noise_version != MP_NOISE_VERSION) {
    refuse("the plugin {} uses noise version {}, and this program version {}; rebuild it", name,
           table->noise_version, MP_NOISE_VERSION);
  }
  return std::make_shared<mp_plugin>(mp::detail::read_sized(table));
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

Plugin::Plugin(const std::filesystem::path& file) : file_(file) {
  const Symbols symbols = check_plugin_file(file);  // before the file is loaded
  table_ = load_table(file);
  libm_calls_ = inexact_math(symbols);
  impure_calls_ = impure_functions(symbols, *table_);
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
  twin.table_ = std::make_shared<mp_plugin>(mp::detail::read_sized(table_->derivatives));
  twin.doubles_per_number_ = 2;
  return twin;
}

std::optional<Plugin> Plugin::in_singles() const {
  const auto* single = extension<mp_plugin>(MP_EXTENSION_SINGLE);
  if (single == nullptr) {
    return std::nullopt;
  }
  Plugin twin = in_doubles();
  twin.double_table_ =
      std::exchange(twin.table_, std::make_shared<mp_plugin>(mp::detail::read_sized(single)));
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
  static constexpr mp_calendar_support none{};
  const auto* support = extension<mp_calendar_support>(MP_EXTENSION_CALENDAR);
  return support != nullptr ? *support : none;
}

std::span<const mp_table_rules> Plugin::table_rules() const {
  const auto* rules = extension<mp_table_rules>(MP_EXTENSION_GRIDS);
  return {rules, rules != nullptr ? table_->table_count : 0};
}

std::span<const mp_tally> Plugin::tallies() const {
  const auto* list = extension<mp_tally_list>(MP_EXTENSION_TALLIES);
  return list != nullptr ? std::span(list->tallies, list->count) : std::span<const mp_tally>();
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
  twin.table_ = std::make_shared<mp_plugin>(mp::detail::read_sized(narrow));
  twin.read_declarations();
  return is_single() ? twin.in_singles().value() : twin;
}

std::optional<std::vector<Header>> Plugin::headers() const {
  const auto* embedded = extension<mp_headers>(MP_EXTENSION_HEADERS);
  if (embedded == nullptr) {
    return std::nullopt;
  }
  const std::vector<std::string_view> parts = split({embedded->bytes, embedded->count}, '\0');
  std::vector<Header> headers;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    headers.push_back({std::string(parts[i]), std::string(parts[i + 1])});
  }
  return headers;
}

std::optional<Plugin> Plugin::probed() const {
  const auto* probe = extension<mp_probe>(MP_EXTENSION_PROBE);
  if (probe == nullptr) {
    return std::nullopt;
  }
  Plugin twin = *this;
  twin.probe_code_ = probe->cpu;
  return twin;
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
  return (2 << 20) + 8 * (table_->constants_bytes + numbers * sizeof(double));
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
