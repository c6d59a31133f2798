#pragma once

#include "cli/report/json.h"

namespace wm::cli::page {

/// For Chart::json. A name that is not UTF-8 loses its stray bytes.
inline std::string text_of(const Json& data) {
  return data.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wm::cli::page
