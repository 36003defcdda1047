// g++ precompiles the SDK, whose parsing is a third of the time that a small model takes.
#include "core/files.hpp"
#include "model/compiler.hpp"
#include "model/compiler_reports.hpp"

namespace manypaths {

HeaderCompiler::HeaderCompiler(const std::filesystem::path& header, Words command)
    : Compiler({header.filename(), header}, {}), command_(std::move(command)) {
  add(command_, "-MD;-MF;header.d;-o;header.gch;-x;c++-header;whole.hpp");
}

// A file with #pragma once cannot be compiled by itself, so another includes it.
Built HeaderCompiler::build(const std::filesystem::path& folder) const {
  write_file(folder / "whole.hpp", "#include <manypaths/model.hpp>\n");
  Built built{folder / "header.gch", {}, "", {}};
  accept(execute(command_, folder), built, "whole.hpp");
  built.inputs = read_dependencies(read_file(folder / "header.d"));
  std::erase(built.inputs, "whole.hpp");
  return built;
}

}  // namespace manypaths
