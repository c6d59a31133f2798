#include "model/base/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <iostream>

#include "model/base/error.h"
#include "model/base/units.h"

namespace wm {

namespace fs = std::filesystem;

std::ifstream open_for_reading(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw Error("{} is a directory. Name the files in it instead.", path.string());
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw Error("cannot read {}: {}. Check the path.", path.string(), std::strerror(errno));
  return stream;
}

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  const bool is_piped = path == "-";
  std::ifstream file = is_piped ? std::ifstream() : open_for_reading(path);
  std::istream& stream = is_piped ? std::cin : file;
  const std::string name = is_piped ? "standard input" : path.string();
  std::string content;
  std::array<char, 1 << 16> buffer{};
  while (stream.read(buffer.data(), buffer.size()) || stream.gcount() > 0) {
    content.append(buffer.data(), static_cast<std::size_t>(stream.gcount()));
    if (content.size() > max_bytes) {
      throw Error("{} is larger than the limit of {} for such a file. Check that it is the right one.", name,
                  format_bytes(static_cast<double>(max_bytes)));
    }
  }
  if (content.empty()) throw Error("{} is empty. Check that it was written or copied in full.", name);
  return content;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // Opening the file reports the cause.
  if (fs::is_directory(path_, ignored))
    throw Error("{} is a directory. Name a file to write.", path_.string());
  const bool is_descriptor = path_.parent_path() == "/dev" || path_.parent_path().filename() == "fd";
  if (fs::is_other(path_, ignored) || (is_descriptor && fs::is_symlink(path_, ignored))) {
    // A device, a pipe or /dev/stdout must not be replaced.
    stream_.open(path_, std::ios::binary | std::ios::app);
  } else {
    if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), ignored);
    temporary_ = fmt::format("{}.{}.tmp", path_.string(), getpid());
    stream_.open(temporary_, std::ios::binary);
  }
  if (!stream_) fail();
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (!stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) fail();
}

void AtomicFile::commit() {
  stream_.close();
  if (!stream_ || (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0)) fail();
  temporary_.clear();
}

void AtomicFile::fail() const {
  throw Error("cannot write {}: {}. Choose another place with -o.", path_.string(), std::strerror(errno));
}

void write_file(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace wm
