#pragma once

#include <functional>

#include "benchd/v1/access.pb.h"

namespace benchd::client {

// Empty if the user has never logged in.
v1::SavedLogins read_logins();

// Saves what `change` makes of them, where only the user can read it. `change` runs once the file
// is known to be writable, and two benchctl take turns.
void change_logins(const std::function<void(v1::SavedLogins&)>& change);

}  // namespace benchd::client
