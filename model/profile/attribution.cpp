#include "model/profile/attribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "model/base/text.h"
#include "model/profile/wrappers.h"
#include "model/trace/libraries.h"
#include "model/trace/names.h"

namespace wm::profile {
namespace {

using trace::Library;

/// Numbers things in the order that they are first seen.
template <typename Key, typename Item>
struct Numbering {
  std::map<Key, std::uint32_t> numbers;
  std::vector<Item> items;

  std::uint32_t of(const Key& key, const Item& item) {
    const auto [entry, added] = numbers.try_emplace(key, static_cast<std::uint32_t>(items.size()));
    if (added) items.push_back(item);
    return entry->second;
  }
};

struct FrameFacts {
  Library library = Library::application;
  std::string mpi_call;  ///< if this frame is one of the standard's functions
  Call call{};
};

bool is_standard_library(const trace::Frame& frame, const std::string& name) {
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") ||
         contains(frame.file, "/include/c++/") || name == "_start";
}

std::string mpi_call_named(std::string name) {
  if (name.starts_with("PMPI_")) name.erase(0, 1);
  // Fortran's aliases are all in one case.
  const bool is_call =
      name.starts_with("MPI_") && name.size() > 5 && std::islower(static_cast<unsigned char>(name[5])) != 0;
  if (!is_call || name.ends_with("_f") || name.ends_with("_f08")) return {};
  return name == "MPI_Init_thread" ? "MPI_Init" : name;
}

bool allocates_for_the_application(const std::string& mpi_call) {
  return mpi_call == "MPI_Alloc_mem" || mpi_call.starts_with("MPI_Win_allocate");
}

class Attributor {
 public:
  explicit Attributor(std::span<const trace::Definitions* const> runs) : run_count_(runs.size()) {
    std::map<std::string_view, std::string_view> first_builds;
    for (const trace::Definitions* run : runs) {
      for (const trace::Module& module : run->modules) {
        const std::string_view name = trace::file_name(module.path);
        if (first_builds.try_emplace(name, module.build_id).first->second != module.build_id)
          rebuilt_.insert(name);
      }
    }
    for (const trace::Definitions* run : runs) add_run(*run);
  }

  Attribution finish() {
    const std::vector<Owner> owners = find_owners(stacks_, functions_.items);
    count_reach(owners);
    for (std::size_t i = 0; i < stacks_.size(); ++i) {
      const Pending& site = pending_[i];
      const std::uint32_t component = component_for(stacks_[i], owners[i], site.space);
      result_.component_of_site[site.run][site.site] = component;
      components_.items[component].per_thread |= site.in_parallel_region;
    }
    result_.components = std::move(components_.items);
    return std::move(result_);
  }

 private:
  struct Pending {
    std::size_t run;
    std::uint32_t site;
    trace::Space space;
    bool in_parallel_region;
  };
  using ComponentKey = std::tuple<std::string, std::uint32_t, trace::Space, bool>;

  FrameFacts describe(const trace::Definitions& run, const trace::Frame& frame, Library library) {
    const std::string function = trace::function_label(run, frame);
    if (library == Library::application && is_standard_library(frame, function)) library = Library::language;
    if (library == Library::mpi && trace::is_openshmem(run.modules[frame.module].path))
      return {library, kOpenShmemRuntime, {}};
    if (trace::is_mpi(library)) return {library, mpi_call_named(function), {}};
    if (library != Library::application) return {library, {}, {}};

    // Without line numbers, offsets tell places apart, but only within one build.
    const std::string label = trace::frame_label(run, frame);
    const bool by_offset =
        frame.line == 0 && !rebuilt_.contains(trace::file_name(run.modules[frame.module].path));
    const std::uint32_t function_number = functions_.of(function, {frame.function.empty() ? "" : function});
    if (function_number == function_labels_.size()) {
      function_labels_.push_back(
          frame.line != 0 ? fmt::format("{} ({})", function, trace::file_name(frame.file)) : label);
    }
    return {library, {}, {function_number, places_.of({label, by_offset ? frame.offset : 0}, label)}};
  }

  void add_run(const trace::Definitions& run) {
    std::vector<Library> libraries;
    libraries.reserve(run.modules.size());
    for (const trace::Module& module : run.modules) libraries.push_back(trace::classify_library(module.path));
    std::vector<FrameFacts> facts;
    facts.reserve(run.frames.size());
    for (const trace::Frame& frame : run.frames)
      facts.push_back(describe(run, frame, libraries[frame.module]));

    std::vector<std::uint32_t>& numbers = result_.component_of_site.emplace_back(run.sites.size());
    std::vector<const FrameFacts*> stack;
    for (std::uint32_t site = 0; site < run.sites.size(); ++site) {
      stack.clear();
      for (auto node = run.sites[site].node; node != 0; node = run.nodes[node].parent) {
        stack.push_back(&facts[run.nodes[node].frame]);
      }
      std::vector<Call> calls;
      if (const auto component = sort_out(stack, run.sites[site].space, calls)) {
        numbers[site] =
            components_.of({component->name, 0, component->space, component->transport}, *component);
      } else {
        stacks_.push_back(std::move(calls));
        const bool parallel = std::ranges::find(stack, Library::openmp, &FrameFacts::library) != stack.end();
        pending_.push_back({result_.component_of_site.size() - 1, site, run.sites[site].space, parallel});
      }
    }
  }

  /// The component of a site that is MPI's or a runtime's. For the application's, fills `calls` instead.
  static std::optional<Component> sort_out(const std::vector<const FrameFacts*>& stack, trace::Space space,
                                           std::vector<Call>& calls) {
    if (space == trace::Space::reservation) return Component{"symmetric heap", Kind::shmem, space, false};
    bool in_mpi = false;
    bool transport = false;
    std::string mpi_call;
    std::optional<Library> innermost;
    for (const FrameFacts* frame : stack) {
      if (!innermost && frame->library != Library::language) innermost = frame->library;
      if (frame->library == Library::application) calls.push_back(frame->call);
      if (!trace::is_mpi(frame->library)) continue;
      in_mpi = true;
      transport |= frame->library == Library::transport;
      if (!frame->mpi_call.empty()) mpi_call = frame->mpi_call;
      calls.clear();
    }
    if (in_mpi && allocates_for_the_application(mpi_call) && !transport && !calls.empty())
      return std::nullopt;
    if (in_mpi && (transport || space == trace::Space::shared))
      return Component{"MPI transport", Kind::mpi, space, true};
    if (in_mpi) return Component{mpi_call.empty() ? "MPI library" : mpi_call, Kind::mpi, space, false};
    if (innermost == Library::openmp) return Component{"OpenMP runtime", Kind::runtime, space, false};
    if (innermost == Library::loader || calls.empty())
      return Component{"loader and language runtimes", Kind::runtime, space, false};
    return std::nullopt;
  }

  void count_reach(const std::vector<Owner>& owners) {
    place_runs_.resize(places_.items.size());
    function_runs_.resize(functions_.items.size());
    for (std::size_t i = 0; i < stacks_.size(); ++i) {
      for (const Call call : std::span(stacks_[i]).subspan(owners[i].depth)) {
        place_runs_[call.place].insert(pending_[i].run);
        function_runs_[call.function].insert(pending_[i].run);
      }
    }
  }

  std::uint32_t component_for(const std::vector<Call>& stack, Owner owner, trace::Space space) {
    const auto named = [&](std::string name, std::uint32_t place, std::size_t depth) {
      if (owner.name_callee && depth == owner.depth)
        name += " via " + functions_.items[stack[depth - 1].function].name;
      return components_.of(
          {name, place, space, false},
          {name, space == trace::Space::symmetric ? Kind::shmem : Kind::application, space, false});
    };
    for (std::size_t depth = owner.depth; depth < stack.size(); ++depth) {
      const Call call = stack[depth];
      if (place_runs_[call.place].size() == run_count_)
        return named(places_.items[call.place], call.place + 1, depth);
      if (function_runs_[call.function].size() == run_count_) {
        // What only main has in common is a function that some runs do not use. It keeps its own name.
        if (depth > owner.depth && depth + 1 == stack.size()) break;
        return named(function_labels_[call.function], 0, depth);
      }
    }
    const Call call = stack[owner.depth];
    return named(places_.items[call.place], call.place + 1, owner.depth);
  }

  std::size_t run_count_;
  std::set<std::string_view> rebuilt_;
  Numbering<std::string, Function> functions_;
  std::vector<std::string> function_labels_;
  Numbering<std::pair<std::string, std::uint64_t>, std::string> places_;
  Numbering<ComponentKey, Component> components_;
  std::vector<std::vector<Call>> stacks_;
  std::vector<Pending> pending_;
  std::vector<std::set<std::size_t>> place_runs_;
  std::vector<std::set<std::size_t>> function_runs_;
  Attribution result_;
};

}  // namespace

Attribution attribute(std::span<const trace::Definitions* const> runs) { return Attributor(runs).finish(); }

}  // namespace wm::profile
