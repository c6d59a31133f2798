// The terms that laws are made of, from how parallel codes are built, each with its prior odds.
// A term that grows starts unlikely: noise cannot bring it in, but exact byte counts can, however small.
#pragma once

#include <span>
#include <vector>

#include "model/fit/law.h"

namespace wm::fit {

/// What a quantity is, which decides what it may depend on.
enum class Habit {
  application,  ///< one place in the program
  sum,          ///< many places together
  imbalance,    ///< the worst rank's lead over the mean
  table,        ///< a whole rank of a program that was not traced
  transport,    ///< pools that traffic fills, and that level off
  mpi,          ///< on one node, its growth is more likely per local rank than per rank
  overhead,     ///< slack, static data and files
  shared,       ///< what a rank touches of its node's shared segments
  mailboxes,    ///< what a rank touches of the transport's shared segments
  node,         ///< a node's shared segments
};

struct Candidate {
  Term term;
  double odds = 1;
  /// A table per rank or a copy of the whole problem has a size that follows a formula. Such a term is
  /// doubted in a law that fits loosely, where it more likely patches a shape that the terms lack.
  bool needs_close_fit = false;
};

/// The problem's size as a product of parameters: atoms, or edge^3.
struct Volume {
  Term term;
  bool per_rank = false;  ///< it is given for one rank, as in weak scaling
};

template <typename Value>
bool varies(std::span<const Point> points, Value value) {
  for (const Point& point : points) {
    if (value(point) != value(points.front())) return true;
  }
  return false;
}

/// The parameters that are not the same in all runs.
std::vector<std::string> varied_parameters(std::span<const Point> points);

/// Every product of the varied parameters that could be the problem's size, with its prior odds.
std::vector<Candidate> possible_volumes(std::span<const Point> points);

/// Only terms in variables that the runs vary. The first is the constant.
std::vector<Candidate> candidate_terms(std::span<const Point> points, const Volume& volume, Habit habit);

}  // namespace wm::fit
