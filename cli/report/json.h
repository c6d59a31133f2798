#pragma once

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>

#include "model/fit/uncertain.h"

namespace wm::cli {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& object) {
  std::puts(object.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

/// An integer wherever one can hold it.
inline Json whole(double value) { return value < 0x1p62 ? Json(std::llround(value)) : Json(value); }

inline Json json_of(const std::optional<fit::Figure>& figure) {
  if (!figure) return nullptr;
  return {{"bytes", whole(figure->bytes)}, {"low", whole(figure->low)}, {"high", whole(figure->high)}};
}

}  // namespace wm::cli
