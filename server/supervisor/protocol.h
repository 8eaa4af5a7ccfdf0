#pragma once

// Between the daemon and `benchd-supervisor WORKER VERB`, over a socket pair. The daemon sends
// nothing: when its end shuts, by choice or because it died, the worker is killed. The supervisor
// sends the worker's wait status as an int, and its end shuts once every descendant is gone.
namespace benchd::server::supervisor {

inline constexpr int control_descriptor = 4;

}  // namespace benchd::server::supervisor
