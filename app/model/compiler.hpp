// From a model's source to a plugin, by g++, and to its kernels, by nvcc.
#pragma once

#include <future>
#include <optional>
#include <string_view>

#include "core/errors.hpp"
#include "core/process.hpp"
#include "model/build_options.hpp"

namespace manypaths {

struct Built {
  std::filesystem::path file;
  std::vector<std::filesystem::path> inputs;  // every file that the compilers read
  std::string messages;                       // their warnings and reports
  std::vector<std::string> architectures;     // that nvcc could make of those asked for
  std::string loop_listing{};                 // with BuildOptions::reports; see loop_listing.hpp
};

// Code that was wanted cannot be compiled.
struct BuildError : InputError {
  using InputError::InputError;
};

// The compiler refused the model's source.
struct CompileError : BuildError {
  using BuildError::BuildError;
};

// There is no nvcc, or it can compile no model for this card. The CPU can still run the model.
struct GpuToolchainError : BuildError {
  using BuildError::BuildError;
};

class Compiler {
 public:
  virtual ~Compiler() = default;

  // Differs between any two builds that could differ, given equal inputs.
  [[nodiscard]] std::string fingerprint() const;

  // Works in, and leaves its file in, an empty folder.
  [[nodiscard]] virtual Built build(const std::filesystem::path& folder) const = 0;

  // Returns the extension of the file that the compiler makes.
  [[nodiscard]] virtual const char* extension() const = 0;

 protected:
  using Words = std::vector<std::string>;

  // The generated header, which the source is compiled after.
  static constexpr const char* shape_file = "manypaths_shape.h";
  static bool is_shape_file(const std::filesystem::path& file) {
    return file.filename() == shape_file;
  }

  Compiler(ModelSource source, BuildOptions options);

  // Its main command, as far as that is known without asking the compiler what it is.
  [[nodiscard]] virtual Words usual_command() const = 0;
  [[nodiscard]] virtual std::string shape_header() const;

  // Adds flags that have semicolons between them.
  static void add(Words& command, std::string_view flags);

  // It is a flag, and not in the shape's header, so that the SDK can be precompiled with it.
  void add_fused_level(Words& command) const;

  // Adds the compiler's messages, or throws them if it failed. `alias` is its name for the source.
  void accept(const Finished& finished, Built& built, const std::string& alias) const;

  ModelSource source_;
  BuildOptions options_;
};

class KernelCompiler : public Compiler {
 public:
  KernelCompiler(ModelSource source, BuildOptions options, KernelShape shape);

  [[nodiscard]] Built build(const std::filesystem::path& folder) const override;
  [[nodiscard]] const char* extension() const override { return ".fatbin"; }

 private:
  [[nodiscard]] Words usual_command() const override;
  [[nodiscard]] std::string shape_header() const override;
  [[nodiscard]] Words command(const Words& architectures, const std::string& file,
                              bool has_parallel_ptxas) const;

  KernelShape shape_;
  std::filesystem::path nvcc_;
};

class HeaderCompiler : public Compiler {
 public:
  // `command` is g++ with all the flags that a model will be compiled with.
  HeaderCompiler(const std::filesystem::path& header, Words command);

  [[nodiscard]] Built build(const std::filesystem::path& folder) const override;
  [[nodiscard]] const char* extension() const override { return ".gch"; }

 private:
  [[nodiscard]] Words usual_command() const override { return command_; }

  Words command_;
};

class PluginCompiler : public Compiler {
 public:
  // The plugin carries the kernels of `carried`, which nvcc compiles meanwhile.
  PluginCompiler(ModelSource source, BuildOptions options,
                 const std::optional<KernelShape>& carried = std::nullopt);

  [[nodiscard]] Built build(const std::filesystem::path& folder) const override;
  [[nodiscard]] const char* extension() const override { return ".so"; }

 private:
  [[nodiscard]] Words usual_command() const override { return command_without_files(true); }
  [[nodiscard]] Words preprocessor_command() const;
  [[nodiscard]] Words command_without_files(bool is_gnu) const;
  [[nodiscard]] std::future<void> offer_precompiled_sdk(const std::filesystem::path& folder) const;
  [[nodiscard]] Finished compile_attachments(const std::filesystem::path& folder) const;

  std::filesystem::path cxx_;
  std::optional<KernelCompiler> kernels_;
};

}  // namespace manypaths
