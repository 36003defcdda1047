#include "model/elf_check.hpp"

#include <elf.h>
#include <manypaths/abi.h>

#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

#ifdef __aarch64__
constexpr int this_machine = EM_AARCH64;
#else
constexpr int this_machine = EM_X86_64;
#endif

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& file) : name_(quote(file.string())) {
    std::error_code error;
    const auto status = std::filesystem::status(file, error);
    if (error) {
      refuse("cannot read the plugin {}: {}", name_, error.message());
    }
    if (!std::filesystem::is_regular_file(status)) {
      refuse("{} is not a plugin: it is not a regular file", name_);
    }
    stream_.open(file, std::ios::binary);
    if (!stream_) {
      refuse("cannot read the plugin {}: {}", name_, system_reason());
    }
    size_ = std::filesystem::file_size(file);
  }

  Symbols check() {
    if (size_ < SELFMAG || bytes(0, SELFMAG) != ELFMAG) {
      refuse("{} is not a plugin: it is not a shared library", name_);
    }
    const auto header = read<Elf64_Ehdr>(0);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != this_machine) {
      refuse("the plugin {} was built for another kind of processor; rebuild it here", name_);
    }
    for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
      const auto segment = read<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
      require_range(segment.p_offset, segment.p_filesz);
    }
    const std::optional<Symbols> symbols = dynamic_symbols(header);
    if (header.e_type != ET_DYN || (symbols && !symbols->exported.contains(MP_ENTRY_NAME))) {
      refuse("{} is not a manypaths plugin: it does not export {}", name_, MP_ENTRY_NAME);
    }
    return symbols.value_or(Symbols{});
  }

 private:
  // A file stripped of its sections has none to show, and is left to dlsym.
  std::optional<Symbols> dynamic_symbols(const Elf64_Ehdr& header) {
    const auto section = [&](std::uint64_t i) {
      return read<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr));
    };
    std::optional<Symbols> found;
    for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
      if (const Elf64_Shdr table = section(i); table.sh_type == SHT_DYNSYM) {
        const Elf64_Shdr strings = section(table.sh_link);
        const std::string names = bytes(strings.sh_offset, strings.sh_size);
        found.emplace();
        for (std::uint64_t at = sizeof(Elf64_Sym); at < table.sh_size; at += sizeof(Elf64_Sym)) {
          const auto symbol = read<Elf64_Sym>(table.sh_offset + at);
          if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) {
            continue;  // Arm's linker lists sections here
          }
          (symbol.st_shndx == SHN_UNDEF ? found->imported : found->exported)
              .emplace(names.c_str() + std::min<std::size_t>(symbol.st_name, names.size()));
        }
      }
    }
    return found;
  }

  void require_range(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset) {
      refuse("the plugin {} is truncated at {}; copy or build it again", name_,
             counted(size_, "byte"));
    }
  }

  std::string bytes(std::uint64_t offset, std::uint64_t count) {
    require_range(offset, count);
    std::string content(count, '\0');
    stream_.seekg(static_cast<std::streamoff>(offset));
    if (!stream_.read(content.data(), static_cast<std::streamsize>(count))) {
      refuse("cannot read the plugin {}: {}", name_, system_reason());
    }
    return content;
  }

  template <class Record>
  Record read(std::uint64_t offset) {
    Record record{};
    std::memcpy(&record, bytes(offset, sizeof record).data(), sizeof record);
    return record;
  }

  std::string name_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace

Symbols check_plugin_file(const std::filesystem::path& file) { return ElfFile(file).check(); }

}  // namespace manypaths
