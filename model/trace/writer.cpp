#include "model/trace/writer.h"

#include <zlib.h>

#include "model/base/error.h"
#include "model/trace/schema.h"

namespace wm::trace {
namespace {

template <typename Header>
std::string_view bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

std::uint32_t checksum_of(const ChunkHeader& header, std::string_view stored) {
  const uLong start = crc32(0, reinterpret_cast<const Bytef*>(&header), offsetof(ChunkHeader, checksum));
  return crc32(start, reinterpret_cast<const Bytef*>(stored.data()), stored.size());
}

Writer::Writer(const std::filesystem::path& path) : file_(path) {
  file_.write(bytes_of(FileHeader{kMagic, kFormatVersion}));
}

template <typename Content>
void Writer::write_chunk(ChunkKind kind, std::uint32_t rank, const Content& content) {
  Encoder encoder;
  encoder(content);
  const std::string& raw = encoder.bytes();
  if (raw.size() > kMaxChunkBytes)
    throw Error("the trace is past the limit of 256 MiB a chunk. Trace fewer ranks.");

  uLongf size = compressBound(raw.size());
  std::string stored(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(stored.data()), &size, reinterpret_cast<const Bytef*>(raw.data()),
               raw.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  stored.resize(size);
  ChunkHeader header{kind, rank, static_cast<std::uint32_t>(raw.size()), static_cast<std::uint32_t>(size), 0};
  header.checksum = checksum_of(header, stored);
  file_.write(bytes_of(header));
  file_.write(stored);
}

void Writer::add_rank(const RankSummary& summary, const RankHistory& history) {
  summaries_.push_back(summary);
  write_chunk(ChunkKind::history, summary.rank, history);
}

void Writer::finish(const Run& run, const Definitions& definitions) {
  write_chunk(ChunkKind::definitions, 0, definitions);
  write_chunk(ChunkKind::summaries, 0, summaries_);
  if (!communication_.empty()) write_chunk(ChunkKind::communication, 0, communication_);
  write_chunk(ChunkKind::run, 0, run);
  write_chunk(ChunkKind::end, 0, std::string());
  file_.commit();
}

}  // namespace wm::trace
