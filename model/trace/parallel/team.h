// The processes that one launcher started for an analysis. Without a launcher the team is this process alone,
// so the same code runs either way.
//
// What travels must be plain numbers, strings, standard containers of those, or have a function
//   void fields(auto& io, Mine& mine) { io(mine.first, mine.second); }
#pragma once

#include <functional>
#include <span>

#include "model/trace/archive.h"

#ifndef WMPREDICT_MPI_MODULE  // The CMake package says where it is installed.
#define WMPREDICT_MPI_MODULE "libwmpredict-mpi.so"
#endif

namespace wm::parallel {

struct Options {
  std::string mpi_module = WMPREDICT_MPI_MODULE;
  std::size_t threads = 0;  ///< for each process; by default 1 under a launcher, and else one for each core
  std::function<void(const std::string&)> warn = {};  ///< by default to standard error
};

/// Runs `analysis` on every process, and returns its status on the leader and 0 on the others. An exception
/// on any of them ends it on all, and is raised on the leader. Call it once.
int run(const std::function<int()>& analysis, const Options& options = {});

std::size_t process_count();
std::size_t process_index();
std::size_t thread_count();
inline bool is_leader() { return process_index() == 0; }

/// How items, such as the ranks of a trace, are shared out.
inline std::size_t owner_of(std::size_t item) { return item % process_count(); }
inline bool is_mine(std::size_t item) { return owner_of(item) == process_index(); }

// All processes must call the following in the same order, from the thread that called run().

/// Ends the team. Returns true on the leader, which is then a team of one; the others should return.
bool go_on_alone();

std::vector<std::string> exchange_bytes(std::span<const std::string_view> outgoing);

namespace detail {

template <typename Value>
std::vector<Value> exchange_and_decode(const std::vector<std::string_view>& outgoing) {
  const std::vector<std::string> incoming = exchange_bytes(outgoing);
  std::vector<Value> values(incoming.size());
  for (std::size_t i = 0; i < incoming.size(); ++i) {
    if (!incoming[i].empty()) trace::decode_all(incoming[i], values[i]);
  }
  return values;
}

}  // namespace detail

/// Sends outgoing[i] to process i, and returns what each process sent to this one.
template <typename Value>
std::vector<Value> exchange(const std::vector<Value>& outgoing) {
  std::vector<std::string> bytes;
  bytes.reserve(outgoing.size());
  for (const Value& value : outgoing) bytes.push_back(trace::encoded(value));
  return detail::exchange_and_decode<Value>({bytes.begin(), bytes.end()});
}

/// Gives every process the values of all, in the order of the processes.
template <typename Value>
std::vector<Value> gather(const Value& mine) {
  const std::string bytes = trace::encoded(mine);
  return detail::exchange_and_decode<Value>(std::vector<std::string_view>(process_count(), bytes));
}

/// Gives every process the values of all, folded by `add(Value& sum, const Value& more)` in that order.
template <typename Value, typename Add>
Value reduce(const Value& mine, Add add) {
  std::vector<Value> values = gather(mine);
  for (std::size_t i = 1; i < values.size(); ++i) add(values.front(), values[i]);
  return std::move(values.front());
}

/// Gives every process the leader's value.
template <typename Value>
void broadcast(Value& value) {
  if (process_count() == 1) return;
  const std::string bytes = is_leader() ? trace::encoded(value) : "";
  value =
      std::move(detail::exchange_and_decode<Value>(std::vector<std::string_view>(process_count(), bytes))[0]);
}

}  // namespace wm::parallel
