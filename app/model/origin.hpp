// Where a plugin came from, and what else has been compiled from there. A plugin carries its
// source, so even a built one can be compiled again for whatever a run needs and it lacks.
#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <set>

#include <manypaths/kernels.h>

#include "core/events.hpp"
#include "model/build_options.hpp"
#include "model/plugin.hpp"

namespace manypaths {

class GpuModule;

// A fat binary, as the SDK's kernels.h describes it.
struct GpuBinary {
  std::string bytes;              // of one that was compiled on demand
  const void* carried = nullptr;  // or else one that lies in the plugin
  std::set<std::string> inputs;   // the hashes of the files that the first was compiled from
  std::string messages;           // that nvcc has had for the user

  std::atomic<bool> is_checked = false;  // against the plugin's source

  std::mutex mutex;
  std::map<int, std::shared_ptr<GpuModule>> modules;  // by device
};

// It is shared by all copies of a plugin, and by several threads.
class Origin {
 public:
  // Describes a plugin that is being compiled from this source.
  Origin(ModelSource source, BuildOptions options);

  // Describes a built plugin.
  explicit Origin(const mp_plugin& table);

  [[nodiscard]] const BuildOptions& options() const { return options_; }

  // Unpacks a built plugin's source into the cache. Refuses if that would not give the same model.
  ModelSource source(const Plugin& plugin);

  // The axes that find_fixable_axes gives.
  const std::vector<std::string>& fixable_axes(const Plugin& plugin);

  // Whether a few paths have agreed with those of the code that this build stands in for.
  std::atomic<bool> has_passed_trial = false;

  // Whether the source is that of the shipped model of its name.
  bool is_shipped(const Plugin& plugin);

  // Starts nvcc on a kernel that a run is likely to want, while g++ still compiles the plugin.
  void start_kernel(const KernelShape& shape);

  // The carried binary, and those with this MP_CODE_ that have been asked for and did compile.
  std::vector<std::shared_ptr<GpuBinary>> binaries_at_hand(const Plugin& plugin, int code);

  // Goes through the cache. Throws CompileError or GpuToolchainError, and the same again later.
  std::shared_ptr<GpuBinary> binary(const Plugin& plugin, const KernelShape& shape,
                                    const Events& events);

  // Whether `binary` would start no compiler.
  bool has_binary(const Plugin& plugin, const KernelShape& shape);

  // Other builds of the same source: one that is loaded, or the error that compiling it gave.
  struct Sibling {
    std::optional<Plugin> plugin;
    std::exception_ptr error;
  };
  Sibling sibling(const BuildOptions& options);
  void keep_sibling(const BuildOptions& options, Sibling sibling);

 private:
  using Pending = std::shared_future<std::shared_ptr<GpuBinary>>;

  Pending request(const ModelSource& source, const KernelShape& shape,
                  const std::function<void()>& starting);

  std::mutex mutex_;
  std::optional<ModelSource> source_;
  BuildOptions options_;
  std::optional<std::vector<std::string>> fixable_axes_;
  std::optional<bool> is_shipped_;
  std::shared_ptr<GpuBinary> carried_;
  std::vector<std::pair<KernelShape, Pending>> requests_;
  std::map<BuildOptions, Sibling> siblings_;
};

// The source to compile in place of a built plugin. `definitions` is null if they are not known.
ModelSource unpacked_source(const std::string& name, std::span<const Header> files,
                            const char* definitions);

}  // namespace manypaths
