#pragma once

// Between the daemon and `benchd-supervisor [OPTION PATH]... WORKER VERB`, over a socket pair. The
// daemon sends nothing: when its end shuts, by choice or because it died, the worker is killed. The
// supervisor sends the worker's wait status as an int, and its end shuts once every descendant is
// gone.
namespace benchd::server::supervisor {

inline constexpr int control_descriptor = 4;

// See Confinement.
inline constexpr const char* hide_option = "--hide";
inline constexpr const char* allow_option = "--allow";

}  // namespace benchd::server::supervisor
