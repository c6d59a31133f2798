#pragma once

#include "model/fit/model.h"

namespace wm::cli {

void print_model(const fit::Model& model);

}  // namespace wm::cli
