// Runs of which only the peaks are known, as other tools measured them, made ready for a fit.
#pragma once

#include "model/importers/import.h"
#include "model/profile/profile.h"

namespace wm::profile {

/// Adds them to `profiles`. Where that has traces, they lend the rows what those do not say.
void add_table(const std::vector<importers::Measurement>& rows, Profiles& profiles);

/// Keeps only the peaks of the traces, as a table would have them.
void reduce_to_table(Profiles& profiles);

}  // namespace wm::profile
