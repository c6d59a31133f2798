#pragma once

#include "cli/command_line.h"

namespace wm::cli {

/// Lets a command share its work between threads and, under an MPI launcher, between processes. Before it
/// writes a file or a result, it must stop unless parallel::go_on_alone().
std::unique_ptr<Command> in_parallel(std::unique_ptr<Command> command);

}  // namespace wm::cli
