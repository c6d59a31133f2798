#include "model/trace/reader.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "model/base/error.h"
#include "model/base/files.h"
#include "model/trace/schema.h"

namespace wm::trace {
namespace {

constexpr std::uint64_t kMaxDeflateRatio = 1100;
constexpr std::int64_t kMaxBytes = 1LL << 48;  // Keeps every sum far from overflow.

struct Chunk {
  ChunkHeader header{};
  std::string stored;
};

template <typename T>
bool read_raw(std::istream& file, T& value) {
  return static_cast<bool>(file.read(reinterpret_cast<char*>(&value), sizeof value));
}

Chunk read_chunk(std::istream& file, std::streamoff file_size) {
  Chunk chunk;
  require(read_raw(file, chunk.header) && chunk.header.stored_bytes <= file_size - file.tellg(),
          "it is cut short");
  require(chunk.header.raw_bytes <= kMaxChunkBytes && chunk.header.stored_bytes <= 2 * kMaxChunkBytes,
          "a chunk is past the limit of 256 MiB");
  chunk.stored.resize(chunk.header.stored_bytes);
  require(static_cast<bool>(file.read(chunk.stored.data(), chunk.header.stored_bytes)), "it is cut short");
  require(checksum_of(chunk.header, chunk.stored) == chunk.header.checksum, "a checksum does not match");
  return chunk;
}

template <typename Content>
void decode(const Chunk& chunk, Content& content) {
  require(chunk.header.raw_bytes <= kMaxDeflateRatio * chunk.stored.size(), "a chunk's size is impossible");
  std::string raw(chunk.header.raw_bytes, '\0');
  uLongf size = raw.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(raw.data()), &size,
                                reinterpret_cast<const Bytef*>(chunk.stored.data()), chunk.stored.size());
  require(status == Z_OK && size == raw.size(), "a chunk does not decompress");
  Decoder decoder(raw);
  decoder(content);
  require(decoder.at_end(), "a chunk has bytes left over");
}

bool is_size(std::int64_t bytes) { return bytes >= 0 && bytes < kMaxBytes; }
bool is_sound(const Resident& split) {
  return is_size(split.anonymous) && is_size(split.file) && is_size(split.shared);
}

void check(const Definitions& definitions) {
  for (const Frame& frame : definitions.frames)
    require(frame.module < definitions.modules.size(), "a frame has no module");
  require(!definitions.nodes.empty(), "the call tree has no root");
  std::vector<std::uint32_t> depths(definitions.nodes.size());
  for (std::size_t id = 1; id < definitions.nodes.size(); ++id) {
    const Node& node = definitions.nodes[id];
    require(node.parent < id && node.frame < definitions.frames.size(), "the call tree is broken");
    depths[id] = depths[node.parent] + 1;
    require(depths[id] <= kMaxTreeDepth, "a stack is past the limit of 1,024 frames");
  }
  for (const Site& site : definitions.sites) {
    require(
        site.node < definitions.nodes.size() && static_cast<std::size_t>(site.space) < format::kSpaceCount,
        "a site is broken");
  }
}

void check(const Run& run, const std::vector<RankSummary>& ranks) {
  require(run.ranks <= kMaxRanks, "it is past the limit of 16,777,216 ranks");
  for (const auto& parameter : run.parameters) {
    require(std::isfinite(parameter.second) && parameter.second > 0, "a parameter is not a positive number");
  }
  require(!ranks.empty(), "it holds no rank");
  std::uint32_t next = 0;
  for (const RankSummary& rank : ranks) {
    require(rank.rank >= next && rank.rank < run.ranks && rank.host < run.hosts.size() && rank.threads > 0 &&
                rank.ending <= Ending::mpi_abort && is_size(rank.peak_heap_bytes) &&
                is_sound(rank.peak_resident) && is_size(rank.static_bytes) && is_size(rank.tracer_bytes),
            "a rank's summary is broken");
    next = rank.rank + 1;
  }
}

void check(const RankHistory& history, std::size_t site_count) {
  Moment previous;
  for (const Moment& moment : history.moments) {
    require(moment.end >= previous.end && moment.time_us >= previous.time_us, "moments are out of order");
    previous = moment;
  }
  require(previous.end == history.changes.size(), "moments and changes do not match");
  double moved_bytes = 0;
  for (const Change& change : history.changes) {
    moved_bytes += std::abs(static_cast<double>(change.bytes));
    require(change.site < site_count && moved_bytes < 0x1p60, "a change is broken");
  }
  for (const SiteDetail& detail : history.details) {
    require(detail.site < site_count && detail.touched_per_mille <= SiteDetail::kWhole &&
                is_size(detail.largest_block) && is_size(detail.noise_bytes),
            "a site's details are broken");
  }
  require(std::ranges::all_of(history.resident, is_sound), "a resident sample is broken");
  for (const Segment& segment : history.segments) {
    require(segment.site < site_count && is_size(segment.mapped_bytes) &&
                is_size(segment.own_resident_bytes) && is_size(segment.node_resident_bytes),
            "a shared segment is broken");
  }
  for (const FailedAllocation& failure : history.failures)
    require(failure.site < site_count, "a failure has no site");
}

void check(const RankCommunication& rank, std::uint32_t world_size) {
  const auto is_inside = [&](RankRange range) {
    return std::uint64_t{range.first} + range.count <= world_size;
  };
  require(rank.rank < world_size && std::ranges::all_of(rank.message_peers, is_inside) &&
              std::ranges::all_of(rank.one_sided_peers, is_inside),
          "a peer is outside the world");
  const auto is_shape = [](format::Shape shape) { return shape.size > 0 && shape.stride > 0; };
  for (const format::Objects& objects : rank.objects)
    require(is_shape(objects.shape) && objects.kind <= format::ObjectKind::window,
            "a communicator is broken");
  for (const format::Collectives& calls : rank.collectives) {
    require(is_shape(calls.shape) && static_cast<std::size_t>(calls.operation) < format::kOperationCount,
            "a collective is broken");
  }
}

[[noreturn]] void report_damage(const std::filesystem::path& path, const Malformed& cause) {
  throw Error("{} is damaged: {}. Copy it again, or record the run again.", path.string(), cause.what());
}

}  // namespace

bool looks_like_trace(std::string_view start) {
  const std::string_view magic(kMagic.data(), kMagic.size());
  return !start.empty() && magic.starts_with(start.substr(0, magic.size()));
}

Reader::Reader(std::filesystem::path path) : path_(std::move(path)), file_(open_for_reading(path_)) {
  FileHeader header{};
  const bool whole = read_raw(file_, header);
  const auto length = std::min<std::size_t>(file_.gcount(), header.magic.size());
  if (length == 0) throw Error("{} is empty. Record the run again with `wmpredict trace`.", path_.string());
  if (!looks_like_trace({header.magic.data(), length})) {
    throw Error("{} is not a wmpredict trace. Record one with `wmpredict trace`.", path_.string());
  }
  if (whole && header.version > kFormatVersion) {
    throw Error("{} has trace format {}, which is newer than this wmpredict reads ({}). Upgrade wmpredict.",
                path_.string(), header.version, kFormatVersion);
  }
  try {
    require(whole, "it is cut short");
    require(header.version > 0, "it has no format version");
    read_chunks();
    check(definitions_);
    check(run_, ranks_);
    for (const RankCommunication& rank : communication_) check(rank, run_.ranks);
    require(history_offsets_.size() == ranks_.size(), "a rank has no history");
  } catch (const Malformed& cause) {
    report_damage(path_, cause);
  }
}

void Reader::read_chunks() {
  const std::streamoff size = file_.seekg(0, std::ios::end).tellg();
  file_.seekg(sizeof(FileHeader));
  for (bool ended = false; !ended;) {
    const std::streamoff offset = file_.tellg();
    const Chunk chunk = read_chunk(file_, size);
    switch (chunk.header.kind) {
      case ChunkKind::history:
        history_offsets_.push_back(offset);
        break;
      case ChunkKind::definitions:
        decode(chunk, definitions_);
        break;
      case ChunkKind::summaries:
        decode(chunk, ranks_);
        break;
      case ChunkKind::run:
        decode(chunk, run_);
        break;
      case ChunkKind::communication:
        decode(chunk, communication_);
        break;
      case ChunkKind::end:
        ended = true;
        break;
    }
  }
  require(file_.tellg() == size, "something follows its end");
}

RankHistory Reader::history(std::size_t index) const {
  RankHistory history;
  try {
    const Chunk chunk =
        read_chunk(file_.seekg(history_offsets_.at(index)), std::numeric_limits<std::streamoff>::max());
    require(chunk.header.rank == ranks_[index].rank, "histories are out of order");
    decode(chunk, history);
    check(history, definitions_.sites.size());
  } catch (const Malformed& cause) {
    report_damage(path_, cause);
  }
  return history;
}

}  // namespace wm::trace
