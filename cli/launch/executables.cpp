#include "cli/launch/executables.h"

#include <elf.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "model/base/text.h"

namespace wm::cli {
namespace {

namespace fs = std::filesystem;

bool is_static(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0) return false;
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    if (!file.read(reinterpret_cast<char*>(&segment), sizeof segment) || segment.p_type == PT_INTERP)
      return false;
  }
  return true;
}

}  // namespace

std::optional<fs::path> find_static_executable(const std::vector<std::string>& command) {
  const char* search_path = std::getenv("PATH");
  for (const std::string& word : command) {
    if (is_static(word)) return word;
    for (const std::string_view directory : split(search_path != nullptr ? search_path : "", ":")) {
      if (is_static(fs::path(directory) / word)) return fs::path(directory) / word;
    }
  }
  return std::nullopt;
}

}  // namespace wm::cli
