#include "model/exporters/export.h"

namespace wm::exporters {

Source::Source(const trace::Reader& trace, const analysis::Selection& selection, bool with_events,
               ShowProgress progress)
    : survey_(trace),
      selection_(selection),
      has_events_(with_events && trace.has_events()),
      progress_(std::move(progress)),
      focus_(analysis::index_of(trace, selection.rank)) {
  analysis::check_selection(trace, selection);
}

void Source::for_each_rank(const std::function<void(std::size_t)>& visit) const {
  if (selection_.rank) return visit(focus_);
  for (std::size_t index = 0; index < trace().ranks().size(); ++index) {
    if (progress_) progress_(index, trace().ranks().size());
    visit(index);
  }
}

}  // namespace wm::exporters
