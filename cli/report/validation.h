#pragma once

#include "model/fit/validation.h"

namespace wm::cli {

void print_validation(const fit::Validation& validation);
void print_validation_json(const fit::Validation& validation);

}  // namespace wm::cli
