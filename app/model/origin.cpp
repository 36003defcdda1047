#include "model/origin.hpp"

#include <algorithm>
#include <cstring>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "model/cache.hpp"
#include "model/catalog.hpp"
#include "model/fixed_axes.hpp"

namespace manypaths {
namespace {

// Whether a macro that the build defined could have changed the text. An include guard cannot.
bool depends_on_definitions(const Header& file) {
  const std::vector<std::string_view> directives = directives_of(file.text);
  for (std::size_t i = 0; i < directives.size(); ++i) {
    const std::string_view directive = directives[i];
    const bool is_guard = directive.starts_with("ifndef") && i + 1 < directives.size() &&
                          directives[i + 1].starts_with("define") &&
                          trim(directives[i + 1].substr(6)) == trim(directive.substr(6));
    if ((directive.starts_with("if") || directive.starts_with("elif")) && !is_guard &&
        directive.find("__CUDA") == std::string_view::npos) {
      return true;
    }
  }
  return false;
}

// The driver takes no length, so it would read past the end of a file that was cut short.
std::string read_fat_binary(const std::filesystem::path& file) {
  struct Head {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t head_bytes;
    std::uint64_t further_bytes;
  } head{};
  std::string bytes = try_read_file(file).value_or("");
  std::memcpy(&head, bytes.data(), std::min(bytes.size(), sizeof head));
  if (head.magic != 0xba55ed50 || head.head_bytes + head.further_bytes > bytes.size()) {
    refuse("{} is not a whole fat binary", quote(file.string()));
  }
  return bytes;
}

// The files may have been edited since the plugin was compiled from them.
bool is_of(const Plugin& plugin, const GpuBinary& binary) {
  const std::vector<Header> files = plugin.files();
  const auto was_read = [&](const Header& file) {
    return binary.inputs.contains(sha256(file.text));
  };
  const auto may_hide_headers = [](const Header& file) {
    return file.text.find("__CUDA") != std::string::npos;
  };
  return std::ranges::all_of(files, was_read) ||
         (was_read(files[0]) && std::ranges::any_of(files, may_hide_headers));
}

}  // namespace

ModelSource unpacked_source(const std::string& name, std::span<const Header> files,
                            const char* definitions) {
  if (files[0].text.empty()) {
    refuse("it carries no source");
  }
  if (definitions == nullptr && std::ranges::any_of(files, depends_on_definitions)) {
    refuse("its source has an #if, and it does not record the definitions of its build");
  }
  return {name, store_sources(files), definitions != nullptr ? definitions : "", true};
}

Origin::Origin(ModelSource source, BuildOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  source_->file = std::filesystem::absolute(source_->file);
}

Origin::Origin(const mp_plugin& table) {
  options_.fused = static_cast<int>(table.traits >> MP_TRAIT_FUSED_SHIFT);
  options_.is_cpu_only = (table.traits & MP_TRAIT_CPU_ONLY) != 0;
  options_.derivatives = table.derivatives != nullptr;
  options_.single = static_cast<int>(table.single_level);
  if (table.gpu_binary != nullptr) {
    carried_ = std::make_shared<GpuBinary>();
    carried_->carried = table.gpu_binary;
  }
}

ModelSource Origin::source(const Plugin& plugin) {
  const std::scoped_lock lock(mutex_);
  if (!source_) {
    try {
      source_ = unpacked_source(plugin.name(), plugin.files(), plugin.table().definitions);
    } catch (const InputError& error) {
      throw CompileError(fmt::format("the plugin {} cannot be compiled again, since {}",
                                     quote(plugin.file().string()), error.what()));
    }
  }
  return *source_;
}

const std::vector<std::string>& Origin::fixable_axes(const Plugin& plugin) {
  const std::scoped_lock lock(mutex_);
  if (!fixable_axes_) {
    std::vector<Header> files = plugin.files();
    const char* definitions = plugin.table().definitions;
    files.push_back({"", definitions != nullptr ? definitions : ""});
    fixable_axes_ = find_fixable_axes(files);
  }
  return *fixable_axes_;
}

bool Origin::is_shipped(const Plugin& plugin) {
  const std::scoped_lock lock(mutex_);
  if (!is_shipped_) {
    is_shipped_ = try_read_file(shipped_source(plugin.name())) == plugin.source();
  }
  return *is_shipped_;
}

Origin::Pending Origin::request(const ModelSource& source, const KernelShape& shape,
                                const std::function<void()>& starting) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [earlier, pending] : requests_) {
    if (earlier == shape) {
      return pending;
    }
  }
  const auto compile = [source, options = options_, shape, starting] {
    auto binary = std::make_shared<GpuBinary>();
    load_through_cache(
        KernelCompiler(source, options, shape),
        {starting ? starting : [] {}, [&](const std::string& text) { binary->messages = text; }},
        [&](const std::filesystem::path& file, const std::set<std::string>& inputs) {
          binary->bytes = read_fat_binary(file);
          binary->inputs = inputs;
        });
    return binary;
  };
  // A caller that listens is about to wait, and does the work on its own thread.
  return requests_
      .emplace_back(shape,
                    std::async(starting ? std::launch::deferred : std::launch::async, compile))
      .second;
}

void Origin::start_kernel(const KernelShape& shape) { request(source_.value(), shape, nullptr); }

std::vector<std::shared_ptr<GpuBinary>> Origin::binaries_at_hand(const Plugin& plugin, int code) {
  std::vector<std::shared_ptr<GpuBinary>> binaries;
  std::unique_lock lock(mutex_);
  const auto requests = requests_;
  lock.unlock();
  for (const auto& [shape, pending] : requests) {
    try {
      if ((shape.codes >> (code - code % 2) & 1) != 0 &&
          (pending.get()->is_checked || is_of(plugin, *pending.get()))) {
        binaries.push_back(pending.get());
        pending.get()->is_checked = true;
      }
    } catch (const InputError&) {
      continue;  // a run that needs this one gets the error from `binary`
    }
  }
  if (carried_) {
    binaries.push_back(carried_);
  }
  return binaries;
}

std::shared_ptr<GpuBinary> Origin::binary(const Plugin& plugin, const KernelShape& shape,
                                          const Events& events) {
  const ModelSource from = source(plugin);
  std::shared_ptr<GpuBinary> binary =
      request(from, shape, [&] { events.note("compiling the GPU kernel of " + from.name); }).get();
  if (!is_of(plugin, *binary)) {
    refuse("{} changed while it was being compiled; run it again", quote(from.name));
  }
  events.compiler_output(binary->messages);
  return binary;
}

bool Origin::has_binary(const Plugin& plugin, const KernelShape& shape) {
  std::unique_lock lock(mutex_);
  if ((carried_ && (shape.features & ~MP_KERNEL_ABILITIES) == 0) ||
      std::ranges::count(requests_, shape, &decltype(requests_)::value_type::first) > 0) {
    return true;
  }
  lock.unlock();
  try {
    return find_in_cache(
        KernelCompiler(source(plugin), options_, shape),
        [](const std::filesystem::path& file, const auto& /*inputs*/) { read_fat_binary(file); });
  } catch (const InputError&) {
    return false;
  }
}

Origin::Sibling Origin::sibling(const BuildOptions& options) {
  const std::scoped_lock lock(mutex_);
  return siblings_[options];
}

void Origin::keep_sibling(const BuildOptions& options, Sibling sibling) {
  const std::scoped_lock lock(mutex_);
  siblings_[options] = std::move(sibling);
}

}  // namespace manypaths
