#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace wm {

/// Opens a file for reading, or says why it cannot be: missing, a directory, no permission.
std::ifstream open_for_reading(const std::filesystem::path& path);

/// The whole file. Refuses one that is empty or longer than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);

/// Writes under a temporary name beside the target, so that a failure leaves the old file as it was.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::ofstream stream_;
};

void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace wm
