#include "device/cuda/gpu_code.hpp"

#include "core/text.hpp"
#include "device/cuda/launcher.hpp"
#include "device/kernel_shape.hpp"
#include "model/compiler.hpp"

namespace manypaths {
namespace {

// A kernel that can shape its noise or follow a calendar is slower where it need not. A few paths,
// such as a pilot's, take that rather than wait for a compiler.
bool serves(const mp_gpu_code& code, const KernelShape& wanted, const PathProgram& program) {
  const std::uint32_t may_be_spare =
      MP_KERNEL_ABILITIES |
      (program.paths <= max_pilot_paths ? MP_FEATURE_SHAPED_NOISE | MP_FEATURE_CALENDAR : 0);
  const std::uint32_t differing = (code.features ^ wanted.features) & ~code.ignored_features;
  return code.kinds != 0 && code.bank_sets == wanted.bank_sets &&
         (differing & ~(code.features & may_be_spare)) == 0;
}

std::shared_ptr<GpuModule> find_module(const PathProgram& program, const Resources& resources,
                                       const KernelShape& shape) {
  const Plugin& plugin = program.plugin;
  const int number = plugin.gpu_code();
  for (const std::shared_ptr<GpuBinary>& binary :
       plugin.origin().binaries_at_hand(plugin, number)) {
    try {
      std::shared_ptr<GpuModule> module = GpuModule::of(*binary, resources.device);
      if (serves(module->code(number), shape, program)) {
        return module;
      }
    } catch (const GpuToolchainError&) {
      continue;  // it is for another card
    }
  }
  const Events silent;
  return GpuModule::of(*plugin.origin().binary(
                           plugin, shape, resources.events != nullptr ? *resources.events : silent),
                       resources.device);
}

GpuCode fit_code(const PathProgram& program, const Resources& resources, const KernelShape& shape,
                 bool has_gpu_index) {
  const std::shared_ptr<GpuModule> module = find_module(program, resources, shape);
  const int number = program.plugin.gpu_code();
  const mp_gpu_code& code = module->code(number);
  const mp_plugin& table = program.plugin.table();
  if (code.kinds == 0 || code.constants_bytes != table.constants_bytes ||
      code.settings_bytes != table.settings_bytes) {
    throw CompileError(
        fmt::format("nvcc and the plugin's compiler disagree on the types of {}; "
                    "build it again, with no type that depends on the compiler",
                    table.name));
  }
  const auto kernel = [&](int kind) {
    return PathKernel(module->function(number, kind), code.needs[kind], resources.block_size,
                      program.constant_sets());
  };
  GpuCode found{module, number, kernel(MP_KIND_SAFE)};
  if ((code.kinds >> MP_KIND_AGGRESSIVE & 1) != 0 &&
      (has_gpu_index || code.needs[MP_KIND_AGGRESSIVE].needs_gpu_index == 0)) {
    if (const PathKernel aggressive = kernel(MP_KIND_AGGRESSIVE); aggressive.beats(found.steps)) {
      found.steps = aggressive;
    }
  }
  return found;
}

}  // namespace

GpuCode find_gpu_code(const PathProgram& program, const Resources& resources, bool has_gpu_index) {
  start_gpu(resources.device);
  const Gpu& gpu = find_gpus().gpus.at(resources.device);
  KernelShape shape = kernel_shape(program, resources);
  shape.architectures = {architecture_of(gpu)};
  shape.features |= has_gpu_index ? 0 : MP_KERNEL_ANY_TABLES;
  if ((shape.features & MP_FEATURE_CONSTANT_BANK) != 0 &&
      bank_argument_bytes(program) > max_argument_bytes) {
    refuse(
        "--params-memory constant: the {} of {}'s constants do not fit the constant bank; use "
        "global",
        byte_size(static_cast<double>(program.pieces_per_row() * sizeof(ConstantsPiece))),
        program.plugin.name());
  }
  GpuCode code = fit_code(program, resources, shape, has_gpu_index);
  if (!code.steps.fits() && code.steps.lacks_registers()) {
    shape.features |= MP_KERNEL_LARGE_BLOCKS;
    code = fit_code(program, resources, shape, has_gpu_index);
  }
  if (!code.steps.fits() && code.steps.needs().set_bytes > 0) {
    shape.features |= MP_KERNEL_GLOBAL_SETS;
    code = fit_code(program, resources, shape, has_gpu_index);
  }
  if (!code.steps.fits()) {
    const KernelReport kernel = code.steps.report(gpu);
    refuse(
        "--block-size {} does not fit: the kernel of {} is compiled for {} registers a thread, of "
        "a block's 65,536, and would take {} of shared memory; the "
        "largest block that fits is {}",
        kernel.block_size, program.plugin.name(), kernel.registers,
        byte_size(static_cast<double>(kernel.shared_bytes)), kernel.max_block_size);
  }
  return code;
}

KernelReport inspect_kernel(const PathProgram& program, const Resources& resources) {
  return find_gpu_code(program, resources).steps.report(find_gpus().gpus[resources.device]);
}

}  // namespace manypaths
