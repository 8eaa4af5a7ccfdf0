#pragma once

#include <string>

#include "benchd/v1/acceptance.pb.h"

namespace benchd {

std::string outcome_word(v1::Outcome outcome);
// "node" for a check of the whole.
std::string subject_of(const v1::AcceptanceCheck& check);

// One file, with no script and no link.
std::string acceptance_as_html(const v1::GetAcceptanceResponse& all);

}  // namespace benchd
