// Groups the sites of one or several runs into components that mean the same in all of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/base/kind.h"
#include "model/trace/records.h"

namespace wm::profile {

/// The name of what OpenSHMEM's library allocates for itself. Its kind is mpi.
inline constexpr const char* kOpenShmemRuntime = "OpenSHMEM runtime";

/// One place in the application that allocates, or one MPI call. Several may share a name, when they are
/// in one function of a binary without line numbers.
struct Component {
  std::string name;
  Kind kind = Kind::application;
  trace::Space space = trace::Space::heap;
  bool transport = false;   ///< MPI memory that another network would replace
  bool per_thread = false;  ///< allocated inside OpenMP parallel regions
};

struct Attribution {
  std::vector<Component> components;
  std::vector<std::vector<std::uint32_t>> component_of_site;  ///< by run, then by site
};

/// A place that some runs never reach is rolled up to the nearest caller that all of them share.
Attribution attribute(std::span<const trace::Definitions* const> runs);

}  // namespace wm::profile
