// One rank's heap by call stack, as a pprof profile.
#include <fmt/core.h>
#include <zlib.h>

#include <map>

#include "model/base/files.h"
#include "model/base/printable.h"
#include "model/base/text.h"
#include "model/exporters/export.h"
#include "model/trace/archive.h"
#include "model/trace/events/rank_events.h"
#include "model/trace/names.h"

namespace wm::exporters {
namespace {

/// A protocol buffer, whose integers and lengths are encoded as a trace's are.
class Message {
 public:
  Message& number(unsigned field, std::uint64_t value) {
    encoder_(field << 3, value);
    return *this;
  }
  Message& bytes(unsigned field, const std::string& value) {
    encoder_(field << 3 | 2, value);
    return *this;
  }
  Message& add(unsigned field, const Message& value) { return bytes(field, value.encoded()); }
  const std::string& encoded() const { return encoder_.bytes(); }

 private:
  trace::Encoder encoder_;
};

/// The fields are those of https://github.com/google/pprof/blob/main/proto/profile.proto.
class Profile {
 public:
  explicit Profile(const trace::Definitions& definitions) : definitions_(definitions) {
    text("");
    for (std::size_t module = 0; module < definitions.modules.size(); ++module) add_mapping(module);
  }

  void add_type(const char* name, const char* unit) {
    message_.add(kSampleType, Message().number(1, text(name)).number(2, text(unit)));
  }

  void add_sample(std::uint32_t site, const std::vector<std::int64_t>& values,
                  const profile::Component& owner) {
    Message sample;
    const std::vector<const trace::Frame*> stack = definitions_.stack_of(site);
    for (const trace::Frame* frame : stack) sample.number(1, location(frame));
    if (stack.empty()) sample.number(1, location(nullptr));
    for (const std::int64_t value : values) sample.number(2, value);
    sample.add(3, Message().number(1, text("kind")).number(2, text(std::string(name_of(owner.kind)))));
    sample.add(3, Message().number(1, text("component")).number(2, text(owner.name)));
    message_.add(kSample, sample);
  }

  const std::string& finish(const std::string& comment, std::uint64_t start_unix_us) {
    return message_.number(kComment, text(comment)).number(kTime, start_unix_us * 1000).encoded();
  }

 private:
  enum Field : unsigned {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kString,
    kTime = 9,
    kComment = 13
  };

  std::uint64_t text(const std::string& value) {
    const auto [entry, is_new] = strings_.try_emplace(value, strings_.size());
    if (is_new) message_.bytes(kString, value);
    return entry->second;
  }

  /// Each module gets an address range of its own. The flags say that names need no looking up.
  void add_mapping(std::size_t module) {
    Message mapping;
    mapping.number(1, module + 1)
        .number(2, format::locate(module, 0))
        .number(3, format::locate(module, ~0ULL));
    mapping.number(5, text(definitions_.modules[module].path))
        .number(6, text(definitions_.modules[module].build_id));
    message_.add(kMapping, mapping.number(7, 1).number(8, 1).number(9, 1).number(10, 1));
  }

  std::uint64_t function(const std::string& name, const std::string& file) {
    const auto [entry, is_new] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new)
      message_.add(kFunction, Message().number(1, entry->second).number(2, text(name)).number(4, text(file)));
    return entry->second;
  }

  std::uint64_t location(const trace::Frame* frame) {
    const auto [entry, is_new] = locations_.try_emplace(frame, locations_.size() + 1);
    if (!is_new) return entry->second;
    Message location;
    Message line;
    location.number(1, entry->second);
    if (frame == nullptr) {
      line.number(1, function(kNoStack, ""));
    } else {
      location.number(2, frame->module + 1).number(3, format::locate(frame->module, frame->offset));
      line.number(1, function(trace::function_label(definitions_, *frame), frame->file))
          .number(2, frame->line);
    }
    message_.add(kLocation, location.add(4, line));
    return entry->second;
  }

  const trace::Definitions& definitions_;
  Message message_;
  std::map<std::string, std::uint64_t> strings_;
  std::map<std::pair<std::string, std::string>, std::uint64_t> functions_;
  std::map<const trace::Frame*, std::uint64_t> locations_;
};

std::string gzipped(const std::string& bytes) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

void write_pprof(const Source& source, const std::filesystem::path& path) {
  const trace::Reader& trace = source.trace();
  const std::vector<std::int64_t> live = source.live_heap();
  Profile profile(trace.definitions());
  std::vector<std::vector<std::int64_t>> values(live.size());
  if (source.has_events()) {
    profile.add_type("alloc_objects", "count");
    profile.add_type("alloc_space", "bytes");
    values.assign(live.size(), {0, 0});
    for (const trace::Event& event : trace::RankEvents(trace, source.focus())) {
      if (!event.leaves_a_block()) continue;
      ++values[event.site][0];
      values[event.site][1] += event.bytes;
    }
  }
  profile.add_type("inuse_space", "bytes");  // The last is what pprof shows first.
  for (std::uint32_t site = 0; site < live.size(); ++site) {
    values[site].push_back(live[site]);
    if (std::ranges::max(values[site]) > 0) profile.add_sample(site, values[site], source.component_of(site));
  }
  const std::string comment = fmt::format("Rank {} of {}: {}", trace.ranks()[source.focus()].rank,
                                          trace.run().ranks, printable(shell_line(trace.run().command)));
  write_file(path, gzipped(profile.finish(comment, trace.run().start_unix_us)));
}

}  // namespace wm::exporters
