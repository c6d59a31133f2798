#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace wm {

/// A failure that the user can act on. The message names the file, the cause and what to do.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> message, Arguments&&... arguments)
      : std::runtime_error(fmt::format(message, std::forward<Arguments>(arguments)...)) {}
};

/// An option or an argument is wrong, rather than a file.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace wm
