// A plan in sentences, the same in the terminal and in reports.
#pragma once

#include "model/plan/plan.h"

namespace wm::cli {

/// "512 nodes, 128 ranks a node", with the threads if there are several.
std::string layout_in_words(const plan::Layout& layout);

/// "atoms=864,000"
std::string parameter_in_words(const std::string& name, double value);

/// The answer in one short sentence.
std::string headline_of(const plan::Plan& plan);

/// Why, in a few sentences: the memory needed and the idle cores, or what is in the way.
std::vector<std::string> reasons_for(const plan::Plan& plan);

/// Other node counts and problem sizes that fit.
std::vector<std::string> room_around(const plan::Plan& plan, const plan::Question& question);

/// A change of MPI settings, with what it would save and cost.
std::string advice_in_words(const system::Advice& advice);

}  // namespace wm::cli
