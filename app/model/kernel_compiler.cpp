// nvcc makes a fat binary. It compiles device code alone, which takes half the time of a library.
#include <manypaths/kernels.h>

#include "core/config.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"
#include "model/compiler.hpp"
#include "model/compiler_reports.hpp"
#include "model/device_marks.hpp"
#include "model/own_headers.hpp"
#include "model/toolchain.hpp"

namespace manypaths {
namespace {

// nvcc hands its arguments to a shell, so it sees the user's files only under these names.
constexpr const char* source_alias = "linked_model.cu";
constexpr const char* source_folder_link = "linked_folder";
constexpr const char* sdk_link = "linked_sdk";

}  // namespace

KernelCompiler::KernelCompiler(ModelSource source, BuildOptions options, KernelShape shape)
    : Compiler(std::move(source), std::move(options)),
      shape_(std::move(shape)),
      nvcc_(find_nvcc().value_or("")) {
  if (nvcc_.empty()) {
    throw GpuToolchainError(
        fmt::format("the GPU kernel of {} needs compiling, and {}", source_.name, no_nvcc));
  }
  // Without the number types that are not wanted, runs that differ only in those share a binary.
  options_.derivatives &= (shape_.codes >> MP_CODE_DUALS & 1) != 0;
  options_.single = (shape_.codes >> MP_CODE_SINGLES & 1) != 0 ? options_.single : 0;
}

std::string KernelCompiler::shape_header() const {
  return Compiler::shape_header() +
         fmt::format(
             "#define MP_SHAPE_FEATURES {}U\n#define MP_SHAPE_CODES {}U\n#define "
             "MP_SHAPE_BANK_SETS {}\n",
             shape_.features, shape_.codes, shape_.bank_sets);
}

Compiler::Words KernelCompiler::usual_command() const {
  return command(shape_.architectures, source_alias, false);
}

Compiler::Words KernelCompiler::command(const Words& architectures, const std::string& file,
                                        bool has_parallel_ptxas) const {
  Words command{nvcc_};
  // Otherwise nvcc chooses its own host compiler.
  if (!environment("MANYPATHS_CXX").empty()) {
    command.insert(command.end(), {"-ccbin", find_cxx()});
  }
  add(command, fmt::format("-I{};-I{};-include;{}", source_folder_link, sdk_link, shape_file));
  add(command, cuda_flags);
  add(command, "--diag-suppress=20040");  // that a marked function was declared before without it
  add(command, cuda_exact_flags);
  add_fused_level(command);
  for (const std::string& architecture : architectures) {
    add(command, fmt::format("-gencode=arch=compute_{0},code={1}_{0}", split(architecture, '-')[0],
                             architecture.ends_with("virtual") ? "compute" : "sm"));
  }
  if (architectures.size() > 1) {
    add(command, "--threads=0");
  } else if (has_parallel_ptxas) {
    add(command, "-Xptxas=--split-compile=2");  // one thread for each tuning, with the same code
  }
  if (options_.debug) {
    add(command, "-G");
  }
  if (options_.reports) {
    add(command, "-Xptxas=-v");
  }
  // nvcc's own -MD preprocesses the source once more, as host code. The preprocessor's own list
  // saves that, but several architectures would each write it at the same time.
  add(command, architectures.size() > 1 ? "-MD;-MF;kernels.d" : "-Xcompiler=-MD,-MF,kernels.d");
  add(command, "-fatbin;-o;kernels.fatbin;" + file);
  return command;
}

Built KernelCompiler::build(const std::filesystem::path& folder) const {
  namespace fs = std::filesystem;
  const NvccAbilities abilities(nvcc_);
  Built built{folder / "kernels.fatbin", {}, "", abilities.supported(shape_.architectures)};
  const auto compile = [&](const std::string& file) {
    return execute(command(built.architectures, file, abilities.has_parallel_ptxas()), folder);
  };
  if (built.architectures.empty()) {
    throw GpuToolchainError(fmt::format("{} cannot compile for {}; MANYPATHS_NVCC names another",
                                        quote(nvcc_.string()), join(shape_.architectures)));
  }
  write_file(folder / shape_file, shape_header());
  fs::create_directory_symlink(source_.file.parent_path(), folder / source_folder_link);
  fs::create_directory_symlink(installation_folder() / "include", folder / sdk_link);

  // nvcc reads copies, in which the functions that paths call are marked for the GPU.
  std::vector<Header> files = read_quoted_includes(source_.file);
  for (const Header& file : files) {
    built.inputs.push_back(source_.file.parent_path() / file.name);
  }
  mark_for_device(files);
  files[0].name = source_alias;
  const std::string copy = unpack(files, folder / "copy").lexically_relative(folder);
  Finished finished = compile(copy);
  // Under g++ the SDK brings these headers along, and a model may count on that. They would add a
  // third to every run of nvcc, so only a model that fails without them gets them.
  if (finished.status != 0 && finished.err.find("std::") != std::string::npos) {
    write_file(folder / shape_file,
               shape_header() +
                   "#include <cstdio>\n#include <span>\n#include <string>\n#include <vector>\n");
    finished = compile(copy);
  }
  if (finished.status != 0) {
    write_file(folder / "empty.cu", "#include <manypaths/model.hpp>\n");
    if (const Finished sdk = compile("empty.cu"); sdk.status != 0) {
      throw GpuToolchainError(
          fmt::format("nvcc does not work with this machine's compiler or C library; "
                      "MANYPATHS_NVCC and MANYPATHS_CXX name others ({})",
                      first_error(sdk.out + sdk.err)),
          sdk.err);
    }
  }
  accept(finished, built, copy);
  for (const fs::path& input : read_dependencies(read_file(folder / "kernels.d"))) {
    if (*input.begin() != "copy" && !is_shape_file(input)) {
      built.inputs.push_back(fs::weakly_canonical(folder / input));
    }
  }
  return built;
}

}  // namespace manypaths
