// Joins the call trees of all ranks into one, and names its frames at the end.
#pragma once

#include <map>
#include <unordered_map>

#include "model/trace/merge/part_file.h"
#include "model/trace/records.h"

namespace wm::trace {

class CallTree {
 public:
  /// Returns the run's number for each of the part's sites.
  std::vector<std::uint32_t> add(const Part& part);

  /// Adds a warning for each binary that could not be read.
  Definitions resolve(std::vector<std::string>& warnings) const;

 private:
  using Edge = std::pair<std::uint32_t, format::Location>;
  struct EdgeHash {
    std::size_t operator()(const Edge& edge) const { return edge.second * 0x9e3779b97f4a7c15 + edge.first; }
  };

  std::uint32_t module_number(const Module& module);

  std::vector<Module> modules_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> module_numbers_;
  std::vector<Edge> nodes_{Edge{}};
  std::unordered_map<Edge, std::uint32_t, EdgeHash> node_numbers_;
  std::vector<Site> sites_;
  std::unordered_map<std::uint64_t, std::uint32_t> site_numbers_;
};

}  // namespace wm::trace
