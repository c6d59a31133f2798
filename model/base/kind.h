#pragma once

#include <array>
#include <string_view>

namespace wm {

/// Who a component of memory belongs to.
enum class Kind { application, mpi, shmem, static_data, runtime };

inline constexpr std::array<std::string_view, 5> kKindNames{"application", "mpi", "shmem", "static",
                                                            "runtime"};

inline std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

}  // namespace wm
