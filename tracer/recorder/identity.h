// Who this process is, from its name and the launcher's variables.
#pragma once

#include <array>

#include "tracer/format/part.h"

namespace wm::recorder {

enum class Role { program, wrapper, launcher };

Role role_of_this_process();

/// Unique in a run, and unchanged by exec, so that a program replaces the record of the script before it.
std::array<char, 128> part_name();

void describe_process(format::Process& process);

}  // namespace wm::recorder
