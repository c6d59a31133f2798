// Writes traces in the formats of other tools. Each shows the same peaks as `analyze`.
#pragma once

#include <filesystem>

#include "model/analysis/analysis.h"

namespace wm::exporters {

/// Told how many of how many ranks are done.
using ShowProgress = std::function<void(std::size_t done, std::size_t total)>;

/// A run, and what to take from it.
class Source {
 public:
  /// Without a rank, timelines and tables hold all of them, and profiles the worst.
  Source(const trace::Reader& trace, const analysis::Selection& selection, bool with_events,
         ShowProgress progress);

  const trace::Reader& trace() const { return survey_.trace(); }
  const analysis::Survey& survey() const { return survey_; }
  const analysis::Selection& selection() const { return selection_; }
  bool has_events() const { return has_events_; }

  const profile::Component& component_of(std::uint32_t site) const {
    return survey_.attribution().components[survey_.attribution().component_of_site[0][site]];
  }

  /// The place in trace().ranks() of the selected rank, or else of the worst.
  std::size_t focus() const { return focus_; }
  /// That rank's heap by site, at the moment that `analyze` would show.
  std::vector<std::int64_t> live_heap() const;
  /// `visit` gets places in trace().ranks().
  void for_each_rank(const std::function<void(std::size_t)>& visit) const;

 private:
  analysis::Survey survey_;
  analysis::Selection selection_;
  bool has_events_;
  ShowProgress progress_;
  std::size_t focus_;
};

/// `path` is the anchor file if it ends in .otf2, and else a directory for traces.otf2. Returns the anchor.
std::filesystem::path write_otf2(const Source& source, const std::filesystem::path& path);
void write_perfetto(const Source& source, const std::filesystem::path& path);
/// The one frame of a site that has no stack.
inline constexpr const char* kNoStack = "[unknown]";
void write_pprof(const Source& source, const std::filesystem::path& path);
void write_folded(const Source& source, const std::filesystem::path& path);

enum class Table : std::uint8_t { timeline, ranks, components, events };
inline constexpr std::array<std::string_view, 4> kTableNames{"timeline", "ranks", "components", "events"};
void write_csv(const Source& source, Table table, const std::filesystem::path& path);

/// Returns warnings about the runs that were left out.
std::vector<std::string> write_extrap(const std::vector<trace::Reader>& runs,
                                      const std::filesystem::path& path);

}  // namespace wm::exporters
